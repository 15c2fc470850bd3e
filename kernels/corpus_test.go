package kernels_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/blockagg/blockagg/kernels"
)

// corpusFiles returns the files of other writers that match the pattern.
func corpusFiles(t *testing.T, pattern string) []string {
	root := os.Getenv("BLOCKAGG_CORPUS")
	if root == "" {
		t.Skip("BLOCKAGG_CORPUS does not name a folder with arrow/*.arrows and parquet/*.parquet")
	}
	paths, err := filepath.Glob(filepath.Join(root, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no %s in %s: %v", pattern, root, err)
	}
	return paths
}

func contentsOf(t tester, path string) *bytes.Reader {
	t.Helper()
	contents, err := os.ReadFile(path)
	must(t, err)
	return bytes.NewReader(contents)
}

func readAll(t tester, reader array.RecordReader) input {
	t.Helper()
	defer reader.Release()
	in := input{schema: reader.Schema()}
	for reader.Next() {
		reader.RecordBatch().Retain()
		in.batches = append(in.batches, reader.RecordBatch())
	}
	must(t, reader.Err())
	return in
}

// verifyEachColumn groups by each column and aggregates it. A column that the
// library does not take must be refused by name.
func verifyEachColumn(t *testing.T, in input) {
	var usable []string
	for _, field := range in.schema.Fields() {
		q := groupBy("", countAll)
		q.Keys = []string{field.Name}
		switch {
		case len(in.schema.FieldIndices(field.Name)) > 1:
			wantRefusal(t, in.schema, configFor(q), kernels.ErrConfig, field.Name)
		case !hasKind(keyTypes, field.Type):
			wantRefusal(t, in.schema, configFor(q), kernels.ErrUnsupported, field.Name, field.Type.String())
		default:
			usable = append(usable, field.Name)
			q.Aggs = append(q.Aggs, everyCall(field.Name, field.Type)...)
			routes := append(singleRoutes(untuned), allPlans[1])
			verify(t, in, q, routes...)
			verify(t, in, groupBy("", q.Aggs...), routes...)
		}
	}
	if len(usable) > 1 {
		q := groupBy("", countAll)
		q.Keys = usable
		verify(t, in, q, singleRoutes(untuned)...)
	}
}

func TestArrowCorpus(t *testing.T) {
	for _, path := range corpusFiles(t, "arrow/*.arrows") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			reader, err := ipc.NewReader(contentsOf(t, path))
			must(t, err)
			verifyEachColumn(t, readAll(t, reader))
		})
	}
}

func TestParquetCorpus(t *testing.T) {
	for _, path := range corpusFiles(t, "parquet/*.parquet") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			pages, err := file.NewParquetReader(contentsOf(t, path))
			must(t, err)
			columns, err := pqarrow.NewFileReader(pages, pqarrow.ArrowReadProperties{BatchSize: 3000}, memory.DefaultAllocator)
			must(t, err)
			reader, err := columns.GetRecordReader(t.Context(), nil, nil)
			must(t, err)
			verifyEachColumn(t, readAll(t, reader))
		})
	}
}
