// Command consumer stands for a user's program: .ci/install builds it in a module of its own.
// Of this project it imports only kernels. It fails on a wrong answer, and prints the CPU tier that ran.
package main

import (
	"context"
	"fmt"
	"log"
	"maps"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "key", Type: arrow.BinaryTypes.String},
		{Name: "value", Type: arrow.PrimitiveTypes.Int64},
	}, nil)
	rows := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	want := map[string]int64{}
	for i := range int64(100_000) {
		key := fmt.Sprint("key ", i*i%1009)
		rows.Field(0).(*array.StringBuilder).Append(key)
		rows.Field(1).(*array.Int64Builder).Append(i)
		want[key] += i
	}
	in, err := array.NewRecordReader(schema, []arrow.RecordBatch{rows.NewRecordBatch()})
	if err != nil {
		return err
	}

	out, err := kernels.Aggregate(context.Background(), in, kernels.Config{
		Keys: []string{"key"},
		Aggs: []kernels.Agg{kernels.Sum("value")},
	})
	if err != nil {
		return err
	}
	defer out.Release()
	got, groups := map[string]int64{}, 0
	for out.Next() {
		keys, sums := out.RecordBatch().Column(0).(*array.String), out.RecordBatch().Column(1).(*array.Int64)
		for i, sum := range sums.Values() {
			got[keys.Value(i)] = sum
		}
		groups += keys.Len()
	}
	if err := out.Err(); err != nil {
		return err
	}
	if groups != len(want) || !maps.Equal(got, want) {
		return fmt.Errorf("got %d groups %v, want %v", groups, got, want)
	}
	fmt.Println(out.Stats().Tier)
	return nil
}
