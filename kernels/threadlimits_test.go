package kernels_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/tuning"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/spill"
)

// manySums is a query with a sum of each of so many columns, over 70 groups.
func manySums(columns, batches int) (input, kernels.Config) {
	const rows = 700
	cfg := kernels.WithKnobs(kernels.Config{Keys: []string{"k"}}, tuning.Knobs{})
	names, arrays := "k", []arrow.Array{intColumn(rows, func(row int) int64 { return int64(row % 70) })}
	for i := range columns {
		name := fmt.Sprint("v", i)
		names, arrays = names+" "+name, append(arrays, intColumn(rows, func(row int) int64 { return int64(row * i) }))
		cfg.Aggs = append(cfg.Aggs, kernels.Sum(name))
	}
	return inputOf(slices.Repeat([]arrow.RecordBatch{batchOf(names, arrays...)}, batches)...), cfg
}

// wantSameOnThreads runs a query on one thread and on more, with and without a place to spill.
func wantSameOnThreads(t *testing.T, in input, cfg kernels.Config, threads ...int) {
	t.Helper()
	alone := single(t, in, cfg)
	must(t, alone.err)
	for _, cfg.Spill = range []kernels.Spill{{}, spill.To(new(memoryStore))} {
		for _, cfg.Threads = range threads {
			out := parallel(t, in, cfg)
			if out.err != nil {
				t.Fatalf("%s on %d threads: %v, after %+v", cfg.Aggs[0].Name(), cfg.Threads, out.err, out.lastStats())
			}
			if fingerprintOf(t, out.input) != fingerprintOf(t, alone.input) || out.lastStats().PeakBytes > cfg.MaxBytes {
				t.Errorf("%d threads under %d give another answer, or pass the limit: %+v", cfg.Threads, cfg.MaxBytes, out.lastStats())
			}
		}
	}
}

// fingerprintOf does not depend on the order of rows.
func fingerprintOf(t *testing.T, out input) (sum uint64) {
	var names []string
	for _, field := range out.schema.Fields() {
		names = append(names, field.Name)
	}
	hasher, err := kernels.NewPartitioner(out.schema, names)
	must(t, err)
	for _, batch := range out.batches {
		hashes, err := hasher.Hash(nil, batch)
		must(t, err)
		for _, hash := range hashes {
			sum += hash
		}
	}
	return sum
}

func TestWideQueriesRunOnAsManyThreadsAsFit(t *testing.T) {
	in, cfg := manySums(80, 12)
	for _, cfg.MaxBytes = range []int64{4 << 20, 16 << 20, 40 << 20, 100 << 20, 1 << 30} {
		wantSameOnThreads(t, in, cfg, 2, 128)
	}
	running := 0
	source := &scriptedReader{schema: in.schema, batches: in.batches}
	watchGoroutines(source, 7, &running)
	cfg.Threads = 8
	must(t, collect(t, source, cfg).err)
	if running < 7 {
		t.Errorf("at most %d goroutines ran under %d", running, cfg.MaxBytes)
	}
}

func TestMemoryOfAWideQueryGrowsNoFasterThanThreads(t *testing.T) {
	in, cfg := manySums(500, 16)
	peak := func(threads int) int64 {
		cfg.Threads = threads
		out := parallel(t, in, cfg)
		must(t, out.err)
		return out.lastStats().PeakBytes
	}
	// Each thread has a table, and the partitions are few however many threads there are.
	if one, many := peak(1), peak(16); many > 16*one+300<<20 {
		t.Errorf("the peak is %d on one thread, and %d on 16", one, many)
	}
}

func TestWorkersGiveTheirMemoryUpToTheGroups(t *testing.T) {
	const groups = 24_000
	keys := textColumn(groups, func(row int) string { return paddedNumber(row, 800) })
	in := inputOf(slices.Repeat(cut(batchOf("k v", keys, intColumn(groups, func(row int) int64 { return int64(row) })), 1000), 2)...)
	for _, aggs := range [][]kernels.Agg{{kernels.Sum("v")}, {kernels.MaxN("v", 1)}, {kernels.Median("v")}} {
		cfg := kernels.Config{Keys: []string{"k"}, Aggs: aggs}
		peak := single(t, in, cfg).lastStats().PeakBytes
		cfg.MaxBytes = peak + peak/8
		wantSameOnThreads(t, in, cfg, 3)
	}
}

func TestAKeyMayBeLargerThanAThreadsShare(t *testing.T) {
	long := strings.Repeat("k", 9<<20)
	keys := textColumn(50, func(row int) string {
		if row == 30 {
			return long
		}
		return fmt.Sprint(row)
	})
	cfg := kernels.WithKnobs(configFor(countByKey), tuning.Knobs{})
	cfg.MaxBytes = 24 << 20
	wantSameOnThreads(t, inputOf(cut(batchOf("k", keys), 10)...), cfg, 3)
}
