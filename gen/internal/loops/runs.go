package loops

import "github.com/dave/jennifer/jen"

// reduce writes a loop over runs of rows that share a group, and a function named inner for the values of one.
// That is never inlined: inside the outer loop, the compiler keeps partial results on the stack.
//
//	func reduceOrUint32(rows []pass.Row, offset int, data []byte, ends []uint32) {
//		values, start := cast.Slice[uint32](data), uint32(0)
//		for i, row := range rows {
//			runOrUint32(pass.At[uint32](row, offset), values[start:ends[i]])
//			start = ends[i]
//		}
//	}
func (l foldLoops) reduce(name, inner string) *jen.Statement {
	var body []jen.Code
	switch {
	case l.widen != nil:
		body = l.addUpRun()
	case l.rival != nil:
		body = l.searchRun()
	default:
		body = l.foldRunInLanes()
	}
	return jen.Func().Id(name).Params(l.params(id("ends").Index().Uint32())...).Block(
		jen.List(id("values"), id("start")).Op(":=").List(valuesOf(l.input), jen.Uint32().Call(jen.Lit(0))),
		eachRow(
			call(inner, field(l.inRow(), id("row"), id("offset")), id("values").Index(id("start"), index("ends", id("i")))),
			id("start").Op("=").Add(index("ends", id("i"))),
		),
	).Line().Line().Comment("//go:noinline").Line().
		Func().Id(inner).Params(id("state").Op("*").Id(l.inRow()), id("run").Index().Id(l.input.Go)).Block(body...)
}

func eachOfRun(body ...jen.Code) *jen.Statement {
	return jen.For(jen.List(id("_"), id("v")).Op(":=").Range().Id("run")).Block(body...)
}

// foldRunInLanes keeps four partial results, which hide the operation's latency. Leaving a value for the
// second loop spares the first one the compiler's guard against a pointer past the end.
//
//	var a, b, c, d uint32
//	for ; len(run) > 4; run = run[4:] {
//		a = a | run[0] ...
//	}
//	for _, v := range run {
//		a = a | v
//	}
//	a = a | b ...
//	*state = *state | a
func (l foldLoops) foldRunInLanes() []jen.Code {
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
	return []jen.Code{
		jen.Var().List(names...).Id(l.state),
		jen.For(jen.Empty(), jen.Len(id("run")).Op(">").Lit(len(partials)), advance).Block(unrolled...),
		eachOfRun(step("a", id("v"))),
		into("a", id("b")),
		into("c", id("d")),
		into("a", id("c")),
		l.mergeIntoState("add", id("a")),
	}
}

// addUpRun keeps one total, as four of several words would not fit the registers, and doubles it once:
//
//	var total int128
//	for _, v := range run {
//		total = total.add(widenInt64(v))
//	}
//	*state = state.plus(total.add(total))
func (l foldLoops) addUpRun() []jen.Code {
	return []jen.Code{
		jen.Var().Id("total").Id(l.total),
		eachOfRun(id("total").Op("=").Id("total").Dot("add").Call(l.widen(id("v")))),
		jen.Op("*").Id("state").Op("=").Id("state").Dot("plus").Call(id("total").Dot("add").Call(id("total"))),
	}
}

// searchRun branches, since few values of a run beat all before them, and choosing between wide ones is slow:
//
//	for _, v := range run {
//		if rival := rankDecimal128(v); state.less(rival) {
//			*state = rival
//		}
//	}
func (l foldLoops) searchRun() []jen.Code {
	return []jen.Code{
		eachOfRun(jen.If(id("rival").Op(":=").Add(l.rival(l.rank(id("v")))), id("state").Dot("less").Call(id("rival"))).Block(
			jen.Op("*").Id("state").Op("=").Id("rival"),
		)),
	}
}
