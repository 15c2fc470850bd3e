package prune_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/blockagg/blockagg/kernels/dynfilter"
	"github.com/blockagg/blockagg/kernels/dynfilter/prune"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func Example() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "day", Type: arrow.PrimitiveTypes.Int32}}, nil)

	// A file of three row groups.
	table, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{
		`[{"day": 1}, {"day": 2}, {"day": 3}, {"day": 4}, {"day": 5}, {"day": 6}]`,
	})
	check(err)
	defer table.Release()
	var content bytes.Buffer
	check(pqarrow.WriteTable(table, &content, 2, nil, pqarrow.DefaultWriterProps()))

	// The filter of a join's build side.
	keys, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(`[{"day": 4}]`))
	check(err)
	defer keys.Release()
	builder, err := dynfilter.NewBuilder(schema, dynfilter.BuilderConfig{Keys: []string{"day"}})
	check(err)
	check(builder.Add(keys))
	var slot dynfilter.Slot
	slot.Store(builder.Filter())

	source := bytes.NewReader(content.Bytes())
	opened, err := file.NewParquetReader(source)
	check(err)
	reader, err := pqarrow.NewFileReader(opened, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	check(err)
	pruner, err := prune.New(source, reader, prune.Config{
		Fields:  []int{0},
		Filters: []dynfilter.Binding{{Slot: &slot, Columns: []string{"day"}}},
	})
	check(err)
	for group := range opened.NumRowGroups() {
		rows, err := pruner.Read(context.Background(), group)
		check(err)
		for {
			batch, _, err := rows.Next(65536)
			if errors.Is(err, io.EOF) {
				break
			}
			check(err)
			fmt.Println(batch.Column(0))
			batch.Release()
		}
		rows.Release()
	}
	fmt.Println(pruner.Stats().RowGroupsSkipped, "row groups skipped")
	// Output:
	// [3 4]
	// 2 row groups skipped
}
