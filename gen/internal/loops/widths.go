package loops

import (
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// KeyWidths writes the interners' loops for each key width, and the table that holds them.
func KeyWidths() *jen.File {
	f := newFile("keytable")
	table := jen.Dict{}
	for _, width := range spec.KeyWidths {
		suffix := strconv.Itoa(width)
		f.Add(firstMismatch("firstMismatch"+suffix, width)).Line()
		f.Add(storeKeys("storeKeys"+suffix, width)).Line()
		f.Add(guess("guess"+suffix, width)).Line()
		table[jen.Lit(width)] = jen.Values(id("firstMismatch"+suffix), id("storeKeys"+suffix), id("guess"+suffix))
	}
	f.Comment("loopsByWidth holds the loops for keys of so many words.")
	f.Var().Id("loopsByWidth").Op("=").Index(jen.Op("...")).Id("keyLoops").Values(table)
	return f
}

func wordColumn(j int) string { return "w" + strconv.Itoa(j) }

// wordColumns is: w1 := words[1*stride:][:n], for each word.
func wordColumns(g *jen.Group, width int, n func() jen.Code) {
	for j := range width {
		column := id("words").Index(jen.Lit(j).Op("*").Id("stride"), jen.Empty())
		g.Id(wordColumn(j)).Op(":=").Add(column).Index(jen.Empty(), n())
	}
}

func storedWord(j int) *jen.Statement {
	return jen.Op("*").Add(field("uint64", id("row"), jen.Lit(8*j)))
}

// firstMismatch writes:
//
//	func firstMismatch2(rows []pass.Row, words []uint64, stride int) int {
//		for i, row := range rows {
//			if (*pass.At[uint64](row, 0)^w0[i])|(*pass.At[uint64](row, 8)^w1[i]) != 0 {
//				return i
//			}
//		}
//		return len(rows)
//	}
func firstMismatch(name string, width int) *jen.Statement {
	difference := jen.Null()
	for j := range width {
		if j > 0 {
			difference.Op("|")
		}
		difference.Parens(storedWord(j).Op("^").Add(index(wordColumn(j), id("i"))))
	}
	return jen.Func().Id(name).Params(rowsParam(), id("words").Index().Uint64(), id("stride").Int()).Int().BlockFunc(func(g *jen.Group) {
		wordColumns(g, width, func() jen.Code { return jen.Len(id("rows")) })
		g.Add(eachRow(jen.If(difference.Op("!=").Lit(0)).Block(jen.Return(id("i")))))
		g.Return(jen.Len(id("rows")))
	})
}

// storeKeys writes:
//
//	func storeKeys2(rows []pass.Row, words []uint64, stride int, fresh []uint32) {
//		for _, i := range fresh {
//			row := rows[i]
//			*pass.At[uint64](row, 0) = w0[i]
//			*pass.At[uint64](row, 8) = w1[i]
//		}
//	}
func storeKeys(name string, width int) *jen.Statement {
	params := []jen.Code{rowsParam(), id("words").Index().Uint64(), id("stride").Int(), id("fresh").Index().Uint32()}
	return jen.Func().Id(name).Params(params...).BlockFunc(func(g *jen.Group) {
		wordColumns(g, width, func() jen.Code { return jen.Len(id("rows")) })
		g.For(jen.List(id("_"), id("i")).Op(":=").Range().Id("fresh")).BlockFunc(func(g *jen.Group) {
			g.Id("row").Op(":=").Add(index("rows", id("i")))
			for j := range width {
				g.Add(storedWord(j)).Op("=").Add(index(wordColumn(j), id("i")))
			}
		})
	})
}

// guess writes:
//
//	func guess2(ids []uint32, words []uint64, stride int, c *perfect, first *byte, width int) bool {
//		slots, f0, f1, difference := c.slots, c.factors[0], c.factors[1], uint64(0)
//		for i := range ids {
//			k0, k1 := w0[i], w1[i]
//			id := slots[(k0*f0+k1*f1)>>(64-perfectBits)]
//			row := unsafe.Add(pass.Row(first), int(id)*width)
//			ids[i] = uint32(id)
//			difference |= (*pass.At[uint64](row, 0) ^ k0) | (*pass.At[uint64](row, 8) ^ k1)
//		}
//		return difference == 0
//	}
func guess(name string, width int) *jen.Statement {
	names, values := []jen.Code{id("slots")}, []jen.Code{id("c").Dot("slots")}
	var keys, loads []jen.Code
	hash, difference := jen.Null(), jen.Null()
	for j := range width {
		if j > 0 {
			hash.Op("+")
			difference.Op("|")
		}
		key, factor := "k"+strconv.Itoa(j), "f"+strconv.Itoa(j)
		names, values = append(names, id(factor)), append(values, id("c").Dot("factors").Index(jen.Lit(j)))
		keys, loads = append(keys, id(key)), append(loads, index(wordColumn(j), id("i")))
		hash.Id(key).Op("*").Id(factor)
		difference.Parens(storedWord(j).Op("^").Id(key))
	}
	params := []jen.Code{
		id("ids").Index().Uint32(), id("words").Index().Uint64(), id("stride").Int(),
		id("c").Op("*").Id("perfect"), id("first").Op("*").Byte(), id("width").Int(),
	}
	return jen.Func().Id(name).Params(params...).Bool().BlockFunc(func(g *jen.Group) {
		wordColumns(g, width, func() jen.Code { return jen.Len(id("ids")) })
		g.List(append(names, id("difference"))...).Op(":=").List(append(values, jen.Uint64().Call(jen.Lit(0)))...)
		g.For(id("i").Op(":=").Range().Id("ids")).Block(
			jen.List(keys...).Op(":=").List(loads...),
			id("id").Op(":=").Add(index("slots", jen.Parens(hash).Op(">>").Parens(jen.Lit(64).Op("-").Id("perfectBits")))),
			id("row").Op(":=").Qual("unsafe", "Add").Call(jen.Qual(passPkg, "Row").Call(id("first")), jen.Int().Call(id("id")).Op("*").Id("width")),
			index("ids", id("i")).Op("=").Uint32().Call(id("id")),
			id("difference").Op("|=").Add(difference),
		)
		g.Return(id("difference").Op("==").Lit(0))
	})
}
