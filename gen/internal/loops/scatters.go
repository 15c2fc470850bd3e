package loops

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// Scatters writes the loops that fold a value into each row, and the table that holds them.
func Scatters() *jen.File {
	f := newFile("accumulators")
	table := jen.Dict{}
	for _, n := range spec.Numbers {
		var sets [][]string
		for _, op := range operations {
			if op.takes(n) {
				sets = append(sets, []string{op.name})
			}
		}
		for _, names := range append(sets, together(n)...) {
			s, name := newSweep(names, n), strings.Join(names, "")+n.Name
			f.Add(s.loop("scatter"+name, nil, nil)).Line()
			f.Add(s.countingLoop("scatterCounting" + name)).Line()
			marking := jen.Nil()
			if !slices.ContainsFunc(s.folds, func(f fold) bool { return f.telltale }) {
				marking = id("scatterMarking" + name)
				f.Add(s.markingLoop("scatterMarking" + name)).Line()
			}
			table[jen.Values(s.ops, kindOf(n))] = jen.Values(id("scatter"+name), id("scatterCounting"+name), marking)
		}
	}
	f.Var().Id("scatters").Op("=").Map(id("foldKey")).Id("scatterLoops").Values(table)
	return f
}

// sweep is the folds that one loop updates.
type sweep struct {
	folds []fold
	input spec.Number
	ops   *jen.Statement
}

func newSweep(names []string, n spec.Number) sweep {
	s := sweep{input: n, ops: jen.Null()}
	for _, op := range operations {
		if !slices.Contains(names, op.name) {
			continue
		}
		if s.folds != nil {
			s.ops.Op("|")
		}
		s.ops.Id("op" + op.name)
		s.folds = append(s.folds, op.fold(n))
	}
	return s
}

// loop writes this, with more before the loop and at the end of its body:
//
//	func scatterSumMaxFloat64(rows []pass.Row, data []byte, at *offsets) {
//		values := cast.Slice[float64](data)[:len(rows)]
//		offset0 := at.states[0]
//		offset1 := at.states[1]
//		for i, row := range rows {
//			v := values[i]
//			state0 := pass.At[floatSum](row, offset0)
//			*state0 = (*state0).plus(float64(v))
//			rank := floatorder.Rank64(v)
//			state1 := pass.At[uint64](row, offset1)
//			*state1 = max(*state1, rank)
//		}
//	}
func (s sweep) loop(name string, before, last jen.Code) *jen.Statement {
	head := []jen.Code{id("values").Op(":=").Add(trimTo(valuesOf(s.input), "rows"))}
	body := []jen.Code{id("v").Op(":=").Add(index("values", id("i")))}
	ranked := false
	for i, f := range s.folds {
		offset, state, operand := "offset"+strconv.Itoa(i), "state"+strconv.Itoa(i), "v"
		head = append(head, id(offset).Op(":=").Id("at").Dot("states").Index(jen.Lit(i)))
		if f.stored != "" {
			body = append(body, field(f.stored, id("row"), id(offset)).Dot("add").Call(call(f.state, id("v"))))
			continue
		}
		if f.rank != nil {
			if !ranked {
				body = append(body, id("rank").Op(":=").Add(f.rank(id("v"))))
			}
			ranked, operand = true, "rank"
		}
		body = append(body,
			id(state).Op(":=").Add(field(f.state, id("row"), id(offset))),
			jen.Op("*").Id(state).Op("=").Add(f.step(jen.Op("*").Id(state), id(operand))),
		)
	}
	params := []jen.Code{rowsParam(), id("data").Index().Byte(), id("at").Op("*").Id("offsets")}
	return jen.Func().Id(name).Params(params...).Block(append(head, before, eachRow(append(body, last)...))...)
}

// countingLoop writes loop with this added, where it costs almost nothing:
//
//	*pass.At[int64](row, count)++
func (s sweep) countingLoop(name string) *jen.Statement {
	return s.loop(name, id("count").Op(":=").Id("at").Dot("count"), jen.Op("*").Add(field("int64", id("row"), id("count"))).Op("++"))
}

// markingLoop writes loop with this added, for folds whose state does not show that it has had a value:
//
//	*pass.At[uint8](row, mark) = 1
func (s sweep) markingLoop(name string) *jen.Statement {
	return s.loop(name, id("mark").Op(":=").Id("at").Dot("mark"), jen.Op("*").Add(field("uint8", id("row"), id("mark"))).Op("=").Lit(1))
}
