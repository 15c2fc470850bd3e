package dynfilter_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
)

func fromJSON(rows string, fields ...arrow.Field) arrow.RecordBatch {
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	if err != nil {
		log.Fatal(err)
	}
	return batch
}

// The keys of a join's build side keep the scan from passing on rows that cannot match.
func ExampleBuilder() {
	shops := fromJSON(`[{"id": 3}, {"id": 8}]`, arrow.Field{Name: "id", Type: arrow.PrimitiveTypes.Int32})
	sales := fromJSON(`[{"shop": 1}, {"shop": 8}, {"shop": 5}, {"shop": 3}]`, arrow.Field{Name: "shop", Type: arrow.PrimitiveTypes.Int64})

	// The scan can start at once: until the slot is set, every row passes.
	var slot dynfilter.Slot
	consumer, err := dynfilter.NewConsumer(sales.Schema(), dynfilter.ConsumerConfig{
		Filters: []dynfilter.Binding{{Slot: &slot, Columns: []string{"shop"}}},
	})
	if err != nil {
		log.Fatal(err)
	}

	builder, err := dynfilter.NewBuilder(shops.Schema(), dynfilter.BuilderConfig{Keys: []string{"id"}})
	if err != nil {
		log.Fatal(err)
	}
	if err := builder.Add(shops); err != nil {
		log.Fatal(err)
	}
	slot.Store(builder.Filter()) // the build side has ended

	kept, err := consumer.Apply(sales)
	if err != nil {
		log.Fatal(err)
	}
	defer consumer.Close()
	defer kept.Release()
	fmt.Println(slot.Load(), kept.Column(0), consumer.Stats()[0].RowsRejected)
	// Output: set [8 3] 2
}

// Once a maximum has seen 40, smaller values cannot change it.
func ExampleExtremes() {
	millis := arrow.Field{Name: "millis", Type: arrow.PrimitiveTypes.Int64}
	first, second := fromJSON(`[{"millis": 40}, {"millis": 7}]`, millis), fromJSON(`[{"millis": 12}, {"millis": 90}]`, millis)

	extremes, err := dynfilter.NewExtremes(first.Schema(), kernels.Config{Aggs: []kernels.Agg{kernels.Max("millis")}})
	if err != nil {
		log.Fatal(err)
	}
	if err := extremes.Add(first); err != nil { // as the aggregator takes it
		log.Fatal(err)
	}
	var slot dynfilter.Slot
	slot.Store(extremes.Filter())

	consumer, err := dynfilter.NewConsumer(first.Schema(), dynfilter.ConsumerConfig{
		Filters: []dynfilter.Binding{{Slot: &slot, Columns: extremes.Columns()}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer consumer.Close()
	fmt.Println(consumer.Select(nil, second))
	// Output: [1] <nil>
}
