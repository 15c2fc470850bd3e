package kernels_test

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"pgregory.net/rapid"

	"github.com/blockagg/blockagg/blockstore"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/testkit/arrowgen"
	"github.com/blockagg/blockagg/internal/testkit/oracle"
	"github.com/blockagg/blockagg/internal/tuning"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/spill"
)

// These tests are of rows and groups that travel as records: to shared tables, to piles and to the disk.

var (
	piled  = tuning.Knobs{SampleRows: 64, LocalBytes: 2 << 10, AlwaysPile: true}
	shared = tuning.Knobs{SampleRows: 64, LocalBytes: 16 << 10}

	movableFunctions = []string{
		"sum", "mean", "min", "max", "count", "count_all", "fsum", "bool_and", "bool_or", "bit_and", "bit_or", "bit_xor", "var_samp", "corr",
	}
)

// unwatched asks for statistics only at the end, since a caller who asks between batches has its rows grouped at once.
func unwatched(t tester, in input, cfg kernels.Config) outcome {
	agg := open(t, in.schema, cfg)
	add(t, agg, in.batches...)
	out := drain(t, agg)
	out.stats = append(out.stats, agg.Stats())
	return out
}

func unwatchedStaged(t tester, in input, cfg kernels.Config) outcome {
	cfg.Step = kernels.Partial
	state := unwatched(t, in, cfg)
	defer state.release()
	if state.err != nil {
		return outcome{err: state.err, stats: state.stats}
	}
	cfg.Step = kernels.Final
	return unwatched(t, state.input, cfg)
}

func TestRecordsAgreeWithOracle(t *testing.T) {
	routes := []route{
		{name: "one hand", plan: unwatched, knobs: piled},
		{name: "one hand, staged", plan: unwatchedStaged, knobs: piled},
		{name: "piles", plan: parallel, threads: 3, knobs: piled},
		{name: "commons", plan: parallel, threads: 2, knobs: shared},
		{name: "commons of uneven threads", plan: parallel, threads: 3, knobs: shared},
		traded, tradedByFour,
	}
	arrowgen.Check(t, 110, func(t *rapid.T) {
		var d draft
		d.drawKeys(t, 1, 1, 2, 3)
		d.drawAggs(t, 4, 12, 20)
		d.query.Aggs = slices.DeleteFunc(d.query.Aggs, func(agg oracle.Agg) bool {
			ofText := func(c arrowgen.Column) bool { return slices.Contains(agg.Columns, c.Name) && !hasFixedWidth(c.Type) }
			return !slices.Contains(movableFunctions, agg.Func) || agg.Func != "count" && slices.ContainsFunc(d.columns, ofText)
		})
		d.query.Where = d.drawFilter(t)
		table := arrowgen.Tables(d.columns...).Draw(t, "table")
		table.Groups, table.BatchRows = arrowgen.OneOf(60, 700).Draw(t, "groups"), []int{100, 1100, 3, 500, 500}
		r := arrowgen.OneOf(routes...).Draw(t, "route")
		r.checked = rapid.Bool().Draw(t, "checked")
		t.Logf("query: %+v", d.query)
		in := generate(table)
		want := solve(t, in, d.query)
		for _, out := range verifyAgainst(t, want, in, d.query, r) {
			if got := out.lastStats().Groups; out.err == nil && got != int64(want.Groups()) {
				t.Fatalf("Stats has %d groups, want %d", got, want.Groups())
			}
		}
	})
}

func TestEachInputTypeMergesAsRecords(t *testing.T) {
	for _, dataType := range inputTypes() {
		table := arrowgen.Table{Pattern: arrowgen.Uniform, Groups: 80, BatchRows: slices.Repeat([]int{60}, 8), Columns: []arrowgen.Column{
			arrowgen.Key("k", int64s), {Name: "v", Type: dataType, Spread: arrowgen.Sparse, Nulls: arrowgen.SomeNulls},
		}}
		aggs := slices.DeleteFunc(everyCall("v", dataType), func(agg oracle.Agg) bool {
			return !slices.Contains(movableFunctions, agg.Func) || agg.Func != "count" && !hasFixedWidth(dataType)
		})
		verify(t, generate(table), groupBy("k", aggs...), route{plan: unwatchedStaged, knobs: piled}, route{plan: parallel, threads: 2, knobs: piled})
	}
}

func hasFixedWidth(typ arrow.DataType) bool {
	return !column.LayoutOf(typ).Kind.IsBytes()
}

// Each batch needs wider fields than the one before, and the last ones have nulls.
func TestRecordsWidenWithTheirValues(t *testing.T) {
	var batches []arrow.RecordBatch
	for i, edge := range []int64{0, 0, math.MaxInt8, math.MaxInt16, math.MaxInt32, math.MaxInt64 - 1, 0} {
		values := intColumn(400, func(row int) int64 {
			return []int64{edge, -edge, min(edge, 1) * (edge + 1), min(edge, 1) * (-edge - 1)}[row%4]
		})
		if i >= 5 {
			values = withNulls(values, i)
		}
		batches = append(batches, batchOf("k v", intColumn(400, func(row int) int64 { return edge - int64(row) }), values))
	}
	q := groupBy("k", call("min", "v"), call("max", "v"), call("count", "v"), call("mean", "v"))
	verify(t, inputOf(batches...), q, route{plan: unwatched, knobs: piled}, route{plan: parallel, threads: 2, knobs: shared})
}

