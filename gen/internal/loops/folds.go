package loops

import (
	"github.com/dave/jennifer/jen"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// Folds writes the loops of every operation on every type, apart from those of Scatters, and the table that holds them.
func Folds() *jen.File {
	f := newFile("accumulators")
	table := jen.Dict{}
	for _, op := range operations {
		for _, n := range spec.Numbers {
			if !op.takes(n) {
				continue
			}
			l := foldLoops{op.fold(n), n}
			reduce, absorb, finish := "reduce"+op.name+n.Name, "absorb"+op.name+n.Name, "finish"+op.name+n.Name
			entry := jen.Dict{
				id("stateBytes"): jen.Qual(castPkg, "SizeOf").Types(id(l.inRow())).Call(),
				id("neutral"):    jen.Qual(castPkg, "Bytes").Call(jen.Index().Id(n.Go).Values(call(n.Go, l.neutral()))),
				id("telltale"):   jen.Lit(l.telltale),
				id("reduce"):     id(reduce),
				id("absorb"):     id(absorb),
			}
			f.Add(l.reduce(reduce)).Line()
			f.Add(l.absorb(absorb)).Line()
			if l.finish != nil {
				entry[id("finish")] = id(finish)
				f.Add(l.finishRows(finish)).Line()
			}
			table[jen.Values(id("op"+op.name), kindOf(n))] = jen.Values(entry)
		}
	}
	f.Var().Id("folds").Op("=").Map(id("foldKey")).Op("*").Id("foldLoops").Values(table)
	return f
}

// kindOf is n's key in the table. Package column has one kind for all intervals, so accumulators has its own.
func kindOf(n spec.Number) *jen.Statement {
	if n.IsInterval() {
		return id("kind" + n.Name)
	}
	return jen.Qual(columnPkg, n.Name)
}

type foldLoops struct {
	fold
	input spec.Number
}

func (l foldLoops) params(more ...jen.Code) []jen.Code {
	return append([]jen.Code{rowsParam(), id("offset").Int(), id("data").Index().Byte()}, more...)
}

func valuesOf(n spec.Number) *jen.Statement {
	return jen.Qual(castPkg, "Slice").Types(id(n.Go)).Call(id("data"))
}

// mergeIntoRow is: state := pass.At[S](row, offset); *state = merge(*state, x)
// A stored type has a method for that.
func (l foldLoops) mergeIntoRow(storedMethod string, x jen.Code) []jen.Code {
	state := field(l.inRow(), id("row"), id("offset"))
	if l.stored != "" {
		return []jen.Code{state.Dot(storedMethod).Call(x)}
	}
	return []jen.Code{
		id("state").Op(":=").Add(state),
		jen.Op("*").Id("state").Op("=").Add(l.merge(jen.Op("*").Id("state"), x)),
	}
}

// absorb writes:
//
//	func absorbMaxUint64(rows []pass.Row, offset int, from []pass.Row, fromOffset int) {
//		from = from[:len(rows)]
//		for i, row := range rows {
//			state := pass.At[uint64](row, offset)
//			*state = max(*state, *pass.At[uint64](from[i], fromOffset))
//		}
//	}
func (l foldLoops) absorb(name string) *jen.Statement {
	other := field(l.inRow(), index("from", id("i")), id("fromOffset"))
	if l.stored == "" {
		other = jen.Op("*").Add(other)
	}
	return jen.Func().Id(name).Params(rowsParam(), id("offset").Int(), id("from").Index().Qual(passPkg, "Row"), id("fromOffset").Int()).Block(
		id("from").Op("=").Add(trimTo(id("from"), "rows")),
		eachRow(l.mergeIntoRow("absorb", other)...),
	)
}

// reduce writes a loop over runs of rows that share a group. Four partial results hide the operation's latency:
//
//	func reduceOrUint32(rows []pass.Row, offset int, data []byte, ends []uint32) {
//		values, start := cast.Slice[uint32](data), uint32(0)
//		for i, row := range rows {
//			run := values[start:ends[i]]
//			start = ends[i]
//			var a, b, c, d uint32
//			for ; len(run) >= 4; run = run[4:] {
//				a = a | run[0] ...
//			}
//			for _, v := range run {
//				a = a | v
//			}
//			a = a | b ...
//			state := pass.At[uint32](row, offset)
//			*state = *state | a
//		}
//	}
func (l foldLoops) reduce(name string) *jen.Statement {
	partials := []string{"a", "b", "c", "d"}
	into := func(partial string, x jen.Code) *jen.Statement {
		return id(partial).Op("=").Add(l.merge(id(partial), x))
	}
	step := func(partial string, value jen.Code) *jen.Statement {
		if l.rank != nil {
			value = l.rank(value)
		}
		return id(partial).Op("=").Add(l.step(id(partial), value))
	}
	var names, unrolled []jen.Code
	for lane, partial := range partials {
		names = append(names, id(partial))
		unrolled = append(unrolled, step(partial, index("run", jen.Lit(lane))))
	}
	advance := id("run").Op("=").Id("run").Index(jen.Lit(len(partials)), jen.Empty())
	body := []jen.Code{
		id("run").Op(":=").Id("values").Index(id("start"), index("ends", id("i"))),
		id("start").Op("=").Add(index("ends", id("i"))),
		jen.Var().List(names...).Id(l.state),
		jen.For(jen.Empty(), jen.Len(id("run")).Op(">=").Lit(len(partials)), advance).Block(unrolled...),
		jen.For(jen.List(id("_"), id("v")).Op(":=").Range().Id("run")).Block(step("a", id("v"))),
		into("a", id("b")),
		into("c", id("d")),
		into("a", id("c")),
	}
	return jen.Func().Id(name).Params(l.params(id("ends").Index().Uint32())...).Block(
		jen.List(id("values"), id("start")).Op(":=").List(valuesOf(l.input), jen.Uint32().Call(jen.Lit(0))),
		eachRow(append(body, l.mergeIntoRow("add", id("a"))...)...),
	)
}

// finishRows writes:
//
//	func finishMaxFloat64(rows []pass.Row, offset int, data []byte) {
//		values := cast.Slice[float64](data)[:len(rows)]
//		for i, row := range rows {
//			values[i] = floatorder.Unrank64(*pass.At[uint64](row, offset))
//		}
//	}
func (l foldLoops) finishRows(name string) *jen.Statement {
	state := jen.Op("*").Add(field(l.state, id("row"), id("offset")))
	return jen.Func().Id(name).Params(l.params()...).Block(
		id("values").Op(":=").Add(trimTo(valuesOf(l.input), "rows")),
		eachRow(index("values", id("i")).Op("=").Add(l.finish(state))),
	)
}
