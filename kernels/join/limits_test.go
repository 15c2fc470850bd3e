package join_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/blockstore"
	"github.com/blockagg/blockagg/internal/testkit/arrowgen"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/join"
	"github.com/blockagg/blockagg/kernels/spill"
)

func trips(pattern arrowgen.Pattern, drivers, batches, batchRows int) rows {
	return generate(arrowgen.Table{
		Seed: 1, BatchRows: slices.Repeat([]int{batchRows}, batches), Pattern: pattern, Groups: drivers,
		Columns: []arrowgen.Column{arrowgen.Key("k", int64s), arrowgen.Input("x", int64s), {Name: "note", Type: texts, Key: true, Spread: arrowgen.HighBits}},
	})
}

func drivers(n int) rows {
	return generate(arrowgen.Table{
		Seed: 2, BatchRows: []int{n / 2, n - n/2}, Pattern: arrowgen.Distinct,
		Columns: []arrowgen.Column{arrowgen.Key("id", int32s), {Name: "region", Type: texts, Values: 5, Spread: arrowgen.HighBits}},
	})
}

func TestAutoStopsWhenGroupingDoesNotPay(t *testing.T) {
	wide := sumBy("region")
	for i := range 8 {
		wide.Aggs = append(wide.Aggs, kernels.Corr("x", "k").As(fmt.Sprint("corr", i)))
	}
	narrow := kernels.Config{Keys: []string{"region"}, Aggs: []kernels.Agg{kernels.Max("x")}}
	for _, c := range []struct {
		name    string
		drivers int // for each batch's 4,000 rows
		cfg     kernels.Config
		stops   bool
	}{{"no reduction", 4000, narrow, true}, {"narrow state", 100, narrow, false}, {"wide state", 100, wide, true}, {"much reduction", 2, wide, false}} {
		fact := trips(arrowgen.Cyclic, c.drivers, 4, 4000)
		c.cfg.Threads = 1
		out := aggregate(t.Context(), fact, drivers(c.drivers), join.WithTrialBytes(join.Query{On: byID, Aggregation: c.cfg}, 1))
		must(t, out.err)
		grouped := fact.count()
		if c.stops {
			grouped = 4000
		}
		if s := out.stats; s.Stopped != c.stops || s.RowsPreaggregated != grouped || s.RowsIn != fact.count() ||
			s.JoinRowsIn != int64(c.drivers)+fact.count()-grouped || s.JoinRowsOut != s.JoinRowsIn || s.DimensionRows != int64(c.drivers) {
			t.Errorf("%s: the stats are %+v", c.name, s)
		}
	}
}

func TestOutputIsBoundedInBytes(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	for _, typ := range []arrow.DataType{texts, arrow.BinaryTypes.StringView, arrow.ListOf(texts)} {
		value := `"` + long + `"`
		if typ.ID() == arrow.LIST {
			value = "[" + value + "]"
		}
		one := parse(t, `[{"k":1,"x":`+value+`}]`, field("k", int64s), field("x", typ))
		many := parse(t, "["+strings.Repeat(`{"id":1},`, 19)+`{"id":1}]`, field("id", int64s))
		for _, out := range []outcome{
			joinRows(t.Context(), one, many, join.Config{On: byID}),
			joinRows(t.Context(), many, one, join.Config{On: []join.Key{{Fact: "id", Dimension: "k"}}}),
		} {
			if must(t, out.err); out.count() != 20 {
				t.Errorf("%s: %d rows", typ, out.count())
			}
			for _, batch := range out.batches {
				if size := batch.Column(0).Data().SizeInBytes() + batch.Column(1).Data().SizeInBytes() + batch.Column(2).Data().SizeInBytes(); size > join.OutputBytes {
					t.Errorf("%s: a batch of %d rows has %d bytes", typ, batch.NumRows(), size)
				}
			}
		}
	}
}

func TestADimensionPastTheLimit(t *testing.T) {
	const limit = 1 << 20
	fact, dimension, allocator, budget := trips(arrowgen.Uniform, 10, 1, 100), drivers(60_000), newAllocator(), blockstore.NewBudget(limit)
	for _, cfg := range []join.Config{{On: byID, MaxBytes: limit, Allocator: allocator}, {On: byID, Budget: budget}} {
		wantError(t, joinRows(t.Context(), fact, dimension, cfg).err, kernels.ErrLimit, "dimension side of the join")
	}
	cfg := sumBy("region")
	cfg.Budget, cfg.Allocator = budget, allocator
	wantError(t, aggregate(t.Context(), fact, dimension, join.Query{On: byID, Aggregation: cfg}).err, kernels.ErrLimit, "dimension side of the join")
	if wantFreed(t, allocator); budget.Used() != 0 || budget.Peak() > limit {
		t.Errorf("%d bytes are still counted, of a peak of %d", budget.Used(), budget.Peak())
	}
}

