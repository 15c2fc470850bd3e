package accumulators

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/blockstore"
)

var int32s = arrow.NewSchema([]arrow.Field{{Name: "v", Type: arrow.PrimitiveTypes.Int32, Nullable: true}}, nil)

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func values(json string) arrow.RecordBatch {
	column, _, err := array.FromJSON(memory.DefaultAllocator, arrow.PrimitiveTypes.Int32, strings.NewReader(json))
	return array.NewRecordBatch(int32s, []arrow.Array{must(column, err)}, -1)
}

func aggsOf(functions ...string) (aggs []Agg) {
	for _, function := range functions {
		aggs = append(aggs, Agg{Func: function, Args: []string{"v"}, Name: function})
	}
	return aggs
}

func TestGroupsWithoutRowsAreEmptyThroughMerging(t *testing.T) {
	aggs := aggsOf("sum", "min", "mean", "count")
	partial := must(New(int32s, Config{Aggs: aggs}))
	if err := errors.Join(partial.Update(3, []uint32{2, 2}, values(`[4, 6]`)), partial.Update(5, []uint32{0, 3}, values(`[null, -1]`)),
		partial.Update(6, nil, values(`[]`))); err != nil {
		t.Fatal(err)
	}
	all := []uint32{0, 1, 2, 3, 4, 5}
	state := must(partial.State(all))
	final := must(New(state.Schema(), Config{Aggs: aggs, Merge: true}))
	if err := final.Update(6, all, state); err != nil {
		t.Fatal(err)
	}
	const want = "[[(null) (null) 10 -1 (null) (null)] [(null) (null) 4 -1 (null) (null)] [(null) (null) 5 -1 (null) (null)] [0 0 2 1 0 0]]"
	for _, a := range []*Accumulator{partial, final} {
		if got := fmt.Sprint(must(a.Results(all)).Columns()); got != want {
			t.Errorf("got %s", got)
		}
	}
	if err := partial.Update(6, []uint32{6}, values(`[1]`)); !errors.Is(err, arrow.ErrInvalid) {
		t.Errorf("an id past the groups gave %v", err)
	}
}

func TestAggCarriesParameters(t *testing.T) {
	aggs := aggsOf("quantile_cont", "max_n")
	aggs[0].Quantile, aggs[1].N = 0.75, 2
	a := must(New(int32s, Config{Aggs: aggs}))
	if err := a.Update(1, make([]uint32, 3), values(`[10, 30, 20]`)); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(must(a.Results([]uint32{0})).Columns()); got != "[[25] [[30 20]]]" {
		t.Errorf("got %s", got)
	}
}

func TestCountDistinctThroughMerging(t *testing.T) {
	const groups, rows = 700, 5000
	random := rand.New(rand.NewPCG(1, 2))
	numbers, ids, want := make([]string, rows), make([]uint32, rows), make([]int64, groups)
	seen := map[[2]int]bool{}
	for i := range rows {
		id, v := random.IntN(groups-1), random.IntN(9)
		if numbers[i], ids[i] = "null", uint32(id); v > 0 {
			if numbers[i] = fmt.Sprint(v); !seen[[2]int{id, v}] {
				want[id]++
			}
			seen[[2]int{id, v}] = true
		}
	}
	all := make([]uint32, groups)
	for i := range all {
		all[i] = uint32(i)
	}
	aggs := aggsOf("count_distinct")
	partial := must(New(int32s, Config{Aggs: aggs}))
	if err := partial.Update(groups, ids, values("["+strings.Join(numbers, ",")+"]")); err != nil {
		t.Fatal(err)
	}
	state := must(partial.State(all))
	final := must(New(state.Schema(), Config{Aggs: aggs, Merge: true}))
	if err := errors.Join(final.Update(groups, all, state), final.Update(groups, all, state)); err != nil {
		t.Fatal(err)
	}
	for _, a := range []*Accumulator{partial, final} {
		if got := must(a.Results(all)).Column(0).(*array.Int64).Values(); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestErrorsHaveKinds(t *testing.T) {
	refusal := func(cfg Config) error {
		_, err := New(int32s, cfg)
		return err
	}
	a := must(New(int32s, Config{Aggs: aggsOf("sum"), Budget: blockstore.NewBudget(1 << 20)}))
	for i, c := range []struct{ got, want error }{
		{refusal(Config{Aggs: aggsOf("no such function")}), ErrConfig},
		{refusal(Config{Tier: 99}), ErrConfig},
		{refusal(Config{Aggs: aggsOf("bool_and")}), ErrUnsupported},
		{a.Update(1, []uint32{1}, values(`[1]`)), ErrInvalidInput},
		{a.Update(1<<20, nil, values(`[]`)), ErrLimit},
		{errors.Join(a.Close(), a.Update(1, nil, values(`[]`))), ErrClosed},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("case %d gave %v, want %v", i, c.got, c.want)
		}
	}
}
