package groupkeys_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/groupkeys"
)

func ExampleInterner() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "city", Type: arrow.BinaryTypes.String}}, nil)
	rows := func(json string) arrow.RecordBatch {
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(json))
		if err != nil {
			log.Fatal(err)
		}
		return batch
	}

	cities, err := groupkeys.New(schema, groupkeys.Config{Keys: []string{"city"}})
	if err != nil {
		log.Fatal(err)
	}
	defer cities.Close()
	ids, _ := cities.Intern(nil, rows(`[{"city": "Oslo"}, {"city": "Lima"}, {"city": "Oslo"}]`))
	found, _ := cities.Lookup(nil, rows(`[{"city": "Lima"}, {"city": "Pune"}]`))
	fmt.Println(ids, found[0], found[1] == groupkeys.Absent)
	// Output: [0 1 0] 1 true
}
