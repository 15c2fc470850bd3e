package join_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"math/big"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/blockagg/blockagg/internal/testkit/arrowgen"
	"github.com/blockagg/blockagg/internal/testkit/oracle"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/join"
	"github.com/blockagg/blockagg/kernels/spill"
)

// digest stands for any expression of some values.
func digest(values []oracle.Value) int64 {
	return int64(crc32.ChecksumIEEE([]byte(oracle.Format(values))) % 7)
}

func named(schema *arrow.Schema, row []oracle.Value, names []string) (values []oracle.Value) {
	for _, name := range names {
		values = append(values, row[schema.FieldIndices(name)[0]])
	}
	return values
}

// drawnCondition passes the rows whose digest is under a bar.
type drawnCondition struct {
	columns []string
	bar     int64
}

func drawCondition(t *rapid.T, names []string) drawnCondition {
	return drawnCondition{rapid.SliceOfN(rapid.SampledFrom(names), 0, 3).Draw(t, "tested"), pick[int64](t, "bar", 1, 4, 6, 6)}
}

func (c drawnCondition) matches(schema *arrow.Schema, row []oracle.Value) bool {
	return digest(named(schema, row, c.columns)) < c.bar
}

func (c drawnCondition) callback() join.Condition {
	return join.Condition{Columns: c.columns, Test: func(rows arrow.RecordBatch, passes []bool) error {
		for i, row := range oracle.Rows(rows) {
			passes[i] = digest(row) < c.bar
		}
		return nil
	}}
}

// digesting computes a column. Given the rows that it may meet, it fails on any other.
func digesting(name string, columns []string, allowed map[string]bool) join.Computed {
	schema := arrow.NewSchema([]arrow.Field{field(name, int64s)}, nil)
	return join.Computed{Fields: schema.Fields(), Columns: columns, MayFail: allowed != nil, Compute: func(rows arrow.RecordBatch) (arrow.RecordBatch, error) {
		digests := array.NewInt64Builder(memory.DefaultAllocator)
		for _, row := range oracle.Rows(rows) {
			if allowed != nil && !allowed[oracle.Format(row)] {
				return nil, errInjected
			}
			digests.Append(digest(row))
		}
		return array.NewRecordBatch(schema, []arrow.Array{digests.NewArray()}, rows.NumRows()), nil
	}}
}

// A galaxy is a drawn Star, and its joined rows.
type galaxy struct {
	star       join.Star
	fact       rows
	dimensions []rows
	joined     oracle.Joined
}

func namesOf(schema *arrow.Schema) (names []string) {
	for _, f := range schema.Fields() {
		names = append(names, f.Name)
	}
	return names
}

