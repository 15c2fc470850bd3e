package prune_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
	"github.com/blockagg/blockagg/kernels/dynfilter/prune"
)

// pruneByOwnValues tries filters of every kind, made from random rows of the first column read.
func (s *subject) pruneByOwnValues(t *testing.T, random *rand.Rand, group arrow.RecordBatch, total *prune.Stats) {
	t.Helper()
	values := group.Column(0)
	some := func(most int) arrow.Array {
		start := random.IntN(values.Len())
		return array.NewSlice(values, int64(start), int64(min(start+most, values.Len())))
	}
	try := func(filter dynfilter.Filter) {
		stats := s.prune(t, on(filter, group.ColumnName(0)))
		total.RowGroupsSkipped += stats.RowGroupsSkipped
		total.PagesSkipped += stats.PagesSkipped
		total.BloomReads += stats.BloomReads
	}
	apart, err := array.Concatenate([]arrow.Array{some(1), some(1), some(2)}, memory.DefaultAllocator)
	must(t, err)
	for _, keys := range []arrow.Array{some(1), apart, some(400)} {
		filter := keysOf(t, random.IntN(2) == 0, keys)
		if filter.String() == "bloom" {
			s.keys = setOf(keys)
		}
		try(filter)
		s.keys = nil
	}
	try(boundOf(t, some(1), kernels.Order{NullsFirst: random.IntN(2) == 0}))
	try(boundOf(t, some(1), kernels.Order{Descending: true, NullsFirst: random.IntN(2) == 0}))
}

func TestOtherWritersFiles(t *testing.T) {
	corpus := os.Getenv("BLOCKAGG_CORPUS")
	if corpus == "" {
		t.Skip("BLOCKAGG_CORPUS does not name a folder of outside test data")
	}
	paths, _ := filepath.Glob(filepath.Join(corpus, "parquet", "*.parquet"))
	var total prune.Stats
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			must(t, err)
			random, all := rand.New(rand.NewPCG(1, 2)), open(t, content, 0)
			for _, field := range all.cfg.Fields {
				s := open(t, content, 4096, field, (field+1)%len(all.cfg.Fields))
				if len(all.cfg.Fields) == 1 {
					s = all
				}
				for _, group := range s.groups {
					for range 1 + 15/(1+group.NumRows()/500) {
						s.pruneByOwnValues(t, random, group, &total)
					}
				}
			}
		})
	}
	if total.RowGroupsSkipped == 0 || total.PagesSkipped == 0 {
		t.Errorf("too little was skipped in %d files: %+v", len(paths), total)
	}
}

// A keyType makes values that grow with x, which runs from -100 to 100.
type keyType struct {
	typ   arrow.DataType
	value func(x int) string
}

func keyTypes() []keyType {
	scaled := func(by int64) func(int) string {
		return func(x int) string { return strconv.FormatInt(int64(x)*by, 10) }
	}
	unsigned := func(by uint64) func(int) string {
		return func(x int) string { return strconv.FormatUint(uint64(x+100)*by, 10) }
	}
	fraction := func(by float64) func(int) string {
		return func(x int) string {
			if special, ok := map[int]string{-1: "-0", 40: "NaN", 100: "+Inf"}[x]; ok {
				return special
			}
			return fmt.Sprint(float64(x) * by)
		}
	}
	text := func(prefix string) func(int) string {
		return func(x int) string { return prefix + string(rune(x+130)) + strings.Repeat("z", x&3) }
	}
	at := func(layout string, step time.Duration) func(int) string {
		return func(x int) string { return time.Unix(0, 0).UTC().Add(time.Duration(x) * step).Format(layout) }
	}
	const day = 24 * time.Hour
	p, f := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	return []keyType{
		{f.Boolean, func(x int) string { return strconv.FormatBool(x > 0) }},
		{p.Int8, scaled(1)}, {p.Int16, scaled(300)}, {p.Int32, scaled(3)}, {p.Int64, scaled(1 << 56)},
		{p.Uint8, unsigned(1)}, {p.Uint16, unsigned(300)}, {p.Uint32, unsigned(1 << 24)}, {p.Uint64, unsigned(1 << 56)},
		{f.Float16, fraction(0.25)}, {f.Float16, fraction(0x1p-20)}, {p.Float32, fraction(0.1)}, {p.Float64, fraction(0.1)},
		{&arrow.Decimal128Type{Precision: 7, Scale: 2}, scaled(7)},
		{&arrow.Decimal128Type{Precision: 17, Scale: 2}, scaled(1 << 30)},
		{&arrow.Decimal256Type{Precision: 50, Scale: 20}, scaled(1 << 50)},
		{arrow.BinaryTypes.String, text("")}, {arrow.BinaryTypes.LargeString, text(strings.Repeat("x", 255))},
		{arrow.BinaryTypes.String, func(x int) string { return strings.Repeat("y", max(x+70, 0)/9+max(x, 0)/95*5000) }},
		{&arrow.DictionaryType{IndexType: p.Int32, ValueType: arrow.BinaryTypes.String}, text("")},
		{&arrow.FixedSizeBinaryType{ByteWidth: 3}, func(x int) string { return fmt.Sprintf("%04d", x+100) }},
		{f.Date32, at(time.DateOnly, day)}, {f.Date64, at(time.DateOnly, day)},
		{f.Time32s, at(time.TimeOnly, time.Minute)}, {f.Time64us, at(time.TimeOnly, time.Minute)},
		{f.Timestamp_s, at(time.RFC3339, time.Hour)}, {f.Timestamp_ns, at(time.RFC3339, time.Hour)},
	}
}

