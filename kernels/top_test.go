package kernels_test

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/blockagg/blockagg/internal/testkit/arrowgen"
	"github.com/blockagg/blockagg/internal/testkit/oracle"
	"github.com/blockagg/blockagg/kernels"
)

// winners returns the rows that are among the first by their last column, or tie with one that is.
func winners(batches []arrow.RecordBatch, top kernels.Top) []string {
	compare := func(a, b []oracle.Value) int {
		x, y := a[len(a)-1], b[len(b)-1]
		order, reversed := oracle.Compare([]oracle.Value{x}, []oracle.Value{y}), top.Order.Descending
		if x == nil || y == nil {
			reversed = top.Order.NullsFirst
		}
		if reversed {
			return -order
		}
		return order
	}
	rows := oracle.Rows(batches...)
	slices.SortFunc(rows, compare)
	var lines []string
	for _, row := range rows {
		if len(lines) < top.Rows || compare(row, rows[top.Rows-1]) == 0 {
			lines = append(lines, oracle.Format(row))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestTopKeepsEveryGroupThatCanWin(t *testing.T) {
	routes := append(everyRoute(), route{plan: unwatched, knobs: piled}, route{plan: parallel, threads: 2, knobs: piled}, traded)
	arrowgen.Check(t, 40, func(t *rapid.T) {
		table := longStrings.table(arrowgen.Uniform, 600, 4, 400)
		table.Seed, table.Columns[1].Nulls = rapid.Uint64().Draw(t, "seed"), arrowgen.SomeNulls
		table.Columns[1].Type = arrowgen.OneOf[arrow.DataType](int64s, texts, arrowgen.Decimals[2]).Draw(t, "type")
		by := arrowgen.OneOf(call("max", "v"), call("count", "v"), countAll).Draw(t, "by")
		top := kernels.Top{
			Name: by.Name, Rows: arrowgen.OneOf(1, 10, 200, 2000).Draw(t, "rows"),
			Order: kernels.Order{Descending: rapid.Bool().Draw(t, "descending"), NullsFirst: rapid.Bool().Draw(t, "nulls first")},
		}
		in, q, r := generate(table), groupBy("k", call("min", "v"), by), arrowgen.OneOf(routes...).Draw(t, "route")
		all, plan := r.run(t, in, q), r.plan
		r.batchRows, r.plan = 50, func(t tester, in input, cfg kernels.Config) outcome {
			cfg.Top = top
			return plan(t, in, cfg)
		}
		some := r.run(t, in, q)
		must(t, some.err)
		if got, want := winners(some.batches, top), winners(all.batches, top); !slices.Equal(got, want) {
			t.Fatalf("got  %v\nwant %v", got, want)
		}
	})
}

func TestTopCopiesOutFewGroups(t *testing.T) {
	in, cfg := longStrings.distinct(20, 2000), configFor(sumByKey)
	cfg.BatchRows, cfg.Top = 500, kernels.Top{Name: sumByKey.Aggs[1].Name, Rows: 10}
	if out := single(t, in, cfg); rowsIn(out.batches) > 1000 || out.lastStats().Groups != 40_000 {
		t.Errorf("%d rows came out of %+v", rowsIn(out.batches), out.lastStats())
	}
	cfg.Top.Name = "k"
	_, err := kernels.New(in.schema, cfg)
	wantError(t, err, kernels.ErrConfig, "Top", `"k"`)
}