func TestKeysLongerThanABufferAreRecords(t *testing.T) {
	var keys []string
	for i := range 900 {
		keys = append(keys, fmt.Sprintf("%q", paddedNumber(i%300, []int{3, 20, 700, 9000, 70_000}[i%300%41%5])))
	}
	in := inputOf(cut(batchOf("k", parse(t, texts, "["+strings.Join(keys, ",")+"]")), 50)...)
	for _, limit := range []int64{0, 4 << 20} {
		for _, r := range []route{{plan: unwatched, knobs: piled}, {plan: parallel, threads: 2, knobs: shared}} {
			plan := r.plan
			r.plan = func(t tester, in input, cfg kernels.Config) outcome {
				cfg.MaxBytes, cfg.Spill = limit, spill.To(new(memoryStore))
				return plan(t, in, cfg)
			}
			verify(t, in, countByKey, r)
		}
	}
}

func TestPilesFollowGroupsAndNotRows(t *testing.T) {
	once, cfg := sparseInts.distinct(10, 1000), kernels.WithKnobs(configFor(sumByKey), piled)
	peak := func(rounds int) int64 {
		return unwatched(t, inputOf(slices.Repeat(once.batches, rounds)...), cfg).lastStats().PeakBytes
	}
	if few, many := peak(10), peak(60); many > few+few/4 {
		t.Errorf("the peak is %d bytes for 10 rows a group, and %d for 60", few, many)
	}
}

// With no switch for tests: distinct keys go to piles, which take less than a table and free it as they drain.
func TestDistinctKeysWaitInPiles(t *testing.T) {
	const rows = 600_000
	in, cfg := sparseInts.distinct(rows/10_000, 10_000), configFor(sumByKey)
	agg := open(t, in.schema, cfg)
	add(t, agg, in.batches...)
	full := agg.Stats()
	if table := single(t, in, cfg).lastStats(); full.Groups != rows || full.Bytes > table.PeakBytes*2/3 {
		t.Errorf("piles have %+v, and a table %+v", full, table)
	}
	for out := 0; out < rows*9/10; {
		batch, err := agg.Next(t.Context())
		must(t, err)
		out += int(batch.NumRows())
	}
	if late := agg.Stats(); late.Groups != rows || late.Bytes > full.Bytes/2 {
		t.Errorf("with a tenth left there is %+v, and before output %+v", late, full)
	}
}

func TestGroupsAreExactWheneverTheyAreAskedFor(t *testing.T) {
	in := longStrings.distinct(12, 200)
	in.batches = slices.Concat(in.batches, in.batches)
	want := solve(t, in, sumByKey)
	for _, limit := range []int64{0, 64 << 20} {
		for first := 3; first <= len(in.batches); first += 7 {
			cfg := kernels.WithKnobs(configFor(sumByKey), piled)
			cfg.MaxBytes, cfg.Spill = limit, spill.To(new(memoryStore))
			agg := open(t, in.schema, cfg)
			for i, batch := range in.batches {
				if add(t, agg, batch); i+1 < first {
					continue
				}
				if got, groups := agg.Stats().Groups, int64(min(i+1, 12)*200); got != groups {
					t.Fatalf("limit %d, asking from batch %d: %d groups after batch %d, want %d", limit, first, got, i+1, groups)
				}
			}
			must(t, drain(t, agg).differsFrom(want))
		}
	}
}

func TestGroupsAreCompleteOnceOutputHasBegun(t *testing.T) {
	in := sparseInts.distinct(30, 1000)
	for _, threads := range []int{1, 2} {
		cfg := kernels.WithKnobs(configFor(sumByKey), piled)
		cfg.Threads = threads
		out, err := kernels.Aggregate(t.Context(), in.reader(t), cfg)
		must(t, err)
		rows := int64(0)
		for out.Next() {
			if rows += out.RecordBatch().NumRows(); out.Stats().Groups != 30_000 {
				t.Fatalf("%d threads, after %d rows: %+v", threads, rows, out.Stats())
			}
		}
		if must(t, out.Err()); rows != 30_000 {
			t.Errorf("%d threads gave %d rows", threads, rows)
		}
	}
}

