package prune_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
	"github.com/blockagg/blockagg/kernels/dynfilter/prune"
	"github.com/blockagg/blockagg/kernels/topk"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// columnOf takes each row's value as text, or array.NullValueStr.
func columnOf(t *testing.T, typ arrow.DataType, rows int, value func(row int) string) arrow.Array {
	t.Helper()
	builder := array.NewBuilder(memory.DefaultAllocator, typ)
	for row := range rows {
		must(t, builder.AppendValueFromString(value(row)))
	}
	return builder.NewArray()
}

func listed(t *testing.T, typ arrow.DataType, values ...string) arrow.Array {
	t.Helper()
	return columnOf(t, typ, len(values), func(row int) string { return values[row] })
}

func integers(rows int, value func(row int) int) arrow.Array {
	builder := array.NewInt64Builder(memory.DefaultAllocator)
	for row := range rows {
		builder.Append(int64(value(row)))
	}
	return builder.NewArray()
}

func rowNumber(row int) int { return row }

// batchOf names the columns a, b, c and so on.
func batchOf(columns ...arrow.Array) arrow.RecordBatch {
	var fields []arrow.Field
	for i, column := range columns {
		fields = append(fields, arrow.Field{Name: string(rune('a' + i)), Type: column.DataType(), Nullable: true})
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
}

func write(t *testing.T, batch arrow.RecordBatch, options ...parquet.WriterProperty) []byte {
	t.Helper()
	var out bytes.Buffer
	writer, err := pqarrow.NewFileWriter(batch.Schema(), &out, parquet.NewWriterProperties(options...), pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	must(t, err)
	must(t, writer.Write(batch))
	must(t, writer.Close())
	return out.Bytes()
}

// paged gives a page index, and about so many rows to a page.
func paged(rows int64, more ...parquet.WriterProperty) []parquet.WriterProperty {
	return append([]parquet.WriterProperty{
		parquet.WithPageIndexEnabled(true), parquet.WithDictionaryDefault(false), parquet.WithBatchSize(rows), parquet.WithDataPageSize(1),
	}, more...)
}

func withBlooms() []parquet.WriterProperty {
	return []parquet.WriterProperty{parquet.WithBloomFilterEnabled(true), parquet.WithMaxBloomFilterBytes(8 << 10)}
}

func namesOf(batch arrow.RecordBatch) (names []string) {
	for _, field := range batch.Schema().Fields() {
		names = append(names, field.Name)
	}
	return names
}

func keysOf(t *testing.T, nullsEqual bool, columns ...arrow.Array) dynfilter.Filter {
	t.Helper()
	batch := batchOf(columns...)
	builder, err := dynfilter.NewBuilder(batch.Schema(), dynfilter.BuilderConfig{Keys: namesOf(batch), NullsEqual: nullsEqual})
	must(t, err)
	must(t, builder.Add(batch))
	return builder.Filter()
}

// boundOf passes what does not come after the first of the values.
func boundOf(t *testing.T, values arrow.Array, order kernels.Order) dynfilter.Filter {
	t.Helper()
	batch, limit := batchOf(values), 1
	sorter, err := topk.New(batch.Schema(), topk.Config{Keys: []string{"a"}, Order: []kernels.Order{order}, Limit: &limit})
	must(t, err)
	defer func() { must(t, sorter.Close()) }()
	must(t, sorter.Add(t.Context(), batch))
	return sorter.Bound()
}

func on(filter dynfilter.Filter, columns ...string) dynfilter.Binding {
	slot := new(dynfilter.Slot)
	slot.Store(filter)
	return dynfilter.Binding{Slot: slot, Columns: columns}
}

type countingSource struct {
	*bytes.Reader
	reads int64
}

func (c *countingSource) ReadAt(dst []byte, offset int64) (int, error) {
	c.reads++
	return c.Reader.ReadAt(dst, offset)
}

// A subject is an open file, with all its rows to compare with.
type subject struct {
	source     *countingSource
	reader     *pqarrow.FileReader
	footer     *metadata.FileMetaData
	cfg        prune.Config
	groups     []arrow.RecordBatch
	wholeReads int64
	// keys, if set, lists the values of column keyColumn that are needed: a Bloom filter passes others too.
	keys      map[string]bool
	keyColumn int
}

// open buffers reads unless bufferBytes is 0. It reads the given fields, or else all.
func open(t *testing.T, content []byte, bufferBytes int64, fields ...int) *subject {
	t.Helper()
	s := &subject{source: &countingSource{Reader: bytes.NewReader(content)}}
	properties := parquet.NewReaderProperties(nil)
	properties.BufferedStreamEnabled, properties.BufferSize = bufferBytes > 0, bufferBytes
	opened, err := file.NewParquetReader(s.source, file.WithReadProps(properties))
	must(t, err)
	s.reader, err = pqarrow.NewFileReader(opened, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	must(t, err)
	s.footer, s.cfg = opened.MetaData(), prune.Config{Fields: fields, Properties: properties}
	for i := 0; len(fields) == 0 && i < len(s.reader.Manifest.Fields); i++ {
		s.cfg.Fields = append(s.cfg.Fields, i)
	}
	leaves := map[int]bool{}
	for leaf := range s.footer.Schema.NumColumns() {
		leaves[leaf] = true
	}
	s.source.reads = 0
	for group, stored := range s.footer.RowGroups {
		var columns []arrow.Array
		var schema []arrow.Field
		for _, field := range s.cfg.Fields {
			reader, err := s.reader.GetFieldReader(t.Context(), field, leaves, []int{group})
			must(t, err)
			pieces, err := reader.NextBatch(stored.NumRows)
			must(t, err)
			whole, err := array.Concatenate(pieces.Chunks(), memory.DefaultAllocator)
			must(t, err)
			columns, schema = append(columns, whole), append(schema, *reader.Field())
		}
		s.groups = append(s.groups, array.NewRecordBatch(arrow.NewSchema(schema, nil), columns, stored.NumRows))
	}
	s.wholeReads = s.source.reads
	return s
}

// prune is tryPrune for a file whose pages can be read.
func (s *subject) prune(t *testing.T, filters ...dynfilter.Binding) prune.Stats {
	t.Helper()
	stats, err := s.tryPrune(t, filters...)
	must(t, err)
	return stats
}

// tryPrune checks that every row that passes comes, with its own values, in no more reads than all rows take.
func (s *subject) tryPrune(t *testing.T, filters ...dynfilter.Binding) (prune.Stats, error) {
	t.Helper()
	s.cfg.Filters, s.source.reads = filters, 0
	pruner, err := prune.New(s.source, s.reader, s.cfg)
	must(t, err)
	consumer, err := dynfilter.NewConsumer(s.groups[0].Schema(), dynfilter.ConsumerConfig{Filters: filters, NeverPause: true})
	must(t, err)
	var missing int64
	for group, whole := range s.groups {
		came, err := readAndCompare(t, pruner, group, whole)
		if err != nil {
			return pruner.Stats(), err
		}
		passing, err := consumer.Select(nil, whole)
		must(t, err)
		for _, row := range passing {
			if !came[row] && (s.keys == nil || s.keys[whole.Column(s.keyColumn).ValueStr(int(row))]) {
				t.Fatalf("row %d of row group %d passes the %s filter on %q, but was skipped", row, group, filters[0].Slot.Load(), filters[0].Columns)
			}
		}
		for _, did := range came {
			if !did {
				missing++
			}
		}
	}
	stats := pruner.Stats()
	if stats.RowsSkipped != missing {
		t.Fatalf("%d rows are missing, but the stats are %+v", missing, stats)
	}
	if reads := s.source.reads - stats.IndexReads - stats.BloomReads; reads > s.wholeReads {
		t.Fatalf("%d reads of data, where all of it takes %d", reads, s.wholeReads)
	}
	return stats, nil
}

func readAndCompare(t *testing.T, pruner *prune.Pruner, group int, whole arrow.RecordBatch) (came []bool, err error) {
	t.Helper()
	rows, err := pruner.Read(t.Context(), group)
	if err != nil {
		return nil, err
	}
	defer rows.Release()
	for came = make([]bool, whole.NumRows()); ; {
		batch, first, err := rows.Next(700)
		if errors.Is(err, io.EOF) {
			return came, nil
		} else if err != nil {
			return nil, err
		}
		for i, got := range batch.Columns() {
			want := array.NewSlice(whole.Column(i), first, first+batch.NumRows())
			if !array.Equal(got, want) && !sameText(got, want) {
				t.Fatalf("column %d from row %d of row group %d is %v, want %v", i, first, group, got, want)
			}
		}
		for row := range batch.NumRows() {
			came[first+row] = true
		}
		batch.Release()
	}
}

func setOf(values arrow.Array) map[string]bool {
	set := map[string]bool{}
	for row := range values.Len() {
		set[values.ValueStr(row)] = true
	}
	return set
}

// sameText lets NaN equal itself, and dictionaries differ.
func sameText(a, b arrow.Array) bool {
	for row := range a.Len() {
		if a.ValueStr(row) != b.ValueStr(row) {
			return false
		}
	}
	return true
}
