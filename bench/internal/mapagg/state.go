package mapagg

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/bench/internal/workload"
)

// A state holds one aggregate for every group.
type state interface {
	update(batch arrow.RecordBatch, ids []int32, groups int)
	// finish has a builder for each number that the aggregate gives.
	finish(out []*array.Float64Builder, start, end int)
}

func newState(agg workload.Agg, schema *arrow.Schema) (state, error) {
	if agg.Func == workload.Count {
		return &rowCounts{}, nil
	}
	column, dataType := schema.FieldIndices(agg.Args[0].Name)[0], agg.Args[0].Type().ID()
	isFold := slices.Contains([]workload.Func{workload.Sum, workload.Mean, workload.Min, workload.Max}, agg.Func)
	switch {
	case isFold && dataType == arrow.INT32:
		return &folds[int32, int64]{function: agg.Func, column: column}, nil
	case isFold && dataType == arrow.FLOAT64:
		return &folds[float64, float64]{function: agg.Func, column: column}, nil
	case agg.Func == workload.Median && dataType == arrow.FLOAT64:
		return &medians{column: column}, nil
	case agg.Func == workload.Stddev && dataType == arrow.FLOAT64:
		return &deviations{column: column}, nil
	case agg.Func == workload.Largest && dataType == arrow.FLOAT64:
		return &largest{column: column}, nil
	case agg.Func == workload.CountDistinct && dataType == arrow.INT64:
		return &distinctCounts{column: column, seen: map[groupValue]struct{}{}}, nil
	case agg.Func == workload.Corr && dataType == arrow.INT32 && agg.Args[1].Type().ID() == arrow.INT32:
		return &correlations{x: column, y: schema.FieldIndices(agg.Args[1].Name)[0]}, nil
	}
	return nil, fmt.Errorf("the map baseline cannot compute %s", agg)
}

type rowCounts struct{ counts []int64 }

func (s *rowCounts) update(_ arrow.RecordBatch, ids []int32, groups int) {
	s.counts = extend(s.counts, groups)
	counts := s.counts
	for _, id := range ids {
		counts[id]++
	}
}

func (s *rowCounts) finish(out []*array.Float64Builder, start, end int) {
	for _, count := range s.counts[start:end] {
		out[0].Append(float64(count))
	}
}

// folds keeps a sum, a minimum or a maximum beside the number of values in it.
type folds[In int32 | float64, Acc int64 | float64] struct {
	function workload.Func
	column   int
	cells    []fold[Acc]
}

type fold[Acc any] struct {
	value Acc
	count int64
}

func (s *folds[In, Acc]) update(batch arrow.RecordBatch, ids []int32, groups int) {
	s.cells = extend(s.cells, groups)
	column := batch.Column(s.column)
	cells, hasNulls := s.cells, column.NullN() > 0
	isMin, isMax := s.function == workload.Min, s.function == workload.Max
	for row, in := range arrow.GetValues[In](column.Data(), 1) {
		if hasNulls && column.IsNull(row) {
			continue
		}
		cell, value := &cells[ids[row]], Acc(in)
		switch {
		case !isMin && !isMax:
			cell.value += value
		case cell.count == 0, isMin && value < cell.value, isMax && value > cell.value:
			cell.value = value
		}
		cell.count++
	}
}

func (s *folds[In, Acc]) finish(out []*array.Float64Builder, start, end int) {
	for _, cell := range s.cells[start:end] {
		switch {
		case cell.count == 0:
			out[0].AppendNull()
		case s.function == workload.Mean:
			out[0].Append(float64(cell.value) / float64(cell.count))
		default:
			out[0].Append(float64(cell.value))
		}
	}
}

func extend[T any](cells []T, length int) []T {
	return append(cells, make([]T, length-len(cells))...)
}
