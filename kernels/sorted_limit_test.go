package kernels_test

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/kernels"
)

func TestSortedBatchLargerThanTheMemoryLimit(t *testing.T) {
	const rows = 200_000
	batch := batchOf("k", intColumn(rows, func(row int) int64 { return int64(row / 2) }))
	for limit := int64(512 << 10); limit < 1200<<10; limit += 13 << 10 {
		in, err := array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch})
		if err != nil {
			t.Fatal(err)
		}
		out, err := kernels.Aggregate(t.Context(), in, kernels.Config{
			Keys: []string{"k"}, Aggs: []kernels.Agg{kernels.CountAll()}, Sorted: true, MaxBytes: limit,
		})
		if err != nil {
			t.Fatal(err)
		}
		next := int64(0)
		for out.Next() {
			keys, counts := out.RecordBatch().Column(0).(*array.Int64), out.RecordBatch().Column(1).(*array.Int64)
			for i, key := range keys.Int64Values() {
				if key != next || counts.Value(i) != 2 {
					t.Fatalf("limit %d: group %d has key %d and count %d", limit, next, key, counts.Value(i))
				}
				next++
			}
		}
		if stats := out.Stats(); out.Err() != nil || next != rows/2 || stats.RowsIn != rows || stats.PeakBytes > limit {
			t.Errorf("limit %d: %d groups, error %v, %+v", limit, next, out.Err(), stats)
		}
		out.Release()
		in.Release()
	}
}

func TestSortedLimitInsideAGroup(t *testing.T) {
	const rows, perGroup = 100_000, 50
	batch := batchOf("k v",
		intColumn(rows, func(row int) int64 { return int64(row / perGroup) }),
		textColumn(rows, func(row int) string { return paddedNumber(row, 40) }))
	for limit := int64(2 << 20); limit < 5<<20; limit += 800 << 10 {
		for _, agg := range []kernels.Agg{kernels.List("v"), kernels.CountDistinct("v")} {
			in, err := array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch})
			if err != nil {
				t.Fatal(err)
			}
			out, err := kernels.Aggregate(t.Context(), in, kernels.Config{
				Keys: []string{"k"}, Aggs: []kernels.Agg{agg}, Sorted: true, MaxBytes: limit,
			})
			if err != nil {
				t.Fatal(err)
			}
			groups := int64(0)
			for out.Next() {
				groups += out.RecordBatch().NumRows()
			}
			if out.Err() != nil || groups != rows/perGroup {
				t.Errorf("limit %d, %s: %d groups, error %v", limit, out.Schema().Field(1).Name, groups, out.Err())
			}
			out.Release()
			in.Release()
		}
	}
}
