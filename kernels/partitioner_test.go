package kernels_test

import (
	"encoding/json"
	"fmt"
	"log"
	"math/bits"
	"os"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels"
)

// partitionFamilies lists, for each family of the fixture, types that must all hash a value alike.
var partitionFamilies = map[string][]arrow.DataType{
	"bool": {arrow.FixedWidthTypes.Boolean},
	"small": {
		arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Uint8, arrow.PrimitiveTypes.Int16, arrow.PrimitiveTypes.Uint16,
		arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Uint32, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Uint64,
		arrow.PrimitiveTypes.Date32, &arrow.Decimal128Type{Precision: 38},
		&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.PrimitiveTypes.Int32},
	},
	"negative": {arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Int32, arrow.PrimitiveTypes.Int64, &arrow.Decimal128Type{Precision: 38}},
	"decimal":  {&arrow.Decimal128Type{Precision: 38}},
	"float":    {arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Float64},
	"string": {
		arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString,
		&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint16, ValueType: arrow.BinaryTypes.String},
	},
}

func TestPartitionHashKeepsVersion1(t *testing.T) {
	text, err := os.ReadFile("../testdata/partition-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var golden []struct {
		Families []string
		Values   []json.RawMessage
		Hash     string
	}
	if err := json.Unmarshal(text, &golden); err != nil || len(golden) == 0 {
		t.Fatal(len(golden), err)
	}
	for _, row := range golden {
		for variant := range 16 {
			var fields []arrow.Field
			var columns []arrow.Array
			var keys []string
			for i, family := range row.Families {
				typ := partitionFamilies[family][variant%len(partitionFamilies[family])]
				values, _, err := array.FromJSON(memory.DefaultAllocator, typ, strings.NewReader("["+string(row.Values[i])+"]"))
				if err != nil {
					t.Fatal(err)
				}
				keys = append(keys, fmt.Sprint("k", i))
				fields, columns = append(fields, arrow.Field{Name: keys[i], Type: typ, Nullable: true}), append(columns, values)
			}
			batch := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, 1)
			p, err := kernels.NewPartitioner(batch.Schema(), keys)
			if err != nil {
				t.Fatal(err)
			}
			hashes, err := p.Hash(nil, batch)
			if err != nil || fmt.Sprintf("%016x", hashes[0]) != row.Hash {
				t.Fatalf("%s as %v: got %x, %v; want %s", row.Values, fields, hashes, err, row.Hash)
			}
			want, _ := bits.Mul64(hashes[0], 1000)
			if got, err := p.Partition(nil, batch, 1000); err != nil || uint64(got[0]) != want {
				t.Errorf("%s: partition %v, %v; want %d", row.Values, got, err, want)
			}
		}
	}
}

func ExamplePartitioner() {
	trips := exampleTrips()
	p, err := kernels.NewPartitioner(trips.Schema(), []string{"city"})
	if err != nil {
		log.Fatal(err)
	}
	partitions, err := p.Partition(nil, trips, 8)
	fmt.Println(partitions[0] == partitions[2], err)
	// Output: true <nil>
}
