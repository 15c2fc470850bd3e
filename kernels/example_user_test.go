package kernels_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/kernels"
)

// logSum is the state of a geometric mean. Its columns are <name>_sum and <name>_count.
type logSum struct {
	Sum   float64
	Count int64
}

var geometricMean = kernels.UserFunc[logSum]{
	Name:   "geomean",
	Result: arrow.PrimitiveTypes.Float64,
	Update: func(states []*logSum, args []arrow.Array) error {
		values, ok := args[0].(*array.Int64)
		if !ok {
			return fmt.Errorf("it takes int64, not %s", args[0].DataType())
		}
		for i, value := range values.Values() {
			states[i].Sum += math.Log(float64(value))
			states[i].Count++
		}
		return nil
	},
	Merge: func(into, from []*logSum) error {
		for i, state := range from {
			into[i].Sum += state.Sum
			into[i].Count += state.Count
		}
		return nil
	},
	Finish: func(states []*logSum, results array.Builder) error {
		means := results.(*array.Float64Builder)
		for _, state := range states {
			if state.Count == 0 {
				means.AppendNull()
			} else {
				means.Append(math.Exp(state.Sum / float64(state.Count)))
			}
		}
		return nil
	},
}

func ExampleUserFunc() {
	ctx, trips := context.Background(), exampleTrips()
	a, err := kernels.New(trips.Schema(), kernels.Config{Aggs: []kernels.Agg{geometricMean.Of("fare")}})
	if err != nil {
		log.Fatal(err)
	}
	defer a.Close()
	if err := a.Add(ctx, trips); err != nil {
		fmt.Println(err)
	}
	if result, err := a.Next(ctx); err == nil {
		fmt.Printf("%s = %.2f\n", result.ColumnName(0), result.Column(0).(*array.Float64).Value(0))
	}
	// Output: geomean(fare) = 14.23
}
