package prune_test

import (
	"bytes"
	"errors"
	"strconv"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
	"github.com/blockagg/blockagg/kernels/dynfilter/prune"
)

var (
	float64s = arrow.PrimitiveTypes.Float64
	int64s   = arrow.PrimitiveTypes.Int64
	halves   = arrow.FixedWidthTypes.Float16
	texts    = arrow.BinaryTypes.String
)

func TestWhatStatisticsRuleOut(t *testing.T) {
	const null = array.NullValueStr
	key := func(typ arrow.DataType, value string) dynfilter.Filter { return keysOf(t, true, listed(t, typ, value)) }
	undeclareOrder := func(s *subject) {
		stats := s.footer.RowGroups[0].Columns[0].MetaData.Statistics
		s.footer.ColumnOrders, stats.Min, stats.Max = nil, stats.MinValue, stats.MaxValue
	}
	writtenBy := func(writer string) func(*subject) { return func(s *subject) { s.footer.CreatedBy = &writer } }
	uint32s, decimals := arrow.PrimitiveTypes.Uint32, &arrow.Decimal128Type{Precision: 20}
	for _, c := range []struct {
		name    string
		values  arrow.Array
		filter  dynfilter.Filter
		change  func(*subject)
		skipped int64
	}{
		{"NaN is above the maximum", listed(t, float64s, "1", "NaN"), boundOf(t, listed(t, float64s, "2"), kernels.Order{Descending: true}), nil, 0},
		{"NaN is not below the minimum", listed(t, float64s, "1", "NaN"), boundOf(t, listed(t, float64s, "0.5"), kernels.Order{}), nil, 1},
		{"the other zero", listed(t, float64s, "-0"), key(float64s, "0"), nil, 0},
		{"no nulls", listed(t, int64s, "1"), key(int64s, null), nil, 1},
		{"only nulls", listed(t, int64s, null), key(int64s, "1"), nil, 1},
		{"no null count", listed(t, int64s, "1", null), key(int64s, null), func(s *subject) {
			s.footer.RowGroups[0].Columns[0].MetaData.Statistics.NullCount = nil
		}, 0},
		{"truncated bounds", listed(t, texts, "apple", "pear"), key(texts, "pear"), func(s *subject) {
			stats := s.footer.RowGroups[0].Columns[0].MetaData.Statistics
			stats.MinValue, stats.MaxValue, stats.IsMaxValueExact = []byte("ap"), []byte("pe"), nil
		}, 0},
		{"bounds in the wrong order", listed(t, int64s, "1", "5"), key(int64s, "1"), func(s *subject) {
			stats := s.footer.RowGroups[0].Columns[0].MetaData.Statistics
			stats.MinValue, stats.MaxValue = stats.MaxValue, stats.MinValue
		}, 0},
		{"deprecated bounds of a signed integer", listed(t, int64s, "1"), key(int64s, "2"), undeclareOrder, 1},
		{"deprecated bounds of an unsigned integer", listed(t, uint32s, "1"), key(uint32s, "2"), undeclareOrder, 0},
		{"deprecated bounds of text", listed(t, texts, "a"), key(texts, "b"), undeclareOrder, 0},
		{"a writer that corrupted text", listed(t, texts, "a"), key(texts, "b"), writtenBy("parquet-mr version 1.7.0"), 0},
		{"a writer that misordered decimals", listed(t, decimals, "1"), key(decimals, "2"), writtenBy("parquet-cpp-arrow version 3.0.0"), 0},
		{"its next release", listed(t, decimals, "1"), key(decimals, "2"), writtenBy("parquet-cpp-arrow version 4.0.0"), 1},
		{"a writer that misjudges float16", listed(t, halves, "1", "NaN", "5", null), key(halves, "1"), nil, 0},
		{"another writer's float16", listed(t, halves, "5"), key(halves, "1"), writtenBy("parquet-cpp-arrow version 20.0.0"), 1},
		{"a filter of another width", listed(t, uint32s, "4000000000"), key(int64s, "-294967296"), nil, 1},
		{"a filter that does not fit", listed(t, int64s, "1"), key(texts, "b"), nil, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := open(t, write(t, batchOf(c.values)), 0)
			if c.change != nil {
				c.change(s)
			}
			if got := s.prune(t, on(c.filter, "a")); got.RowGroupsSkipped != c.skipped {
				t.Errorf("got %+v, want %d row groups skipped", got, c.skipped)
			}
		})
	}
}

func TestSkipsThatOnlyABloomFilterCanMake(t *testing.T) {
	for _, c := range []struct {
		stored, asked arrow.DataType
		key           string
		skipped       int64
	}{
		{arrow.PrimitiveTypes.Int8, int64s, "-3", 1}, {arrow.PrimitiveTypes.Int8, int64s, "-4", 0},
		{int64s, arrow.PrimitiveTypes.Int16, "3", 1}, {int64s, arrow.PrimitiveTypes.Int16, "4", 0},
		{texts, texts, "3", 1}, {texts, texts, "4", 0},
		{&arrow.Decimal128Type{Precision: 20}, int64s, "-3", 1}, {&arrow.Decimal128Type{Precision: 20}, int64s, "-4", 0},
		{halves, float64s, "3", 1}, {halves, float64s, "4", 0},
		{arrow.PrimitiveTypes.Float32, float64s, "3", 1}, {arrow.PrimitiveTypes.Float32, float64s, "4", 0},
		{float64s, float64s, "0", 0}, {float64s, float64s, "-0", 0}, {float64s, float64s, "NaN", 0},
	} {
		t.Run(c.stored.String()+" "+c.key, func(t *testing.T) {
			values := batchOf(listed(t, c.stored, "-8", "-4", "-0", "4", "8"))
			filter := on(keysOf(t, false, listed(t, c.asked, c.key)), "a")
			if got := open(t, write(t, values, paged(100)...), 0).prune(t, filter); got.RowsSkipped != 0 {
				t.Errorf("without a Bloom filter: %+v", got)
			}
			got := open(t, write(t, values, withBlooms()...), 0).prune(t, filter)
			if got.RowGroupsSkipped != c.skipped || (got.BloomReads == 0) != (c.key == "NaN") {
				t.Errorf("got %+v, want %d row groups skipped", got, c.skipped)
			}
		})
	}
}

