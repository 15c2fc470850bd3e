package kernels_test

import (
	"runtime"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/oracle"
	"github.com/blockagg/blockagg/internal/tuning"
	"github.com/blockagg/blockagg/kernels"
)

func bytesOfBuffers(data arrow.ArrayData) (total int64) {
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			total += int64(buffer.Len())
		}
	}
	for _, child := range data.Children() {
		total += bytesOfBuffers(child)
	}
	return total
}

func TestKeptValuesGoOutWithoutACopy(t *testing.T) {
	const rows = 100_000
	in := scattered(rows, 1, 8)
	best := func(name string) oracle.Agg {
		return oracle.Agg{Name: "best", Func: "max_n", Columns: []string{name}, N: rows}
	}
	for _, function := range []oracle.Agg{call("list", "x"), call("list", "v"), best("x"), best("v")} {
		agg := open(t, in.Schema(), kernels.WithKnobs(configFor(groupBy("k", function)), tuning.Knobs{}))
		add(t, agg, in)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		out := drain(t, agg)
		runtime.ReadMemStats(&after)
		must(t, out.err)
		output := bytesOfBuffers(out.batches[0].Column(1).Data())
		if allocated := int64(after.TotalAlloc - before.TotalAlloc); allocated > output*3/2 {
			t.Errorf("%s of %s: %d bytes were allocated for %d of output", function.Func, function.Columns[0], allocated, output)
		}
	}
}

func TestScratchOfKeptValuesIsCounted(t *testing.T) {
	held := func(in arrow.RecordBatch, function oracle.Agg) int64 {
		agg := open(t, in.Schema(), kernels.WithKnobs(configFor(groupBy("k", function)), tuning.Knobs{}))
		add(t, agg, in)
		return agg.Stats().Bytes
	}
	many := scattered(40_000, 1, 8)
	none := batchOf("k v x d", parse(t, int64s, `[]`), parse(t, texts, `[]`), parse(t, int64s, `[]`), parse(t, wideSums, `[]`))
	for _, c := range []struct {
		scratch       string
		in            arrow.RecordBatch
		with, without oracle.Agg
		bytes         int64
	}{
		{"candidates", many, call("median", "x"), call("list", "x"), 256 << 10},
		{"packed text", none, call("count_distinct", "v"), call("count_distinct", "x"), 56 << 10},
		{"list of strings", none, call("last", "v"), call("count", "v"), 24 << 10},
		{"digits", none, call("max_n", "d"), call("max", "d"), 40 << 10},
	} {
		if got := held(c.in, c.with) - held(c.in, c.without); got < c.bytes {
			t.Errorf("%s: %d bytes are counted, want at least %d", c.scratch, got, c.bytes)
		}
	}
}

func TestCountDistinctReservesInProportionToALongString(t *testing.T) {
	const length = 100_000
	in := batchOf("v", textColumn(1, func(int) string { return paddedNumber(1, length) }))
	cfg := kernels.WithKnobs(configFor(groupBy("", call("count_distinct", "v"))), tuning.Knobs{})
	cfg.BatchRows = 100
	cfg.MaxBytes = open(t, in.Schema(), cfg).Stats().Bytes + 2*length
	agg := open(t, in.Schema(), cfg)
	add(t, agg, in)
	wantText(t, drain(t, agg), "[1]")
}
