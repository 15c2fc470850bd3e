package join_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/blockstore"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/join"
	"github.com/blockagg/blockagg/kernels/spill"
)

// serial has n rows: a key that is a function of the row's number, that number as key_row, and its text as key_text.
func serial(key string, n int, keyOf func(row int64) int64) rows {
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{field(key, int64s), field(key+"_row", int64s), field(key+"_text", texts)}, nil))
	all := rows{schema: b.Schema()}
	for row := range int64(n) {
		b.Field(0).(*array.Int64Builder).Append(keyOf(row))
		b.Field(1).(*array.Int64Builder).Append(row)
		if b.Field(2).(*array.StringBuilder).Append(fmt.Sprint("row ", row)); row%8192 == 8191 || row == int64(n)-1 {
			all.batches = append(all.batches, b.NewRecordBatch())
		}
	}
	return all
}

func itself(row int64) int64 { return row }

func starOf(kind join.Kind, cfg kernels.Config) join.Star {
	return join.Star{Dimensions: []join.Dimension{{Kind: kind, On: byID}}, Aggregation: cfg}
}

func aggregateStar(t *testing.T, s join.Star, fact rows, dimensions ...rows) outcome {
	return outcomeOf(withRows(s, dimensions...).Aggregate(t.Context(), &source{rows: fact}))
}

func TestEveryKindSpillsWithinItsLimit(t *testing.T) {
	const limit, n = 2 << 20, 300_000
	atMostTwice := join.Condition{Columns: []string{"k_row", "id_row"}, Test: func(rows arrow.RecordBatch, passes []bool) error {
		facts, own := rows.Column(0).(*array.Int64), rows.Column(1).(*array.Int64)
		for i := range passes {
			passes[i] = own.Value(i)%(n/2) == facts.Value(i)*3
		}
		return nil
	}}
	for name, c := range map[string]struct {
		fact, dimension rows
		condition       join.Condition
	}{
		"scattered keys": {fact: serial("k", 40_000, func(row int64) int64 { return row << 31 }), dimension: serial("id", n, func(row int64) int64 { return row * 3 << 30 })},
		"one key":        {serial("k", 6, func(row int64) int64 { return row % 2 }), serial("id", n, func(int64) int64 { return 1 }), atMostTwice},
	} {
		for kind := range join.Anti + 1 {
			s := starOf(kind, kernels.Config{Aggs: []kernels.Agg{kernels.CountAll(), kernels.Sum("k_row")}, Threads: 2})
			if s.Dimensions[0].Condition = c.condition; kind <= join.Left {
				s.Aggregation.Aggs = append(s.Aggregation.Aggs, kernels.Max("id_text"))
			}
			want, budget := aggregateStar(t, s, c.fact, c.dimension), blockstore.NewBudget(limit)
			s.Aggregation.Budget, s.Aggregation.Spill = budget, spill.To(spill.Dir(t.TempDir()))
			got := aggregateStar(t, s, c.fact, c.dimension)
			if got.err != nil || got.String() != want.String() || got.stats.Spills == 0 || budget.Peak() > limit || budget.Used() != 0 {
				t.Errorf("%s, kind %d: got %s and %v in %d bytes with %d spills, want %s", name, kind, got.rows, got.err, budget.Peak(), got.stats.Spills, want.rows)
			}
		}
	}
}

func TestADimensionStaysOffTheDiskIfOrderMatters(t *testing.T) {
	cfg := kernels.Config{Aggs: []kernels.Agg{kernels.First("id_text")}, MaxBytes: 1 << 20, Spill: spill.To(spill.Dir(t.TempDir()))}
	out := aggregateStar(t, starOf(join.Inner, cfg), serial("k", 9, itself), serial("id", 100_000, itself))
	wantError(t, out.err, kernels.ErrLimit, "depends on the order of rows")
}

func TestASemiJoinHoldsOnlyDistinctKeys(t *testing.T) {
	cfg := kernels.Config{Aggs: []kernels.Agg{kernels.CountAll()}, MaxBytes: 2 << 20}
	out := aggregateStar(t, starOf(join.Semi, cfg), serial("k", 90, itself), serial("id", 400_000, func(row int64) int64 { return row % 50 }))
	if must(t, out.err); out.String() != "[50]" {
		t.Errorf("got %s", out.rows)
	}
}

