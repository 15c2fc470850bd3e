package kernels_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/blockagg/blockagg/blockstore"
	"github.com/blockagg/blockagg/internal/testkit/arrowgen"
	"github.com/blockagg/blockagg/internal/testkit/oracle"
	"github.com/blockagg/blockagg/internal/tuning"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/spill"
)

// memoryStore keeps spill files in memory, and asks before each operation whether it should fail.
type memoryStore struct {
	mu            sync.Mutex
	open, created int
	before        func(operation string, file *memoryFile) error
}

type memoryFile struct {
	store *memoryStore
	data  []byte
}

func (s *memoryStore) do(operation string, file *memoryFile, work func()) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.before != nil {
		if err := s.before(operation, file); err != nil {
			return err
		}
	}
	work()
	return nil
}

func (s *memoryStore) Create() (spill.File, error) {
	return &memoryFile{store: s}, s.do("create", nil, func() { s.open, s.created = s.open+1, s.created+1 })
}

func (f *memoryFile) WriteAt(p []byte, offset int64) (n int, err error) {
	err = f.store.do("write", f, func() {
		f.data = append(f.data, make([]byte, max(int(offset)+len(p)-len(f.data), 0))...)
		n = copy(f.data[offset:], p)
	})
	return n, err
}

func (f *memoryFile) ReadAt(p []byte, offset int64) (n int, err error) {
	if err = f.store.do("read", f, func() { n = copy(p, f.data[min(int(offset), len(f.data)):]) }); err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

func (f *memoryFile) Close() error {
	f.store.mu.Lock()
	f.store.open--
	f.store.mu.Unlock()
	return f.store.do("close", f, func() {})
}

// spilling makes each table of cfg spill when it holds so many groups.
func spilling(cfg kernels.Config, store spill.Store, groups int) kernels.Config {
	knobs := tiny
	knobs.SpillGroups = groups
	cfg.MaxBytes, cfg.Spill = 1<<30, spill.To(store)
	return kernels.WithKnobs(cfg, knobs)
}

func TestSpillingAgreesWithOracle(t *testing.T) {
	spills := 0
	arrowgen.Check(t, 40, func(t *rapid.T) {
		var d draft
		d.drawKeys(t, 0, 1)
		d.drawAggs(t, 0, 2, 5, 9)
		d.addKey(int64s)
		table := arrowgen.Tables(d.columns...).Draw(t, "table")
		table.Pattern, table.Groups, table.BatchRows = arrowgen.Uniform, rapid.SampledFrom([]int{20, 100}).Draw(t, "groups"), []int{100, 3, 150}
		store, groups := new(memoryStore), rapid.SampledFrom([]int{2, 15, 15}).Draw(t, "groups in memory")
		r := arrowgen.OneOf(allPlans...).Draw(t, "plan")
		plan := r.plan
		r.threads, r.checked = 2, true
		r.plan = func(t tester, in input, cfg kernels.Config) outcome { return plan(t, in, spilling(cfg, store, groups)) }
		t.Logf("query: %+v", d.query)
		verify(t, generate(table), d.query, r)
		spills += min(store.created, 1)
	})
	if spills < 20 && !testing.Short() {
		t.Errorf("only %d cases spilled", spills)
	}
}

func TestARealLimitIsKeptBySpilling(t *testing.T) {
	for _, c := range []struct {
		shape         keyShape
		rows, threads int
		limit         int64
	}{{sparseInts, 60_000, 1, 512 << 10}, {longStrings, 30_000, 1, 768 << 10}, {longStrings, 250_000, 2, 16 << 20}} {
		in, cfg := c.shape.distinct(c.rows/5000, 5000), configFor(countByKey)
		cfg.MaxBytes, cfg.Threads, cfg.Spill = c.limit, c.threads, spill.To(spill.Dir(t.TempDir()))
		out := runParallel(t, in, cfg, kernels.Single)
		cfg.MaxBytes, cfg.Keys = 0, []string{"count(*)"}
		cfg.Aggs = []kernels.Agg{kernels.CountAll().As("keys")}
		stats := out.lastStats()
		if got := single(t, out.input, cfg).text(); got != fmt.Sprintf("[1 %d]", c.rows) || stats.Groups != int64(c.rows) {
			t.Errorf("%s: counts and their keys are %s, in %d groups", c.shape.name, got, stats.Groups)
		}
		if stats.Spills == 0 || stats.SpilledBytes == 0 || stats.PeakBytes > c.limit || stats.Bytes != 0 {
			t.Errorf("%s under %d: %+v", c.shape.name, c.limit, stats)
		}
	}
}

func TestRowsThatSkipTheIndexKeepTheirOrder(t *testing.T) {
	for _, shape := range []keyShape{sparseInts, longStrings} {
		in := shape.distinct(12, 40)
		in.batches = slices.Concat(in.batches, in.batches, in.batches)
		for i, batch := range in.batches {
			in.batches[i] = batchOf("k v", batch.Column(0), withNulls(intColumn(40, func(row int) int64 { return int64(i*row + i) }), i))
		}
		in, q := inputOf(in.batches...), groupBy("k", everyCall("v", int64s)...)
		out := single(t, in, spilling(configFor(q), new(memoryStore), 100))
		must(t, out.differsFrom(solve(t, in, q)))
		// An indexed table is filled to its 100 groups, but ungrouped rows go a whole batch at a time.
		if spills := out.lastStats().Spills; spills <= 36*40/100+1 {
			t.Errorf("%s: %d spills", shape.name, spills)
		}
	}
}

func TestAThousandSpillsUseOneFile(t *testing.T) {
	store, in := new(memoryStore), sparseInts.table(arrowgen.Uniform, 200, 5, 900)
	out := single(t, generate(in), spilling(configFor(sumByKey), store, 4))
	must(t, out.differsFrom(solve(t, generate(in), sumByKey)))
	if stats := out.lastStats(); stats.Spills < 1000 || store.created != 1 || store.open != 0 {
		t.Errorf("%d spills made %d files and left %d", stats.Spills, store.created, store.open)
	}
}

func TestSpillingKeepsChangingKeys(t *testing.T) {
	in := inputOf(logLines(0, 50, "b", "a"), logLines(0, 100, "a"), logLines(0, 100, "a"))
	cfg := kernels.Config{Keys: []string{"time"}, IsKey: isLabel, Aggs: []kernels.Agg{kernels.CountAll()}}
	out := single(t, in, spilling(cfg, new(memoryStore), 10))
	must(t, out.differsFrom(solve(t, in, groupBy("time label.a label.b", countAll))))
	if out.lastStats().Spills == 0 {
		t.Error("nothing was spilled")
	}
}

func TestWhatSpillingCannotHelpIsAClearError(t *testing.T) {
	const limit = 1 << 20
	oneGroup := slices.Repeat([]arrow.RecordBatch{runsFrom(0, 8192, 1<<30)}, 40)
	for name, c := range map[string]struct {
		in    input
		query oracle.Query
	}{
		"a key":   {inputOf(batchOf("k", textColumn(2, func(row int) string { return strings.Repeat("k", row*limit) }))), countByKey},
		"a group": {inputOf(oneGroup...), groupBy("k", call("list", "v"))},
	} {
		cfg := configFor(c.query)
		cfg.MaxBytes, cfg.Spill = limit, spill.To(new(memoryStore))
		t.Run(name, func(t *testing.T) {
			wantError(t, attempt(t.Context(), t, c.in, cfg).err, kernels.ErrLimit, "one group does not fit")
		})
	}
	_, err := kernels.New(oneGroup[0].Schema(), kernels.Config{Keys: []string{"k"}, MaxBytes: 1000})
	wantError(t, err, kernels.ErrLimit, "1000 bytes")
}

func TestAGroupTooLargeForOneThreadsShareGetsAllTheMemory(t *testing.T) {
	const batches = 160 // 10 MiB of values
	cfg := configFor(groupBy("k", call("list", "v")))
	cfg.MaxBytes, cfg.Threads, cfg.Spill = 16<<20, 2, spill.To(new(memoryStore))
	out := runParallel(t, inputOf(slices.Repeat([]arrow.RecordBatch{runsFrom(0, 8192, 1<<30)}, batches)...), cfg, kernels.Single)
	must(t, out.err)
	if got := out.batches[0].Column(1).Data().Children()[0].Len(); rowsIn(out.batches) != 1 || got != batches*8192 {
		t.Errorf("%d groups, the first with %d values", rowsIn(out.batches), got)
	}
}

func TestAggregatorsShareABudget(t *testing.T) {
	budget, in := blockstore.NewBudget(2<<20), sparseInts.distinct(1, 100_000)
	cfg := kernels.WithKnobs(configFor(countByKey), tuning.Knobs{BlockBytes: 8192})
	cfg.Budget = budget
	first, second := open(t, in.schema, cfg), open(t, in.schema, cfg)
	taken := func(agg *kernels.Aggregator) int {
		limit, ok := errors.AsType[*kernels.LimitError](agg.Add(t.Context(), in.batches[0]))
		if !ok {
			t.Fatal("the budget was not reached")
		}
		return limit.Taken
	}
	alone, crowded := taken(first), taken(second)
	must(t, first.Close())
	if after := taken(second); crowded > alone/10 || after < alone || budget.Peak() > 2<<20 {
		t.Errorf("rows taken: %d alone, %d beside a full one, %d after it closed; peak %d", alone, crowded, after, budget.Peak())
	}
	if must(t, second.Close()); budget.Used() != 0 {
		t.Errorf("%d bytes are still in use", budget.Used())
	}
}

func TestLoneCountDistinctKeepsToALimit(t *testing.T) {
	for _, c := range []struct {
		rows, threads int
		limit         int64
	}{{30_000, 1, 768 << 10}, {250_000, 2, 16 << 20}} {
		in := longStrings.distinct(c.rows/5000, 5000)
		cfg := kernels.Config{Aggs: []kernels.Agg{kernels.CountDistinct("k")}, MaxBytes: c.limit, MaxGroups: 1, Threads: c.threads}
		wantError(t, parallel(t, in, cfg).err, kernels.ErrLimit, "memory")

		cfg.Spill = spill.To(spill.Dir(t.TempDir()))
		out := parallel(t, in, cfg)
		wantText(t, out, fmt.Sprintf("[%d]", c.rows))
		if stats := out.lastStats(); stats.Spills == 0 || stats.PeakBytes > c.limit || stats.Bytes != 0 || stats.RowsIn != int64(c.rows) {
			t.Errorf("under %d: %+v", c.limit, stats)
		}
	}
}

func TestADictionaryOfADictionaryIsRefusedWhenItMustSpill(t *testing.T) {
	inner := dictionaryOf(columnOf[int32](int32s, 2, 0, 1), columnOf[int64](int64s, 10, 20, 30))
	in := inputOf(batchOf("k", dictionaryOf(columnOf[int32](int32s, 0, 1, 2, 0), inner)))
	cfg := spilling(configFor(countByKey), new(memoryStore), 2)
	cfg.Threads = 1
	out := attempt(t.Context(), t, in, cfg)
	wantError(t, out.err, kernels.ErrUnsupported, `"k" cannot be spilled: it has a dictionary of a dictionary`)
}
