package spill_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/spill"
)

func TestDirFilesArePrivateAndLeaveNothing(t *testing.T) {
	dir := t.TempDir()
	file, err := spill.Dir(dir).Create()
	if err != nil {
		t.Fatal(err)
	}
	if runtime.GOOS != "windows" {
		info, err := file.(*os.File).Stat()
		if names, _ := os.ReadDir(dir); err != nil || info.Mode().Perm() != 0o600 || len(names) != 0 {
			t.Errorf("an open file has mode %v and names %v: %v", info.Mode(), names, err)
		}
	}
	if err := file.Close(); err != nil {
		t.Error(err)
	}
	if names, _ := os.ReadDir(dir); len(names) != 0 {
		t.Errorf("%v is left", names)
	}
	if _, err := spill.Dir(filepath.Join(dir, "missing")).Create(); !os.IsNotExist(err) {
		t.Errorf("a missing folder gave %v", err)
	}
}

func ExampleTo() {
	schema := arrow.NewSchema([]arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}}, nil)
	rows := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for id := range int64(200_000) {
		rows.Field(0).(*array.Int64Builder).Append(id)
	}
	in, err := array.NewRecordReader(schema, []arrow.RecordBatch{rows.NewRecordBatch()})
	if err != nil {
		log.Fatal(err)
	}
	out, err := kernels.Aggregate(context.Background(), in, kernels.Config{
		Keys: []string{"id"}, Aggs: []kernels.Agg{kernels.CountAll()},
		MaxBytes: 2 << 20, Spill: spill.To(spill.Dir("")),
	})
	if err != nil {
		log.Fatal(err)
	}
	defer out.Release()
	groups := int64(0)
	for out.Next() {
		groups += out.RecordBatch().NumRows()
	}
	fmt.Println(groups, out.Err(), out.Stats().Spills > 0)
	// Output: 200000 <nil> true
}
