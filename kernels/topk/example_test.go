package topk_test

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
	"github.com/blockagg/blockagg/kernels/topk"
)

// SELECT * FROM requests ORDER BY millis DESC, path LIMIT 2
func Example() {
	ctx := context.Background()
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "path", Type: arrow.BinaryTypes.String},
		{Name: "millis", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	}, nil)
	requests, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[
		{"path": "/", "millis": 3}, {"path": "/search", "millis": 90},
		{"path": "/lost", "millis": null}, {"path": "/cart", "millis": 90}]`))
	if err != nil {
		log.Fatal(err)
	}

	sorter, err := topk.New(schema, topk.Config{
		Keys:  []string{"millis", "path"},
		Order: []kernels.Order{{Descending: true}},
		Limit: new(2),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer sorter.Close()

	err = sorter.Add(ctx, requests)
	for err == nil {
		var batch arrow.RecordBatch
		if batch, err = sorter.Next(ctx); err == nil {
			fmt.Println(batch.Column(0), batch.Column(1))
		}
	}
	if !errors.Is(err, io.EOF) {
		fmt.Println(err)
	}
	// Output: ["/cart" "/search"] [90 90]
}
