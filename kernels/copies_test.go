package kernels_test

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/groupkeys"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/spill"
)

func int32Buffer(values []int32) *memory.Buffer { return memory.NewBufferBytes(cast.Bytes(values)) }

func int32sBy(rows int, value func(row int) int) arrow.Array {
	values := make([]int32, rows)
	for row := range values {
		values[row] = int32(value(row))
	}
	return array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Int32, rows, []*memory.Buffer{nil, int32Buffer(values)}, nil, 0, 0))
}

// prefixViews returns list views that all start at the first element.
func prefixViews(elements arrow.Array, sizes ...int32) arrow.Array {
	buffers := []*memory.Buffer{nil, int32Buffer(make([]int32, len(sizes))), int32Buffer(sizes)}
	return array.MakeFromData(array.NewData(arrow.ListViewOf(elements.DataType()), len(sizes), buffers, []arrow.ArrayData{elements.Data()}, 0, 0))
}

// wholeViews returns so many list views, each of all the elements.
func wholeViews(elements arrow.Array, rows int) arrow.Array {
	return prefixViews(elements, slices.Repeat([]int32{int32(elements.Len())}, rows)...)
}

func oneRun(value arrow.Array, rows int) arrow.Array {
	return array.NewRunEndEncodedArray(int32sBy(1, func(int) int { return rows }), value, rows, 0)
}