// fingerprint does not depend on the order of rows, and is far quicker than decoding them.
func fingerprint(t *testing.T, out rows) (sum uint64) {
	t.Helper()
	var names []string
	for _, f := range out.schema.Fields() {
		names = append(names, f.Name)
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

// The last step takes a thread for each 8 MiB of its share, so two need a larger limit and wider state.
func TestEveryPlanStaysInsideTheLimit(t *testing.T) {
	for _, c := range []struct{ threads, groups, maxima, limit int }{{1, 40_000, 0, 4 << 20}, {2, 60_000, 8, 36 << 20}} {
		// Each key comes back only after a table of its share of the limit has filled.
		fact := generate(arrowgen.Table{
			Seed: 1, BatchRows: slices.Repeat([]int{5000}, c.groups/4000), Pattern: arrowgen.Cyclic, Groups: c.groups,
			Columns: []arrowgen.Column{
				{Name: "k", Type: int64s, Key: true, Values: 100}, arrowgen.Input("x", int64s), {Name: "note", Type: texts, Key: true, Spread: arrowgen.HighBits},
			},
		})
		dimension, cfg := drivers(100), sumBy("region", "note")
		for i := range c.maxima {
			cfg.Aggs = append(cfg.Aggs, kernels.Max("note").As(fmt.Sprint("max", i)))
		}
		plain := aggregate(t.Context(), fact, dimension, join.Query{On: byID, Aggregation: cfg, Preagg: join.PreaggOff})
		must(t, plain.err)
		want := fingerprint(t, plain.rows)
		for name, plan := range plans {
			t.Run(fmt.Sprint(name, " on ", c.threads), func(t *testing.T) {
				allocator := newAllocator()
				q := join.Query{On: byID, Aggregation: cfg, Preagg: plan}
				q.Aggregation.MaxBytes, q.Aggregation.Threads, q.Aggregation.Allocator = int64(c.limit), c.threads, allocator
				wantError(t, aggregate(t.Context(), fact, dimension, q).err, kernels.ErrLimit, fmt.Sprint(c.limit, " bytes"))

				q.Aggregation.Spill = spill.To(spill.Dir(t.TempDir()))
				out := aggregate(t.Context(), fact, dimension, q)
				if must(t, out.err); fingerprint(t, out.rows) != want {
					t.Error("the limit changed the answer")
				}
				if s := out.stats; s.Spills == 0 || s.PeakBytes > int64(c.limit) || s.Bytes != 0 || s.JoinRowsIn <= int64(c.groups) || s.Stopped != (plan == join.PreaggAuto) {
					t.Errorf("the stats are %+v", s)
				}
				out.release()
				wantFreed(t, allocator)
			})
		}
	}
}

// Auto is the default, so it must not need much more memory than the plain plan.
func TestTightLimits(t *testing.T) {
	fact, dimension := trips(arrowgen.Uniform, 3000, 4, 3000), drivers(3000)
	want := aggregate(t.Context(), fact, dimension, join.Query{On: byID, Aggregation: sumBy("region")}).String()
	for _, threads := range []int{1, 8} {
		least := map[string]int64{}
		for limit := int64(128 << 20); limit > 1000; limit = limit * 2 / 3 {
			for name, plan := range plans {
				cfg := sumBy("region")
				cfg.MaxBytes, cfg.Threads = limit, threads
				out := aggregate(t.Context(), fact, dimension, join.Query{On: byID, Aggregation: cfg, Preagg: plan})
				if out.err != nil {
					wantError(t, out.err, kernels.ErrLimit, "limit")
				} else if least[name] = limit; out.String() != want {
					t.Errorf("%s in %d bytes: got %s", name, limit, out.rows)
				}
				if out.stats.PeakBytes > limit || out.stats.Bytes != 0 {
					t.Errorf("%s in %d bytes: the stats are %+v", name, limit, out.stats)
				}
			}
		}
		if least["auto"] == 0 || least["auto"] > 2*least["off"] {
			t.Errorf("the least limits on %d threads are %v", threads, least)
		}
	}
}

func TestAutoForeseesTheReduction(t *testing.T) {
	cfg := kernels.Config{Keys: []string{"region"}, Aggs: []kernels.Agg{kernels.Max("x")}, Threads: 1}
	for _, pattern := range []arrowgen.Pattern{arrowgen.Uniform, arrowgen.Cyclic} {
		for factRows, stops := range map[int64]bool{20_000: true, 100_000: true, 2_000_000: false} {
			query := join.WithTrialBytes(join.Query{On: byID, Aggregation: cfg, FactRows: factRows}, 1)
			out := aggregate(t.Context(), trips(pattern, 20_000, 2, 4000), drivers(20_000), query)
			if must(t, out.err); out.stats.Stopped != stops {
				t.Errorf("pattern %v, expecting %d rows: the stats are %+v", pattern, factRows, out.stats)
			}
		}
	}
}
