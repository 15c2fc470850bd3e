package dynfilter_test

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels/dynfilter"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

func succeed(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// lettered names its columns a, b and so on.
func lettered(columns ...arrow.Array) arrow.RecordBatch {
	var fields []arrow.Field
	for i, column := range columns {
		fields = append(fields, arrow.Field{Name: string(rune('a' + i)), Type: column.DataType(), Nullable: true})
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
}

func parsed(t failer, typ arrow.DataType, values string) arrow.Array {
	t.Helper()
	column, _, err := array.FromJSON(memory.DefaultAllocator, typ, strings.NewReader(values))
	succeed(t, err)
	return column
}

// cycle returns n numbers that count from 0 to period-1 again and again.
func cycle(n, period int) arrow.Array {
	builder := array.NewInt64Builder(memory.DefaultAllocator)
	for i := range n {
		builder.Append(int64(i % period))
	}
	return builder.NewArray()
}

func slotOf(f dynfilter.Filter) *dynfilter.Slot {
	slot := new(dynfilter.Slot)
	slot.Store(f)
	return slot
}

// keySlot holds the filter of a build side of one column.
func keySlot(t failer, keys arrow.Array) *dynfilter.Slot {
	batch := lettered(keys)
	builder, err := dynfilter.NewBuilder(batch.Schema(), dynfilter.BuilderConfig{Keys: []string{"a"}})
	succeed(t, err)
	succeed(t, builder.Add(batch))
	return slotOf(builder.Filter())
}

func bound(slot *dynfilter.Slot, columns ...string) []dynfilter.Binding {
	return []dynfilter.Binding{{Slot: slot, Columns: columns}}
}

func eagerConsumer(t failer, schema *arrow.Schema, filters []dynfilter.Binding) *dynfilter.Consumer {
	t.Helper()
	consumer, err := dynfilter.NewConsumer(schema, dynfilter.ConsumerConfig{Filters: filters, NeverPause: true})
	succeed(t, err)
	return consumer
}

func drained(t failer, next func(context.Context) (arrow.RecordBatch, error)) (batches []arrow.RecordBatch) {
	for {
		batch, err := next(context.Background())
		if errors.Is(err, io.EOF) {
			return batches
		}
		succeed(t, err)
		batches = append(batches, batch)
	}
}
