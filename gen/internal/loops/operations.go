package loops

import (
	"cmp"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// fold is an operation on one input type whose empty state is all zero bits.
// It gives only fragments; the loops around them are the same for all.
type fold struct {
	state string // its type
	// rank, if set, prepares an input value for step. It is the same for all folds of a type that have one.
	rank     func(value jen.Code) *jen.Statement
	step     func(state, value jen.Code) *jen.Statement // a state after one more value
	merge    func(a, b jen.Code) *jen.Statement         // two states as one
	finish   func(state jen.Code) *jen.Statement        // a state as a value of the input type, if it is one
	neutral  func() *jen.Statement                      // an input value that changes no result
	telltale bool                                       // no value leaves the state's first word zero
	// stored, if set, is a type that a row has in place of state. Its methods add a state to it, and absorb one of its own kind.
	stored string
	// widen, if set, makes a value the integer of type total in which an exact sum adds up a run.
	widen func(value jen.Code) *jen.Statement
	total string
	// rival, if set, is the state of a lone rank, in a fold of wide states that keeps the greater of two.
	rival func(rank jen.Code) *jen.Statement
}

// inRow is the type of the state in a row.
func (f fold) inRow() string { return cmp.Or(f.stored, f.state) }

type operation struct {
	name  string
	fold  func(spec.Number) fold
	takes func(spec.Number) bool
}

// operations gives the fold of each operation, for the types that it takes. They are in the order of their constants.
var operations = []operation{
	{"Sum", sum, func(n spec.Number) bool { return n.Class == spec.Float || isInteger(n) }},
	{"DecimalSum", decimalSum, func(n spec.Number) bool { return n.IsDecimal() || isInteger(n) }},
	{"CompensatedSum", compensatedSum, func(n spec.Number) bool { return n.Go == "float64" }},
	{"Min", minimum, anyNumber},
	{"Max", maximum, anyNumber},
	{"And", and, isUnsigned},
	{"Or", bitwise("|"), isUnsigned},
	{"Xor", bitwise("^"), isUnsigned},
}

// together lists the sets of operations that share a loop on a type: any of its sum, minimum and maximum.
func together(n spec.Number) [][]string {
	sum := "Sum"
	switch {
	case n.IsDecimal():
		sum = "DecimalSum"
	case n.Class != spec.Float && !isInteger(n):
		return nil
	}
	return [][]string{{"Min", "Max"}, {sum, "Min"}, {sum, "Max"}, {sum, "Min", "Max"}}
}

func isInteger(n spec.Number) bool  { return n.Class == spec.Signed || n.Class == spec.Unsigned }
func isUnsigned(n spec.Number) bool { return n.Class == spec.Unsigned }
func anyNumber(spec.Number) bool    { return true }

func same(x jen.Code) *jen.Statement { return jen.Add(x) }

func method(name string) func(a, b jen.Code) *jen.Statement {
	return func(a, b jen.Code) *jen.Statement { return jen.Parens(a).Dot(name).Call(b) }
}

func apply(name string) func(jen.Code) *jen.Statement {
	return func(x jen.Code) *jen.Statement { return call(name, x) }
}

func applyFrom(pkg, name string) func(jen.Code) *jen.Statement {
	return func(x jen.Code) *jen.Statement { return jen.Qual(pkg, name).Call(x) }
}

func operator(op string) func(a, b jen.Code) *jen.Statement {
	return func(a, b jen.Code) *jen.Statement { return jen.Add(a).Op(op).Add(b) }
}

func zero() *jen.Statement { return jen.Lit(0) }

// sumIn is a sum in one of the types of package accumulators, whose plus takes what operand makes of a value.
func sumIn(state string, operand func(jen.Code) *jen.Statement) fold {
	step := func(s, x jen.Code) *jen.Statement { return method("plus")(s, operand(x)) }
	return fold{state: state, step: step, merge: method("merge"), neutral: zero, telltale: true}
}

// exactSum is sumIn for a state that is kept doubled.
func exactSum(bits int, twice, widen func(jen.Code) *jen.Statement) fold {
	f := sumIn("sum"+strconv.Itoa(bits), twice)
	f.widen, f.total = widen, "int"+strconv.Itoa(bits)
	return f
}

func sum(n spec.Number) fold {
	if n.Class == spec.Float {
		return sumIn("floatSum", apply("float64"))
	}
	if n.Bits == 64 {
		return exactSum(128, asInt128("twice", n), asInt128("widen", n))
	}
	// A pass of narrower integers cannot overflow a word.
	step := func(s, x jen.Code) *jen.Statement { return operator("+")(s, call("int64", x)) }
	return fold{state: "int64", stored: "sum96", step: step, merge: operator("+"), neutral: zero, telltale: true}
}

// asInt128 applies twice or widen to an integer.
func asInt128(verb string, n spec.Number) func(jen.Code) *jen.Statement {
	if n.Class == spec.Unsigned {
		return func(x jen.Code) *jen.Statement { return call(verb+"Uint64", call("uint64", x)) }
	}
	return func(x jen.Code) *jen.Statement { return call(verb+"Int64", call("int64", x)) }
}

// decimalSum gives integers the state of decimal128, into which their rows are merged.
func decimalSum(n spec.Number) fold {
	if !n.IsDecimal() {
		asInt192 := func(verb string) func(jen.Code) *jen.Statement {
			return func(x jen.Code) *jen.Statement { return call("widenDecimal128", asInt128(verb, n)(x)) }
		}
		return exactSum(192, asInt192("twice"), asInt192("widen"))
	}
	f := exactSum(n.Bits+64, apply("twice"+n.Name), apply("widen"+n.Name))
	f.neutral = func() *jen.Statement { return id(n.Go).Values() }
	return f
}

func compensatedSum(spec.Number) fold {
	step := func(s, x jen.Code) *jen.Statement { return method("add")(s, call("uncompensated", x)) }
	return fold{state: "compensated", step: step, merge: method("add"), neutral: zero}
}

// bitwise serves signed integers too, whose bits are the same.
func bitwise(op string) func(spec.Number) fold {
	return func(n spec.Number) fold {
		return fold{state: n.Go, step: operator(op), merge: operator(op), finish: same, neutral: zero}
	}
}

// and is the OR of inverted values.
func and(n spec.Number) fold { return inverted(bitwise("|")(n), n) }

// maximum keeps the value's rank: an unsigned number in the same order, so that zero is below all others.
func maximum(n spec.Number) fold {
	bits := strconv.Itoa(n.Bits)
	f := fold{
		state: "uint" + bits,
		merge: func(a, b jen.Code) *jen.Statement { return jen.Max(a, b) },
	}
	flipSign := func(x jen.Code) *jen.Statement {
		return jen.Parens(jen.Add(x).Op("^").Lit(1).Op("<<").Lit(n.Bits - 1))
	}
	switch n.Class {
	case spec.Float:
		f.telltale = true // only a NaN that is not canonical would have the least rank, or the greatest
		f.rank, f.finish = applyFrom(floatPkg, "Rank"+bits), applyFrom(floatPkg, "Unrank"+bits)
		f.neutral = func() *jen.Statement { return jen.Qual("math", "Inf").Call(jen.Lit(-1)) }
	case spec.Signed:
		f.rank = func(x jen.Code) *jen.Statement { return flipSign(call(f.state, x)) }
		f.finish = func(x jen.Code) *jen.Statement { return call(n.Go, flipSign(x)) }
		f.neutral = func() *jen.Statement { return jen.Qual("math", "Min"+n.Name) }
	case spec.Unsigned:
		f.finish, f.neutral = same, zero
	case spec.Boolean:
		return bitwise("|")(n)
	case spec.Wide:
		f.state, f.merge, f.rival = "rank"+bits, method("max"), same
		f.rank, f.finish = apply("rank"+n.Name), apply("unrank"+n.Name)
		f.neutral = func() *jen.Statement { return f.finish(id(f.state).Values()) }
	}
	f.step = f.merge
	return f
}

// minimum is the maximum of inverted ranks.
func minimum(n spec.Number) fold { return inverted(maximum(n), n) }

// inverted is f on states with every bit flipped, so that zero stands for the greatest value.
func inverted(f fold, n spec.Number) fold {
	flip := func(x jen.Code) *jen.Statement { return jen.Op("^").Add(x) }
	neutral := func() *jen.Statement { return jen.Qual("math", "Max"+n.Name) }
	rival := f.rival
	switch n.Class {
	case spec.Float:
		neutral = func() *jen.Statement { return jen.Qual("math", "NaN").Call() }
	case spec.Boolean:
		flip = func(x jen.Code) *jen.Statement { return jen.Parens(jen.Add(x).Op("^").Lit(1)) }
		neutral = func() *jen.Statement { return jen.Lit(1) }
	case spec.Wide:
		flip = func(x jen.Code) *jen.Statement { return jen.Parens(x).Dot("not").Call() }
		rival = flip
		neutral = func() *jen.Statement { return f.finish(flip(id(f.state).Values())) }
	}
	return fold{
		state: f.state, rank: f.rank, merge: f.merge, neutral: neutral, telltale: f.telltale, rival: rival,
		step:   func(s, x jen.Code) *jen.Statement { return f.step(s, flip(x)) },
		finish: func(x jen.Code) *jen.Statement { return f.finish(flip(x)) },
	}
}
