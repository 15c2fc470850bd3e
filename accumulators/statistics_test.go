package accumulators

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
)

func TestStatisticsOfTheSameInputsShareACell(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "x", Type: arrow.PrimitiveTypes.Int32}, {Name: "y", Type: arrow.PrimitiveTypes.Float64}}, nil)
	var aggs []Agg
	for _, function := range []string{"var_samp", "var_pop", "stddev_samp", "stddev_pop"} {
		aggs = append(aggs, Agg{Func: function, Args: []string{"x"}, Name: function})
	}
	for _, function := range []string{"covar_samp", "covar_pop", "corr"} {
		aggs = append(aggs, Agg{Func: function, Args: []string{"x", "y"}, Name: function})
	}
	a, err := New(schema, Config{Aggs: aggs})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	if got, want := a.states.RowBytes(), cast.SizeOf[moments]()+cast.SizeOf[comoments](); got != want {
		t.Errorf("a row has %d bytes of state, want %d", got, want)
	}
}