func heapAllocatedBy(work func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

func counting(keys ...string) kernels.Config {
	return kernels.Config{Keys: keys, Aggs: []kernels.Agg{kernels.CountAll()}}
}

func byLabels() kernels.Config {
	cfg := counting()
	cfg.IsKey = func(field arrow.Field) bool { return field.Name == "k" }
	return cfg
}

// countsOf returns the last column of the output, in order of size.
func countsOf(t tester, out outcome) (counts []int64) {
	t.Helper()
	must(t, out.err)
	defer out.release()
	for _, batch := range out.batches {
		counts = append(counts, batch.Column(int(batch.NumCols())-1).(*array.Int64).Int64Values()...)
	}
	slices.Sort(counts)
	return counts
}

func wantCounts(t tester, out outcome, groups int, each int64) {
	t.Helper()
	if got := countsOf(t, out); !slices.Equal(got, slices.Repeat([]int64{each}, groups)) {
		t.Fatalf("got counts %v, want %d of %d", got, groups, each)
	}
}

func TestRepeatedLargeValuesAreCopiedAFewAtATime(t *testing.T) {
	const rows, size, limit = 1024, 20_000, 1 << 20
	lists := wholeViews(int32sBy(size/5, func(row int) int { return row }), rows)
	long := dictionaryOf(int32sBy(rows, func(int) int { return 0 }), textColumn(1, func(int) string { return strings.Repeat("x", size) }))
	sorted, partial, valued := counting("k"), counting("k"), counting()
	sorted.Sorted, partial.Step = true, kernels.Partial
	valued.Aggs = []kernels.Agg{kernels.First("k"), kernels.CountAll()}
	for name, c := range map[string]struct {
		column arrow.Array
		cfg    kernels.Config
	}{"key": {lists, counting("k")}, "judged": {lists, partial}, "value": {lists, valued}, "sorted": {long, sorted}, "labels": {long, byLabels()}} {
		for _, c.cfg.MaxBytes = range []int64{0, limit} {
			t.Run(fmt.Sprint(name, "/", c.cfg.MaxBytes), func(t *testing.T) {
				batch := batchOf("k", c.column)
				agg := open(t, batch.Schema(), c.cfg)
				_, err := agg.Poll(t.Context())
				must(t, err)
				allocated := heapAllocatedBy(func() { add(t, agg, batch) })
				if peak := agg.Stats().PeakBytes; allocated > peak+limit/4 || peak > rows*size/2 {
					t.Errorf("%d bytes were allocated, and %d counted", allocated, peak)
				}
				wantCounts(t, drain(t, agg), 1, rows)
			})
		}
	}
}

func TestThreadsCopyLargeKeysAFewAtATime(t *testing.T) {
	const rows, size, limit = 1024, 50_000, 16 << 20
	in := inputOf(batchOf("k v", wholeViews(int32sBy(size/5, func(row int) int { return row }), rows), int32sBy(rows, func(int) int { return 1 })))
	for _, aggs := range [][]kernels.Agg{{kernels.CountAll()}, {kernels.Median("v"), kernels.CountAll()}} {
		cfg := configFor(countByKey)
		cfg.Aggs, cfg.Threads, cfg.MaxBytes = aggs, 2, limit
		if allocated := heapAllocatedBy(func() { wantCounts(t, parallel(t, in, cfg), 1, rows) }); allocated > limit {
			t.Errorf("%d bytes were allocated", allocated)
		}
	}
}

func TestValueWhoseCopyDoesNotFitIsNotTaken(t *testing.T) {
	const limit = 1 << 20
	lists := prefixViews(array.NewNull(64*limit), 1, 1, 64*limit, 1)
	long := textColumn(4, func(row int) string { return strings.Repeat("x", row/2*4*limit) })
	sorted, valued := counting("k"), counting()
	sorted.Sorted, valued.Aggs = true, []kernels.Agg{kernels.Last("k"), kernels.CountAll()}
	for name, c := range map[string]struct {
		column arrow.Array
		cfg    kernels.Config
		taken  int
	}{"key": {lists, counting("k"), 2}, "value": {lists, valued, 2}, "labels": {long, byLabels(), 2}, "sorted": {long, sorted, 0}} {
		t.Run(name, func(t *testing.T) {
			batch := batchOf("k", c.column)
			c.cfg.MaxBytes = limit
			agg := open(t, batch.Schema(), c.cfg)
			var err error
			allocated := heapAllocatedBy(func() { err = agg.Add(t.Context(), batch) })
			if full, ok := errors.AsType[*kernels.LimitError](err); !ok || full.Taken != c.taken || allocated > limit {
				t.Fatalf("got %#v after allocating %d bytes", err, allocated)
			}
			add(t, agg, batch.NewSlice(0, 2))
			wantCounts(t, drain(t, agg), 1, int64(c.taken+2))
		})
	}
}

func TestSortedBatchTooLongToCheckIsNotTaken(t *testing.T) {
	const limit = 1 << 20
	batch, cfg := batchOf("k", oneRun(int32sBy(1, func(int) int { return 7 }), 8*limit)), counting("k")
	cfg.Sorted, cfg.MaxBytes = true, limit
	agg := open(t, batch.Schema(), cfg)
	wantError(t, agg.Add(t.Context(), batch), kernels.ErrLimit, "order")
	add(t, agg, batch.NewSlice(0, 5000))
	wantCounts(t, drain(t, agg), 1, 5000)
}

func TestTableSpillsToMakeRoomForCopies(t *testing.T) {
	const groups, limit = 60, 2 << 20
	size := func(row int) int { return 1 + row%groups*4000 }
	sizes := make([]int32, 2*groups)
	for row := range sizes {
		sizes[row] = int32(size(row))
	}
	for _, c := range []struct {
		column arrow.Array
		cfg    kernels.Config
	}{
		{prefixViews(array.NewNull(size(groups-1)), sizes...), counting("k")},
		{textColumn(2*groups, func(row int) string { return strings.Repeat("x", size(row)) }), byLabels()},
	} {
		store := new(memoryStore)
		c.cfg.MaxBytes, c.cfg.Spill = limit, spill.To(store)
		wantCounts(t, single(t, inputOf(batchOf("k", c.column)), c.cfg), groups, 2)
		if store.created == 0 {
			t.Errorf("keys of type %s did not spill", c.column.DataType())
		}
	}
}

func TestValueThatExpandsPastTheLimitIsRefused(t *testing.T) {
	const many = 1 << 16
	list := wholeViews(int32sBy(many, func(row int) int { return row }), 1)
	for name, column := range map[string]arrow.Array{
		"overlapping views": wholeViews(wholeViews(int32sBy(many, func(row int) int { return row }), many), 1),
		"dictionary":        wholeViews(dictionaryOf(int32sBy(many, func(int) int { return 0 }), list), 1),
		"runs of lists":     wholeViews(oneRun(list, math.MaxInt32), 1),
		"runs of numbers":   wholeViews(oneRun(int32sBy(1, func(int) int { return 7 }), math.MaxInt32), 1),
		"nulls":             wholeViews(wholeViews(array.NewNull(math.MaxInt32), 1), 1),
	} {
		t.Run(name, func(t *testing.T) {
			in := inputOf(batchOf("k", column))
			threaded := configFor(countByKey)
			threaded.Threads = 2
			first := kernels.Config{Aggs: []kernels.Agg{kernels.First("k").As("k")}}
			state, merging := batchOf("k_first", column), first
			merging.Step = kernels.Final
			interner, err := groupkeys.New(in.schema, groupkeys.Config{Keys: []string{"k"}})
			must(t, err)
			_, err = interner.Intern(nil, in.batches[0])
			must(t, interner.Close())
			for _, err := range []error{
				err, parallel(t, in, threaded).err,
				open(t, in.schema, counting("k")).Add(t.Context(), in.batches[0]),
				open(t, in.schema, first).Add(t.Context(), in.batches[0]),
				open(t, state.Schema(), merging).Add(t.Context(), state),
			} {
				wantError(t, err, kernels.ErrLimit, `column "k`, "2147483647 bytes")
			}
			// Counting copies nothing.
			wantCounts(t, single(t, in, kernels.Config{Aggs: []kernels.Agg{kernels.Count("k")}}), 1, 1)
		})
	}
}

func TestKeyColumnsAndAggregatesStopAtTheirLimits(t *testing.T) {
	const mostKeys, mostAggs = 1024, 4096
	var names []string
	var aggs []kernels.Agg
	for i := range mostAggs + 1 {
		names, aggs = append(names, fmt.Sprint("k", i)), append(aggs, kernels.CountAll().As(fmt.Sprint("n", i)))
	}
	names = names[:mostKeys+1]
	in := inputOf(batchOf(strings.Join(names, " "), slices.Repeat([]arrow.Array{int32sBy(6, func(row int) int { return row % 2 })}, len(names))...))
	wantCounts(t, single(t, in, kernels.Config{Keys: names[:mostKeys], Aggs: aggs[:mostAggs]}), 2, 3)
	wantRefusal(t, in.schema, kernels.Config{Keys: names, Aggs: aggs[:1]}, kernels.ErrLimit, "1025 keys", "1024")
	wantRefusal(t, in.schema, kernels.Config{Keys: names[:1], Aggs: aggs}, kernels.ErrLimit, "4097 aggregates", "4096")
}
