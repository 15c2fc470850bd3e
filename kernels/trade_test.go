package kernels_test

import (
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/testkit/arrowgen"
	"github.com/blockagg/blockagg/internal/tuning"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/spill"
)

// These tests are of inputs that end while every thread's table still has all its groups.

var (
	// Small output batches make even a few groups worth several common tables.
	traded       = route{name: "traded", plan: parallel, threads: 2, batchRows: 7, knobs: tuning.Knobs{AlwaysParallel: true}}
	tradedByFour = route{name: "traded among four", plan: parallel, threads: 4, batchRows: 7, knobs: traded.knobs}
)

func TestTradedTablesGiveEachGroupOnce(t *testing.T) {
	const groups = 3000
	cutEarly := traded
	cutEarly.batchRows, cutEarly.knobs.OutputBytes, cutEarly.checked = 500, 4<<10, true
	for _, shape := range keyShapes {
		table := shape.table(arrowgen.Uniform, groups, 20, 1000)
		table.Columns[0].Nulls = arrowgen.SomeNulls
		in := generate(table)
		for _, out := range verify(t, in, allByKey, traded, tradedByFour, cutEarly) {
			if got, want := out.lastStats().Groups, int64(rowsIn(out.batches)); got != want {
				t.Errorf("%s: Stats has %d groups, and the output %d", shape.name, got, want)
			}
			if slices.ContainsFunc(out.batches, func(batch arrow.RecordBatch) bool { return batch.NumRows() == 0 }) {
				t.Errorf("%s: an output batch is empty", shape.name)
			}
		}
	}
}

// Tables grow as they trade, for which only the smaller of these have room.
func TestTradedTablesKeepToALimit(t *testing.T) {
	const limit, rows = 12 << 20, 1024
	for groups := 20_000; groups <= 50_000; groups += 1500 {
		in, cfg := generate(sparseInts.table(arrowgen.Uniform, groups, 2*groups/rows, rows)), configFor(allByKey)
		want := single(t, in, cfg)
		cfg.MaxBytes, cfg.Spill, cfg.Threads = limit, spill.To(new(memoryStore)), 2
		got := parallel(t, in, kernels.WithKnobs(cfg, traded.knobs))
		must(t, got.err)
		if fingerprintOf(t, got.input) != fingerprintOf(t, want.input) {
			t.Errorf("%d keys give another answer on two threads", groups)
		}
		if stats := got.lastStats(); stats.Groups != want.lastStats().Groups || stats.PeakBytes > limit || stats.Bytes != 0 {
			t.Errorf("%d keys: %+v", groups, stats)
		}
	}
}

// The threads have no key in common, so a trade would grow their tables by half.
func TestATradeCausesNoSpill(t *testing.T) {
	in, cfg := longStrings.distinct(40, 500), configFor(allByKey)
	cfg.MaxBytes, cfg.Spill, cfg.Threads = 12<<20, spill.To(new(memoryStore)), 2
	var out outcome
	for range 8 { // threads that share the rows very unevenly spill in any case
		out = parallel(t, in, cfg)
		if must(t, out.err); out.lastStats().SpilledBytes == 0 {
			return
		}
	}
	t.Errorf("%+v", out.lastStats())
}