// drawGalaxy gives every table two keys of one family, so that any can join any.
func drawGalaxy(t *rapid.T) (g galaxy) {
	family, values := pick(t, "family", integerFamily, arrowgen.Integers, arrowgen.Integers, floatFamily, bytesFamily, listFamily), pick(t, "values", 3, 20, 100)
	spread := pick(t, "spread", arrowgen.Dense, arrowgen.Dense, arrowgen.HighBits, arrowgen.Extremes)
	draw := func(name string, sizes []int) rows {
		table := arrowgen.Tables(
			arrowgen.Key(name+"_a", pick(t, "key", family...)), arrowgen.Input(name+"_b", pick(t, "key", family...)), arrowgen.Input(name+"_n", int32s),
			arrowgen.Input(name+"_text", pick[arrow.DataType](t, "text", texts, arrowgen.Dictionaries[0])), arrowgen.Input(name+"_any", pick(t, "any", arrowgen.AllTypes...)),
		).Draw(t, name)
		table.BatchRows, table.Groups = sizes, values
		for i := range 2 {
			table.Columns[i].Spread, table.Columns[i].Values = spread, values
		}
		return generate(table)
	}
	g.fact = draw("f", pick(t, "fact rows", []int{70, 0, 130}, []int{40, 40, 40, 40, 40}, []int{1100, 65}, []int{9}, nil))
	g.joined = oracle.Side{Schema: g.fact.schema, Batches: g.fact.batches}.Joined()
	visible := []string{"f", "f"}
	for i := range pick(t, "dimensions", 1, 1, 2, 3, 4) {
		sizes := pick(t, "dimension rows", []int{9, 20}, []int{40}, []int{3}, []int{7, 0, 8}, []int{1100, 30}, nil)
		if len(g.joined.Rows)*slices.Max(append(sizes, 0))/values > 4000 {
			sizes = []int{2}
		}
		name := fmt.Sprint("d", i)
		d := join.Dimension{Name: name, Kind: pick(t, "kind", join.Inner, join.Inner, join.Left, join.Left, join.Semi, join.Anti), NullsEqual: pick(t, "nulls equal", false, false, true)}
		table := draw(name, sizes)
		side, terms, keys := oracle.Side{Schema: table.schema, Batches: table.batches}, oracle.Terms{Kind: oracle.JoinKind(d.Kind), NullsEqual: d.NullsEqual}, []string(nil)
		for _, own := range []string{"_a", "_b"}[:pick(t, "keys", 1, 1, 1, 2)] {
			key := join.Key{Fact: pick(t, "parent", visible...) + pick(t, "column", "_a", "_b"), Dimension: name + own}
			d.On, keys, side.Keys = append(d.On, key), append(keys, key.Fact), append(side.Keys, key.Dimension)
		}
		if pick(t, "has a condition", false, false, true) {
			c := drawCondition(t, slices.Concat(namesOf(g.joined.Schema), namesOf(table.schema), namesOf(table.schema)))
			d.Condition, terms.Matches = c.callback(), c.matches
		}
		if d.Kind <= join.Left {
			visible = append(visible, name)
		}
		g.star.Dimensions, g.dimensions, g.joined = append(g.star.Dimensions, d), append(g.dimensions, table), g.joined.Join(keys, side, terms)
	}
	for range pick(t, "conditions", 0, 0, 1, 2) {
		c := drawCondition(t, namesOf(g.joined.Schema))
		g.star.Where = append(g.star.Where, c.callback())
		g.joined.Rows = slices.DeleteFunc(g.joined.Rows, func(row []oracle.Value) bool { return !c.matches(g.joined.Schema, row) })
	}
	return g
}

func (g *galaxy) compute(name string, columns []string, mayFail bool) {
	allowed := map[string]bool{}
	for i, row := range g.joined.Rows {
		values := named(g.joined.Schema, row, columns)
		allowed[oracle.Format(values)], g.joined.Rows[i] = true, append(slices.Clip(row), big.NewInt(digest(values)))
	}
	if !mayFail {
		allowed = nil
	}
	g.star.Computed = append(g.star.Computed, digesting(name, columns, allowed))
	g.joined.Schema = arrow.NewSchema(append(g.joined.Schema.Fields(), field(name, int64s)), nil)
}

func withRows(s join.Star, dimensions ...rows) join.Star {
	s.Dimensions = slices.Clone(s.Dimensions)
	for i, d := range dimensions {
		s.Dimensions[i].Rows = &source{rows: d}
	}
	return s
}

func outcomeOf(reader *join.Reader, err error) outcome {
	if err != nil {
		return outcome{err: err}
	}
	out := drain(reader)
	out.stats = reader.Stats()
	return out
}

// onDisk makes the dimensions spill at once, or after some rows.
func onDisk(t *rapid.T, s join.Star, dir string) join.Star {
	s.Aggregation.MaxBytes, s.Aggregation.Spill = 256<<20, spill.To(spill.Dir(dir))
	return join.Keeping(s, pick[int64](t, "kept bytes", 1, 400<<10, 600<<10, 1<<20))
}

