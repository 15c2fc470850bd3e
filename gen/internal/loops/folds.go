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
			f.Add(l.reduce(reduce, "run"+op.name+n.Name)).Line()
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

// mergeIntoState is: *state = merge(*state, x)
// A stored type has a method for that.
func (l foldLoops) mergeIntoState(storedMethod string, x jen.Code) *jen.Statement {
	if l.stored != "" {
		return id("state").Dot(storedMethod).Call(x)
	}
	return jen.Op("*").Id("state").Op("=").Add(l.merge(jen.Op("*").Id("state"), x))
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
		eachRow(id("state").Op(":=").Add(field(l.inRow(), id("row"), id("offset"))), l.mergeIntoState("absorb", other)),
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