func TestTextThatNeverRepeatsStillGroupsAsCodes(t *testing.T) {
	const n = 30_000
	for _, facts := range []int{100, 3 * n} {
		// On several threads, the mode depends on which takes the last rows, and how many it has seen.
		s := starOf(join.Left, kernels.Config{Keys: []string{"id_text"}, Aggs: []kernels.Agg{kernels.Min("id_row")}, Threads: 1})
		out := aggregateStar(t, s, serial("k", facts, func(row int64) int64 { return row * 7 % n }), serial("id", n, itself))
		if must(t, out.err); out.count() != int64(min(facts, n)) || out.stats.KeyMode == "packed" {
			t.Errorf("%d facts give %d groups by %s", facts, out.count(), out.stats.KeyMode)
		}
		for _, batch := range out.batches {
			for i := range int(batch.NumRows()) {
				if text, row := batch.Column(0).(*array.String).Value(i), batch.Column(1).ValueStr(i); text != "row "+row {
					t.Fatalf("row %s has the text %q", row, text)
				}
			}
		}
	}
}

func TestAutoCountsFanOut(t *testing.T) {
	const n = 200_000
	fact := serial("k", n, func(row int64) int64 { return row * min(row%12, 1) })
	s := join.Impatient(starOf(join.Inner, kernels.Config{Aggs: []kernels.Agg{kernels.CountAll()}, Threads: 1}))
	out := aggregateStar(t, s, fact, serial("id", n+3000, func(row int64) int64 { return max(row-3000, 0) }))
	hot := int64(n+11) / 12
	if must(t, out.err); out.String() != fmt.Sprintf("[%d]", hot*3001+n-hot) || out.stats.JoinRowsOut > 2*n {
		t.Errorf("got %s from %d joined rows", out.rows, out.stats.JoinRowsOut)
	}
}

func TestTheMostSelectiveJoinRunsFirst(t *testing.T) {
	const n = 400_000
	var tested atomic.Int64
	counting := join.Condition{Test: func(_ arrow.RecordBatch, passes []bool) error {
		for i := range passes {
			passes[i] = true
		}
		tested.Add(int64(len(passes)))
		return nil
	}}
	s := starOf(join.Inner, kernels.Config{Aggs: []kernels.Agg{kernels.CountAll()}, Threads: 1})
	s.Preagg, s.Dimensions[0].Condition = join.PreaggOff, counting
	s.Dimensions = append(s.Dimensions, join.Dimension{Name: "few", On: []join.Key{{Fact: "k", Dimension: "rare"}}})
	out := aggregateStar(t, s, serial("k", n, func(row int64) int64 { return row % 100 }), serial("id", 100, itself), serial("rare", 1, itself))
	if must(t, out.err); out.String() != fmt.Sprintf("[%d]", n/100) || tested.Load() > n/10 {
		t.Errorf("got %s, and the first join met %d rows", out.rows, tested.Load())
	}
}

func TestStarRefusals(t *testing.T) {
	table := serial("id", 3, itself)
	panics := join.Condition{Test: func(arrow.RecordBatch, []bool) error { panic("oh") }}
	for cause, change := range map[string]func(*join.Star){
		"there is no Kind":             func(s *join.Star) { s.Dimensions[0].Kind = 9 },
		`are named "fact"`:             func(s *join.Star) { s.Dimensions[0].Name = "fact" },
		"only the condition of a semi": func(s *join.Star) { s.Dimensions[0].Kind = join.Semi },
		"testing a condition":          func(s *join.Star) { s.Where = []join.Condition{panics} },
		"has no Compute":               func(s *join.Star) { s.Computed = []join.Computed{{Fields: table.schema.Fields()}} },
	} {
		s := starOf(join.Inner, kernels.Config{Keys: []string{"id_text"}})
		change(&s)
		if err := aggregateStar(t, s, serial("k", 3, itself), table).err; !strings.Contains(fmt.Sprint(err), cause) {
			t.Errorf("the error is %v, want %q", err, cause)
		}
	}
}
