// Package mapagg holds the baselines: GROUP BY as a careful Go programmer
// would write it with the built-in map.
package mapagg

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/bench/internal/answer"
	"github.com/blockagg/blockagg/bench/internal/workload"
)

// Groups is the state of a finished aggregation.
type Groups struct {
	workload workload.Workload
	batches  []arrow.RecordBatch
	origins  []origin // where each group's key first appeared
	states   []state
}

type origin struct{ batch, row int32 }

// ByColumn maps each batch's keys to group numbers, then updates one flat slice for each aggregate.
// The batches hold the columns of w.Input.
func ByColumn(w workload.Workload, batches []arrow.RecordBatch) (*Groups, error) {
	g := &Groups{workload: w, batches: batches}
	for _, agg := range w.Aggs {
		s, err := newState(agg, batches[0].Schema())
		if err != nil {
			return nil, err
		}
		g.states = append(g.states, s)
	}
	number := newNumberer(batches[0].Columns()[:len(w.Keys)])
	var ids []int32
	for i, batch := range batches {
		ids = slices.Grow(ids[:0], int(batch.NumRows()))[:batch.NumRows()]
		number(batch.Columns()[:len(w.Keys)], ids, func(row int) int32 {
			g.origins = append(g.origins, origin{int32(i), int32(row)})
			return int32(len(g.origins) - 1)
		})
		for _, s := range g.states {
			s.update(batch, ids, len(g.origins))
		}
	}
	for _, s := range g.states {
		// Sorting is part of the query, and not of the output that the map is spared.
		if s, ok := s.(*medians); ok {
			s.sort()
		}
	}
	return g, nil
}

// Answer is an answer.Source.
func (g *Groups) Answer(visit answer.Visit) error {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, g.schema())
	defer builder.Release()
	keys := len(g.workload.Keys)
	for start := 0; start < len(g.origins); start += workload.BatchRows {
		end := min(start+workload.BatchRows, len(g.origins))
		builder.Reserve(end - start)
		for key := range keys {
			for _, at := range g.origins[start:end] {
				appendKey(builder.Field(key), g.batches[at.batch].Column(key), int(at.row))
			}
		}
		var out []*array.Float64Builder
		for _, field := range builder.Fields()[keys:] {
			out = append(out, field.(*array.Float64Builder))
		}
		for i, s := range g.states {
			s.finish(out, start, end)
			out = out[g.workload.Aggs[i].Width():]
		}
		if err := visit(builder.NewRecordBatch()); err != nil {
			return err
		}
	}
	return nil
}

func (g *Groups) schema() *arrow.Schema {
	var fields []arrow.Field
	for _, key := range g.workload.Keys {
		field := arrow.Field{Name: key.Name, Type: arrow.BinaryTypes.String, Nullable: true}
		if arrow.IsInteger(key.Type().ID()) {
			field.Type = arrow.PrimitiveTypes.Int64
		}
		fields = append(fields, field)
	}
	for _, agg := range g.workload.Aggs {
		for range agg.Width() {
			fields = append(fields, arrow.Field{Name: agg.String(), Type: arrow.PrimitiveTypes.Float64, Nullable: true})
		}
	}
	return arrow.NewSchema(fields, nil)
}

func appendKey(builder array.Builder, column arrow.Array, row int) {
	if column.IsNull(row) {
		builder.AppendNull()
		return
	}
	switch column := column.(type) {
	case *array.String:
		builder.(*array.StringBuilder).Append(column.Value(row))
	case *array.Dictionary:
		appendKey(builder, column.Dictionary(), column.GetValueIndex(row))
	default:
		builder.(*array.Int64Builder).Append(integerAt(column, row))
	}
}