func TestNoRowThatPassesIsSkipped(t *testing.T) {
	const rows = 900
	payload := columnOf(t, arrow.BinaryTypes.String, rows, strconv.Itoa)
	lists := columnOf(t, arrow.ListOf(arrow.PrimitiveTypes.Int32), rows, func(row int) string {
		return []string{"[]", fmt.Sprintf("[%d, null]", row), array.NullValueStr}[row%3]
	})
	for i, key := range keyTypes() {
		t.Run(key.typ.String(), func(t *testing.T) {
			random := rand.New(rand.NewPCG(3, uint64(i)))
			var total prune.Stats
			for round := range 4 {
				nullsFrom := random.IntN(rows)
				values := columnOf(t, key.typ, rows, func(row int) string {
					if row >= nullsFrom && row < nullsFrom+150 || round == 3 && random.IntN(9) == 0 {
						return array.NullValueStr
					}
					return key.value(min(row*200/rows+random.IntN(4), 200) - 100)
				})
				options := paged(20+random.Int64N(60), append(withBlooms(),
					parquet.WithMaxRowGroupLength(400+random.Int64N(400)),
					parquet.WithDictionaryDefault(round%2 == 1), parquet.WithDictionaryPageSizeLimit(100<<random.IntN(8)),
					parquet.WithStoreDecimalAsInteger(round >= 2),
					parquet.WithDataPageVersion(parquet.DataPageVersion(random.IntN(2))),
					parquet.WithCompression([]compress.Compression{compress.Codecs.Uncompressed, compress.Codecs.Snappy}[random.IntN(2)]))...)
				s := open(t, write(t, batchOf(values, payload, lists), options...), random.Int64N(2)*512)
				for _, group := range s.groups {
					s.pruneByOwnValues(t, random, group, &total)
				}
				some := s.groups[0].NewSlice(100, 140)
				s.keys, s.keyColumn = setOf(some.Column(1)), 1
				s.prune(t, on(keysOf(t, true, some.Columns()...), "a", "b", "c"))
				s.prune(t, on(keysOf(t, true, some.Column(0)), "a"), on(keysOf(t, true, some.Column(1)), "b"))
			}
			// arrow-go's float16 bounds are not believed, and booleans have no Bloom filter.
			if id := key.typ.ID(); total.RowGroupsSkipped == 0 || total.PagesSkipped == 0 && id != arrow.FLOAT16 || total.BloomReads == 0 && id != arrow.BOOL {
				t.Errorf("some way of skipping was not tried: %+v", total)
			}
		})
	}
}

func TestDamagedIndexesNeverMisplaceRows(t *testing.T) {
	const rows = 400
	content := write(t, batchOf(integers(rows, rowNumber), integers(rows, rowNumber)), paged(50)...)
	s, filter := open(t, content, 0), on(keysOf(t, false, integers(1, func(int) int { return 249 })), "a")
	var skipped, kept, refused int
	for _, chunk := range s.footer.RowGroups[0].Columns {
		for at := range int64(chunk.GetOffsetIndexLength()) {
			for bit := range 8 {
				content[chunk.GetOffsetIndexOffset()+at] ^= 1 << bit
				switch stats, err := s.tryPrune(t, filter); {
				case err != nil && !strings.Contains(err.Error(), "page index"):
					t.Errorf("the error does not name the cause: %v", err)
				case err != nil:
					refused++
				case stats.RowsSkipped > 0:
					skipped++
				default:
					kept++
				}
				content[chunk.GetOffsetIndexOffset()+at] ^= 1 << bit
			}
		}
	}
	if skipped == 0 || kept == 0 || refused == 0 {
		t.Errorf("%d skipped, %d kept all and %d refused; want some of each", skipped, kept, refused)
	}
}

func TestUnreadableMetadataKeepsTheRows(t *testing.T) {
	evens := batchOf(integers(400, func(row int) int { return 2 * row }))
	filter := on(keysOf(t, false, integers(1, func(int) int { return 301 })), "a")
	for _, fill := range []byte{0, 0x15, 0x19, 0xff} {
		content := write(t, evens, paged(50, withBlooms()...)...)
		s := open(t, content, 0)
		chunk := s.footer.RowGroups[0].Columns[0]
		for i := range int64(12) {
			content[chunk.GetColumnIndexOffset()+i], content[chunk.MetaData.GetBloomFilterOffset()+i] = fill, fill
		}
		if got := s.prune(t, filter); got != (prune.Stats{IndexReads: 1, BloomReads: 1}) {
			t.Errorf("filled with %#x: %+v", fill, got)
		}
		*chunk.ColumnIndexOffset, *chunk.MetaData.BloomFilterOffset = int64(len(content)), int64(len(content))
		if got := s.prune(t, filter); got != (prune.Stats{}) {
			t.Errorf("placed outside the file: %+v", got)
		}
	}
}
