package kernels_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/kernels"
)

func TestPartsThatContradictEachOtherAreRefused(t *testing.T) {
	// Groups 0, 1 and 2 have no value, one and two.
	const none, one, two = 0, 1, 2
	for _, c := range []struct {
		function string
		typ      arrow.DataType
		group    int64
		part     string
		value    string
	}{
		{"sum", wideSums, none, "a_carry", `[1]`},
		{"fsum", float64s, none, "a_compensation", `[0.5]`},
		{"mean", float64s, none, "a_sum", `[2]`},
		{"mean", int64s, none, "a_isum", `["-2"]`},
		{"mean", uint64s, two, "a_count", `[0]`},
		{"mean", wideSums, none, "a_dsum", `["2"]`},
		{"mean", wideSums, none, "a_carry", `[-1]`},
		{"var_samp", float64s, none, "a_mean", `[1]`},
		{"var_samp", float64s, none, "a_m2", `[1]`},
		{"var_samp", float64s, one, "a_m2", `[1]`},
		{"covar_pop", float64s, one, "a_cxy", `[-1]`},
		{"corr", float64s, two, "a_count", `[1]`},
		{"corr", float64s, one, "a_m2_y", `[1]`},
		{"arg_min", int64s, one, "a_arg", `[null]`},
		{"arg_min", int64s, one, "a_min", `[null]`},
		{"arg_max", texts, none, "a_arg", `["x"]`},
		{"arg_max", texts, none, "a_max", `["x"]`},
	} {
		t.Run(c.function+" "+c.part, func(t *testing.T) {
			values := `[null, 3, 4, 6]`
			if c.typ == texts || c.typ == wideSums {
				values = `[null, "3", "4", "6"]`
			}
			q := named(c.function)
			switch c.function {
			case "covar_pop", "corr", "arg_min", "arg_max":
				q.Aggs[0].Columns = []string{"v", "v"}
			}
			rows := batchOf("k v", parse(t, int64s, `[0, 1, 2, 2]`), parse(t, c.typ, values))
			good := runStep(t, inputOf(rows), configFor(q), kernels.Partial, neverPolled).batches[0]
			row := int64(0)
			for good.Column(0).(*array.Int64).Value(int(row)) != c.group {
				row++
			}
			at := good.Schema().FieldIndices(c.part)[0]
			bad, err := good.NewSlice(row, row+1).SetColumn(at, parse(t, good.Column(at).DataType(), c.value))
			must(t, err)
			for _, step := range []kernels.Step{kernels.Intermediate, kernels.Final} {
				cfg := stepConfig(q, step)
				agg := open(t, good.Schema(), cfg)
				add(t, agg, good)
				wantError(t, agg.Add(t.Context(), bad), kernels.ErrInvalidInput, c.part)
				wantText(t, drain(t, agg), runStep(t, inputOf(good), cfg, step, neverPolled).text())
			}
		})
	}
}