func TestSkipThatOnlyThePageIndexCanMake(t *testing.T) {
	values := batchOf(integers(10000, rowNumber), columnOf(t, texts, 10000, strconv.Itoa))
	filter := on(keysOf(t, false, listed(t, int64s, "2500", "7500")), "a")
	if got := open(t, write(t, values, withBlooms()...), 0).prune(t, filter); got.RowsSkipped != 0 {
		t.Errorf("without a page index: %+v", got)
	}
	want := prune.Stats{RowsSkipped: 8000, PagesSkipped: 16, IndexReads: 3}
	if got := open(t, write(t, values, paged(1000)...), 0).prune(t, filter); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestScatteredPagesTakeNoMoreReads(t *testing.T) {
	const rows = 60000
	// The dictionary overflows, so the second column has both kinds of page, and they end at other rows than the first's.
	values := batchOf(integers(rows, rowNumber), columnOf(t, texts, rows, func(row int) string { return strconv.Itoa(row / 7) }))
	content := write(t, values, paged(100, parquet.WithDataPageSize(3000), parquet.WithDictionaryFor("b", true), parquet.WithDictionaryPageSizeLimit(30000))...)
	for _, bufferBytes := range []int64{0, 100, 20000, 1 << 20} {
		s := open(t, content, bufferBytes)
		for _, apart := range []int{2000, 5000, 25000} {
			filter := keysOf(t, false, integers(rows/apart, func(i int) int { return 900 + i*apart }))
			if got := s.prune(t, on(filter, "a")); got.PagesSkipped == 0 {
				t.Errorf("keys %d apart: %+v", apart, got)
			}
		}
	}
}

func TestReadsThatDoNotPayGrowRare(t *testing.T) {
	const groups = 200
	values := batchOf(integers(groups*20, func(row int) int { return row % 10 }))
	s := open(t, write(t, values, paged(10, append(withBlooms(), parquet.WithMaxRowGroupLength(20))...)...), 0)
	got := s.prune(t, on(keysOf(t, false, listed(t, int64s, "5")), "a"))
	if want := (prune.Stats{IndexReads: 9, BloomReads: 18}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := s.prune(t, on(dynfilter.Filter{}, "a")); got != (prune.Stats{}) {
		t.Errorf("with an empty slot: %+v", got)
	}
}

func TestMisuseIsRefused(t *testing.T) {
	s := open(t, write(t, batchOf(integers(3, rowNumber))), 0)
	for _, cfg := range []prune.Config{
		{Fields: []int{1}},
		{Filters: []dynfilter.Binding{{Columns: []string{"a"}}}},
		{Filters: []dynfilter.Binding{on(dynfilter.Filter{}, "absent")}},
	} {
		if _, err := prune.New(s.source, s.reader, cfg); !errors.Is(err, kernels.ErrConfig) {
			t.Errorf("%+v gave %v", cfg, err)
		}
	}
	pruner, err := prune.New(s.source, s.reader, prune.Config{})
	must(t, err)
	if _, err := pruner.Read(t.Context(), 1); !errors.Is(err, kernels.ErrConfig) {
		t.Errorf("a row group past the end gave %v", err)
	}
	rows, err := pruner.Read(t.Context(), 0)
	must(t, err)
	if _, _, err := rows.Next(0); !errors.Is(err, kernels.ErrConfig) {
		t.Errorf("a limit of 0 gave %v", err)
	}
}

func TestEachRowGroupSeesTheLatestFilterAndFreesItsMemory(t *testing.T) {
	values := batchOf(integers(3000, rowNumber), columnOf(t, texts, 3000, strconv.Itoa))
	source := bytes.NewReader(write(t, values, paged(100, parquet.WithMaxRowGroupLength(1000))...))
	allocator := memory.NewCheckedAllocator(memory.DefaultAllocator)
	opened, err := file.NewParquetReader(source)
	must(t, err)
	reader, err := pqarrow.NewFileReader(opened, pqarrow.ArrowReadProperties{}, allocator)
	must(t, err)
	filter := on(dynfilter.Filter{}, "a")
	pruner, err := prune.New(source, reader, prune.Config{Fields: []int{0, 1}, Filters: []dynfilter.Binding{filter}, Properties: parquet.NewReaderProperties(allocator)})
	must(t, err)
	for group, want := range []int64{0, 500, 900} {
		rows, err := pruner.Read(t.Context(), group)
		must(t, err)
		batch, first, err := rows.Next(10)
		must(t, err)
		if first != want {
			t.Errorf("row group %d starts at %d, want %d", group, first, want)
		}
		batch.Release()
		rows.Release()
		filter.Slot.Store(boundOf(t, integers(1, func(int) int { return 1550 + 1400*group }), kernels.Order{Descending: true}))
	}
	allocator.AssertSize(t, 0)
}
