package mapagg

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/bench/internal/workload"
)

// medians keeps every value, in a slice for each group.
type medians struct {
	column int
	values [][]float64
}

func (s *medians) update(batch arrow.RecordBatch, ids []int32, groups int) {
	s.values = extend(s.values, groups)
	column := batch.Column(s.column).(*array.Float64)
	for row, value := range column.Values() {
		if column.IsValid(row) {
			s.values[ids[row]] = append(s.values[ids[row]], value)
		}
	}
}

func (s *medians) sort() {
	for _, values := range s.values {
		slices.Sort(values)
	}
}

func (s *medians) finish(out []*array.Float64Builder, start, end int) {
	for _, sorted := range s.values[start:end] {
		if n := len(sorted); n == 0 {
			out[0].AppendNull()
		} else {
			out[0].Append((sorted[(n-1)/2] + sorted[n/2]) / 2)
		}
	}
}

type largest struct {
	column int
	cells  []ranking
}

type ranking struct {
	descending [workload.LargestN]float64
	length     int
}

func (s *largest) update(batch arrow.RecordBatch, ids []int32, groups int) {
	s.cells = extend(s.cells, groups)
	column := batch.Column(s.column).(*array.Float64)
	for row, value := range column.Values() {
		if column.IsValid(row) {
			s.cells[ids[row]].add(value)
		}
	}
}

func (r *ranking) add(value float64) {
	for i, kept := range r.descending[:r.length] {
		if value > kept {
			r.descending[i], value = value, kept
		}
	}
	if r.length < len(r.descending) {
		r.descending[r.length] = value
		r.length++
	}
}

func (s *largest) finish(out []*array.Float64Builder, start, end int) {
	for _, cell := range s.cells[start:end] {
		for i, value := range cell.descending {
			if i < cell.length {
				out[i].Append(value)
			} else {
				out[i].AppendNull()
			}
		}
	}
}

// distinctCounts has one set of pairs for all groups.
type distinctCounts struct {
	rowCounts
	column int
	seen   map[groupValue]struct{}
}

// A groupValue has no padding, so that the map hashes it in one step.
type groupValue struct{ group, value int64 }

func (s *distinctCounts) update(batch arrow.RecordBatch, ids []int32, groups int) {
	s.counts = extend(s.counts, groups)
	column := batch.Column(s.column).(*array.Int64)
	for row, value := range column.Values() {
		if column.IsValid(row) {
			before := len(s.seen)
			s.seen[groupValue{int64(ids[row]), value}] = struct{}{}
			s.counts[ids[row]] += int64(len(s.seen) - before)
		}
	}
}
