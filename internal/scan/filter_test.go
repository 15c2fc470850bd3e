package scan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/kernels/dynfilter"
)

var keyField = arrow.Field{Name: "k", Type: arrow.PrimitiveTypes.Int64}

// tens returns a file of parts with ten rows each, numbered from 0.
func tens(t *testing.T, as format, parts int) []*File {
	t.Helper()
	var batches []arrow.RecordBatch
	for part := range parts {
		var rows []string
		for row := range 10 {
			rows = append(rows, fmt.Sprintf(`{"k": %d}`, 10*part+row))
		}
		batches = append(batches, batchOf(t, "["+strings.Join(rows, ",")+"]", keyField))
	}
	return openAll(t, encode(t, as, batches...))
}

// readFiltered fills the slot only after the reader has it.
func readFiltered(t *testing.T, files []*File, keys arrow.RecordBatch) (rows []int64, stats FilterStats) {
	t.Helper()
	reader, err := NewReader(t.Context(), files, named("k"), 3)
	must(t, err)
	defer reader.Release()
	reader.KeepOrder()
	var slot dynfilter.Slot
	must(t, reader.Filter(dynfilter.ConsumerConfig{Filters: []dynfilter.Binding{{Slot: &slot, Columns: []string{"k"}}}, NeverPause: true}))

	builder, err := dynfilter.NewBuilder(keys.Schema(), dynfilter.BuilderConfig{Keys: []string{"k"}})
	must(t, err)
	must(t, builder.Add(keys))
	slot.Store(builder.Filter())
	for reader.Next() {
		if reader.RecordBatch().NumRows() == 0 {
			t.Error("an empty batch came")
		}
		rows = append(rows, reader.RecordBatch().Column(0).(*array.Int64).Values()...)
	}
	must(t, reader.Err())
	if done, total := reader.Progress(); done != total {
		t.Errorf("progress ended at %d of %d", done, total)
	}
	return rows, reader.FilterStats()
}

func TestFiltersApplyToEveryFormat(t *testing.T) {
	for _, as := range formats {
		rows, stats := readFiltered(t, tens(t, as, 9), batchOf(t, `[{"k": 71}, {"k": 12}, {"k": 13}]`, keyField))
		if !slices.Equal(rows, []int64{12, 13, 71}) {
			t.Errorf("%s: got %v", as, rows)
		}
		var groups int64
		if as == formatParquet {
			groups = 7
		}
		if stats.RowGroupsSkipped != groups || stats.RowsSkipped != 10*groups || stats.RowsDropped != 87-10*groups || stats.Mismatches[0] != nil {
			t.Errorf("%s: got %+v", as, stats)
		}
	}
}

func TestAFilterThatDoesNotFitPassesEverything(t *testing.T) {
	rows, stats := readFiltered(t, tens(t, formatParquet, 2), batchOf(t, `[{"k": "1"}]`, arrow.Field{Name: "k", Type: arrow.BinaryTypes.String}))
	if len(rows) != 20 || stats.Mismatches[0] == nil {
		t.Errorf("got %d rows and %+v", len(rows), stats)
	}
}
