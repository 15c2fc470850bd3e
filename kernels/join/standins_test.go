package join_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/join"
)

// wantGroupsOfJoinedRows compares a Star's groups, under every plan, with those of an aggregation apart from it.
func wantGroupsOfJoinedRows(t *testing.T, s join.Star, fact rows, dimensions ...rows) {
	t.Helper()
	joined := outcomeOf(withRows(s, dimensions...).Join(t.Context(), &source{rows: fact}, nil))
	must(t, joined.err)
	want, allocator := step(t, joined.rows, s.Aggregation), newAllocator()
	s.Aggregation.Allocator = allocator
	for name, plan := range plans {
		s.Preagg = plan
		got := aggregateStar(t, s, fact, dimensions...)
		if must(t, got.err); !got.schema.Equal(want.schema) || got.String() != want.String() {
			t.Fatalf("by %q with %s: got %.300s, want %.300s", s.Aggregation.Keys, name, got.rows, want.rows)
		}
		got.release()
		wantFreed(t, allocator)
	}
}

// Different rows of these tables have equal values, and equal keys meet different rows.
func TestGroupsAreTheSameWhetherOrNotTheirKeysDetermineARow(t *testing.T) {
	labels := &arrow.DictionaryType{IndexType: int32s, ValueType: texts}
	fact := parse(t, `[{"k":1,"j":0,"v":1},{"k":1,"j":1,"v":2},{"k":2,"j":0,"v":4},{"k":3,"j":0,"v":8},{"k":9,"j":0,"v":16},{"j":0,"v":32},{"k":4,"j":0,"v":64}]`,
		field("k", int64s), field("j", int64s), field("v", int64s))
	const unique = `{"id":1,"name":"a","rate":-0.0,"town":1},{"id":2,"name":"a","rate":0,"town":2},{"id":3,"town":3},{"id":4,"name":"b","town":1},{"part":0}`
	towns := parse(t, `[{"place":1,"label":"x"},{"place":2,"label":"x"},{"place":3}]`, field("place", int64s), field("label", labels))
	isEven := join.Condition{Columns: []string{"v"}, Test: func(rows arrow.RecordBatch, passes []bool) error {
		for i, v := range rows.Column(0).(*array.Int64).Int64Values() {
			passes[i] = v%2 == 0
		}
		return nil
	}}
	byPart := []join.Key{byID[0], {Fact: "j", Dimension: "part"}}
	for _, c := range []struct {
		rows string
		join.Dimension
	}{
		{unique, join.Dimension{On: byID}},
		{unique, join.Dimension{On: byID, NullsEqual: true}},
		{unique, join.Dimension{On: byID, Kind: join.Left}},
		{unique, join.Dimension{On: byID, Kind: join.Left, NullsEqual: true}},
		{`{"id":1},{"id":2,"name":"a"}`, join.Dimension{On: byID, Kind: join.Left, Condition: isEven}},
		{unique + `,{"id":1,"name":"a","town":2}`, join.Dimension{On: byID}},
		{`{"id":1,"part":0,"name":"a"},{"id":1,"part":1,"name":"a"},{"id":2,"part":0,"name":"a"}`, join.Dimension{On: byPart}},
	} {
		dimension := parse(t, "["+c.rows+"]", field("id", int32s), field("part", int64s), field("name", texts), field("rate", float64s), field("town", int64s))
		s := join.Star{Dimensions: []join.Dimension{c.Dimension, {Name: "towns", Kind: join.Left, On: []join.Key{{Fact: "town", Dimension: "place"}}}}}
		for _, keys := range []string{"name", "name k", "id name", "rate id name", "label", "label k name", "town label", "j name id", "part name"} {
			s.Aggregation = kernels.Config{Keys: strings.Fields(keys), Aggs: []kernels.Agg{kernels.Sum("v")}}
			wantGroupsOfJoinedRows(t, s, fact, dimension, towns)
		}
	}
}

func TestADeterminedRowIsGroupedByItsNumber(t *testing.T) {
	const n = 20_000
	fact, dimension := serial("k", 3*n, func(row int64) int64 { return row * 7 % n << 32 }), serial("id", n, func(row int64) int64 { return row << 32 })
	s := starOf(join.Inner, kernels.Config{Keys: []string{"id_text", "id"}, Aggs: []kernels.Agg{kernels.Sum("k_row")}, Threads: 1, BatchRows: n})
	wantGroupsOfJoinedRows(t, s, fact, dimension)
	s.Preagg, s.Aggregation.Step = join.PreaggOff, kernels.Partial
	wantGroupsOfJoinedRows(t, s, fact, dimension)
	if out := aggregateStar(t, s, fact, dimension); out.stats.KeyMode != "direct" {
		t.Errorf("the key mode is %s", out.stats.KeyMode)
	}
}

func TestLongValuesOfDeterminedRowsComeInBoundedBatches(t *testing.T) {
	const n, size = 40, 1 << 20
	long := func(key string) rows {
		b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{field(key, int64s), field(key+"_text", texts)}, nil))
		for row := range n {
			b.Field(0).(*array.Int64Builder).Append(int64(row))
			b.Field(1).(*array.StringBuilder).Append(fmt.Sprint(row, strings.Repeat(" ", size)))
		}
		return rows{b.Schema(), []arrow.RecordBatch{b.NewRecordBatch()}}
	}
	s := starOf(join.Inner, kernels.Config{Keys: []string{"k", "id_text", "a_text", "b_text"}})
	for _, name := range []string{"a", "b"} {
		s.Dimensions = append(s.Dimensions, join.Dimension{Name: name, On: []join.Key{{Fact: "k", Dimension: name}}})
	}
	out := aggregateStar(t, s, long("k"), long("id"), long("a"), long("b"))
	if must(t, out.err); out.count() != n {
		t.Fatalf("there are %d groups", out.count())
	}
	for _, batch := range out.batches {
		if 3*size*batch.NumRows() > join.OutputBytes {
			t.Errorf("a batch has %d rows", batch.NumRows())
		}
		for i := range int(batch.NumRows()) {
			for _, text := range batch.Columns()[1:] {
				if got, want := strings.TrimSpace(text.ValueStr(i)), batch.Column(0).ValueStr(i); got != want {
					t.Errorf("group %s has the text of %s", want, got)
				}
			}
		}
	}
}

func TestANullAddsNoEntryToADeterminedDictionary(t *testing.T) {
	dimension := parse(t, `[{"id":1,"label":"x"},{"id":2}]`, field("id", int64s), field("label", &arrow.DictionaryType{IndexType: int32s, ValueType: texts}))
	for facts, want := range map[string]string{`[{"k":3},{"k":1},{"k":2}]`: `["x"]`, `[{"k":3},{"k":2}]`: `[]`} {
		out := aggregateStar(t, starOf(join.Left, kernels.Config{Keys: []string{"label", "k"}}), parse(t, facts, field("k", int64s)), dimension)
		must(t, out.err)
		if got := out.batches[0].Column(0).(*array.Dictionary).Dictionary().String(); got != want {
			t.Errorf("%s give the entries %s, want %s", facts, got, want)
		}
	}
}
