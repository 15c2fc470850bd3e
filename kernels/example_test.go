package kernels_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels"
)

func exampleTrips() arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "city", Type: arrow.BinaryTypes.String},
		{Name: "fare", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"city": "Lima", "fare": 12}, {"city": "Oslo", "fare": 30},
		{"city": "Lima", "fare": 8}, {"city": "Oslo", "fare": null}]`))
	if err != nil {
		log.Fatal(err)
	}
	return batch
}

func exampleRows(batch arrow.RecordBatch) {
	for row := range int(batch.NumRows()) {
		var cells []string
		for i, values := range batch.Columns() {
			cells = append(cells, batch.ColumnName(i)+"="+values.ValueStr(row))
		}
		fmt.Println(strings.Join(cells, " "))
	}
}

func ExampleAggregate() {
	trips := exampleTrips()
	in, err := array.NewRecordReader(trips.Schema(), []arrow.RecordBatch{trips})
	if err != nil {
		log.Fatal(err)
	}
	out, err := kernels.Aggregate(context.Background(), in, kernels.Config{
		Keys: []string{"city"},
		Aggs: []kernels.Agg{kernels.CountAll().As("trips"), kernels.Mean("fare")},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer out.Release()
	for out.Next() {
		exampleRows(out.RecordBatch())
	}
	if out.Err() != nil {
		fmt.Println(out.Err())
	}
	// Unordered output:
	// city=Lima trips=2 mean(fare)=10
	// city=Oslo trips=2 mean(fare)=30
}

// State is ordinary columns, so it can cross any shuffle between the two steps.
func ExampleAggregator() {
	ctx := context.Background()
	step := func(step kernels.Step, in arrow.RecordBatch) (last arrow.RecordBatch) {
		a, err := kernels.New(in.Schema(), kernels.Config{
			Keys: []string{"city"}, Aggs: []kernels.Agg{kernels.Mean("fare").As("fare")}, Step: step,
		})
		if err == nil {
			defer a.Close()
			err = a.Add(ctx, in)
		}
		for err == nil {
			var batch arrow.RecordBatch
			if batch, err = a.Next(ctx); err == nil {
				exampleRows(batch)
				last = batch
			}
		}
		if !errors.Is(err, io.EOF) {
			fmt.Println(err)
		}
		return last
	}
	step(kernels.Final, step(kernels.Partial, exampleTrips()))
	// Unordered output:
	// city=Lima fare_isum=20 fare_count=2
	// city=Oslo fare_isum=30 fare_count=1
	// city=Lima fare=10
	// city=Oslo fare=30
}