func TestStarRowsAgreeWithNestedLoops(t *testing.T) {
	seen, dir := tally{}, t.TempDir()
	arrowgen.Check(t, 120, func(t *rapid.T) {
		g, allocator := drawGalaxy(t), newAllocator()
		g.star.Aggregation.Allocator = allocator
		out := outcomeOf(withRows(g.star, g.dimensions...).Join(t.Context(), &source{rows: g.fact}, nil))
		wantJoined(t, out, g.joined)
		spilled := outcomeOf(withRows(onDisk(t, g.star, dir), g.dimensions...).Join(t.Context(), &source{rows: g.fact}, nil))
		if must(t, spilled.err); spilled.String() != out.String() {
			t.Fatalf("from disk the rows are %s, want %s", spilled.rows, out.rows)
		}
		if d := g.star.Dimensions[0]; len(g.dimensions) == 1 && g.star.Where == nil {
			alone := joinRows(t.Context(), g.fact, g.dimensions[0], join.Config{Kind: d.Kind, On: d.On, NullsEqual: d.NullsEqual, Condition: d.Condition, BatchRows: 37})
			wantJoined(t, alone, g.joined)
		}
		for _, d := range g.star.Dimensions {
			seen.note(fmt.Sprint("rows of kind ", d.Kind, " with a condition"), out.count() > 0 && d.Condition.Test != nil)
		}
		seen.note("several spills", out.count() > 0 && spilled.stats.Spills > 1)
		out.release()
		spilled.release()
		wantFreed(t, allocator)
	})
	seen.wantAll(t)
}

func TestStarGroupsAgreeWithTheOracle(t *testing.T) {
	seen, dir := tally{}, t.TempDir()
	arrowgen.Check(t, 100, func(t *rapid.T) {
		g, allocator := drawGalaxy(t), newAllocator()
		names := namesOf(g.joined.Schema)
		g.compute("input", pick(t, "computed from", []string{"f_n"}, []string{"f_n", "f_text"}, names[len(names)-2:]), pick(t, "input may fail", false, false, true))
		g.compute("key", []string{pick(t, "key from", names...)}, pick(t, "key may fail", false, true))
		keys := rapid.SliceOfNDistinct(rapid.SampledFrom(append(names, "key", "key", names[len(names)-2])), 0, 3, rapid.ID).Draw(t, "keys")
		if d := pick(t, "grouped join", g.star.Dimensions...); d.Kind <= join.Left && rapid.Bool().Draw(t, "by its keys") {
			keys = append(keys, d.Name+"_text", d.Name+"_any")
			for _, key := range d.On {
				keys = append(keys, pick(t, "side", key.Fact, key.Dimension))
			}
			keys = slices.Compact(slices.Sorted(slices.Values(keys)))
		}
		input := pick(t, "input", "f_n", "input", "input", names[len(names)-3])
		want, err := g.joined.Run(oracle.Query{Keys: keys, Aggs: []oracle.Agg{{Name: "sum", Func: "sum", Columns: []string{input}}, {Name: "rows", Func: "count_all"}}})
		must(t, err)
		g.star.Aggregation = kernels.Config{
			Keys: keys, Aggs: []kernels.Agg{kernels.Sum(input).As("sum"), kernels.CountAll().As("rows")}, Threads: pick(t, "threads", 1, 3), Allocator: allocator,
		}
		var declined error
		for _, plan := range []join.Preagg{join.PreaggAuto, join.PreaggOn, join.PreaggOff} {
			g.star.Preagg = plan
			for name, star := range map[string]join.Star{"usual": g.star, "impatient": join.Impatient(g.star), "on disk": onDisk(t, g.star, dir)} {
				out := outcomeOf(withRows(star, g.dimensions...).Aggregate(t.Context(), &source{rows: g.fact}))
				if plan == join.PreaggAuto && name == "usual" {
					declined = out.stats.Declined
				}
				if plan == join.PreaggOn && declined != nil && errors.Is(out.err, kernels.ErrConfig) {
					continue
				}
				wantAnswer(t, fmt.Sprint(name, " ", plan), out, want)
				seen.note("state through several joins", len(g.dimensions) > 1 && out.stats.RowsPreaggregated > 0 && out.stats.JoinRowsOut > 0)
				seen.note("state through the disk", out.stats.Spills > 0 && out.stats.RowsPreaggregated > 0 && out.stats.JoinRowsOut > 0)
				out.release()
				wantFreed(t, allocator)
			}
		}
	})
	seen.wantAll(t)
}