func TestPilesKeepToALimit(t *testing.T) {
	const limit, groups = 6 << 20, 100_000
	for _, shape := range []keyShape{sparseInts, longStrings} {
		once := shape.distinct(groups/5000, 5000)
		in := inputOf(slices.Repeat(once.batches, 3)...)
		for _, threads := range []int{1, 2} {
			for _, budget := range []*blockstore.Budget{nil, blockstore.NewBudget(limit)} {
				store, cfg := new(memoryStore), configFor(allByKey)
				cfg.MaxBytes, cfg.Budget, cfg.Threads, cfg.Spill = limit, budget, threads, spill.To(store)
				out := runParallel(t, in, cfg, kernels.Single)
				must(t, out.err)
				if stats := out.lastStats(); stats.Spills == 0 || stats.PeakBytes > limit || stats.Bytes != 0 || store.files() != 0 {
					t.Errorf("%s on %d: %+v, with %d files open", shape.name, threads, stats, store.files())
				}
				if got := single(t, out.input, configFor(groupBy(countAll.Name, oracle.Agg{Func: "count_all", Name: "keys"}))).text(); got != fmt.Sprintf("[3 %d]", groups) {
					t.Errorf("%s on %d: counts and their keys are %s", shape.name, threads, got)
				}
			}
		}
	}
}

func TestPilesCanBeEvictedBetweenAnyTwoCalls(t *testing.T) {
	in := generate(longStrings.table(arrowgen.Uniform, 3000, 20, 300))
	budget := blockstore.NewBudget(16 << 20)
	cfg := kernels.WithKnobs(sharing(budget, new(memoryStore)), piled)
	cfg.BatchRows = 200
	agg := open(t, in.schema, cfg)
	crowdOut := func() {
		arena := blockstore.NewArena(blockstore.Config{Budget: budget})
		for err := error(nil); err == nil; {
			_, err = arena.Add(make([]byte, 64<<10))
		}
		must(t, arena.Close())
	}
	for i, batch := range in.batches {
		if add(t, agg, batch); i > 2 {
			crowdOut()
		}
	}
	out := outcome{input: input{schema: agg.Schema()}}
	for batch, err := agg.Next(t.Context()); !errors.Is(err, io.EOF); batch, err = agg.Next(t.Context()) {
		must(t, err)
		out.batches = append(out.batches, batch)
		crowdOut()
	}
	must(t, out.differsFrom(solve(t, in, sumByKey)))
	if stats := agg.Stats(); stats.Spills == 0 || budget.Used() != 0 {
		t.Errorf("%d bytes are left after %+v", budget.Used(), stats)
	}
}

func TestAFailingDiskEndsPilesWithItsError(t *testing.T) {
	in, failure := sparseInts.distinct(40, 5000), errors.New("the disk is gone")
	for _, operation := range []string{"create", "write", "read", "damage"} {
		for _, threads := range []int{1, 2} {
			store := &memoryStore{before: func(now string, file *memoryFile) error {
				if now == "read" && operation == "damage" {
					clear(file.data)
				}
				if now == operation {
					return failure
				}
				return nil
			}}
			cfg := configFor(sumByKey)
			cfg.MaxBytes, cfg.Threads, cfg.Spill = 4<<20, threads, spill.To(store)
			want := failure
			if operation == "damage" {
				want = spill.ErrDamaged
			}
			if out := runParallel(t, in, cfg, kernels.Single); !errors.Is(out.err, want) || out.lastStats().Bytes != 0 || store.files() != 0 {
				t.Errorf("%s on %d: got %v and %+v, with %d files open", operation, threads, out.err, out.lastStats(), store.files())
			}
		}
	}
}

func TestLongKeysLeaveRoomInASharedBudget(t *testing.T) {
	const limit = 32 << 20
	keys := textColumn(5120, func(row int) string { return paddedNumber(row, 8+row/5000*250_000) })
	in, budget := inputOf(cut(batchOf("k", keys), 20)...), blockstore.NewBudget(limit)
	cfg := kernels.WithKnobs(configFor(countByKey), tuning.Knobs{})
	cfg.Budget, cfg.Spill, cfg.Threads, cfg.BatchRows = budget, spill.To(new(memoryStore)), 2, 1
	out, err := kernels.Aggregate(t.Context(), in.reader(t), cfg)
	must(t, err)
	defer out.Release()
	rows := 0
	for ; rows < 5010 && out.Next(); rows++ {
	}
	other := open(t, in.schema, kernels.Config{Keys: cfg.Keys, Budget: budget})
	add(t, other, batchOf("k", textColumn(1, func(int) string { return paddedNumber(0, limit/4) })))
	must(t, other.Close())
	for ; out.Next(); rows++ {
	}
	if must(t, out.Err()); rows != keys.Len() {
		t.Errorf("there are %d groups", rows)
	}
}

func TestAKeyLargerThanAllThreadsSharesFits(t *testing.T) {
	keys := textColumn(20_000, func(row int) string { return paddedNumber(row%10_000, 8+(1-min(row%10_000, 1))*(9<<20)) })
	cfg := kernels.WithKnobs(configFor(countByKey), tuning.Knobs{})
	cfg.Budget, cfg.Spill, cfg.Threads = blockstore.NewBudget(16<<20), spill.To(new(memoryStore)), 2
	out := runParallel(t, inputOf(cut(batchOf("k", keys), 1000)...), cfg, kernels.Single)
	if must(t, out.err); rowsIn(out.batches) != 10_000 {
		t.Errorf("there are %d groups", rowsIn(out.batches))
	}
}
