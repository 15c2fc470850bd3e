package preagg

import "fmt"

// Reason is why [Rewrite] declines. It is an error, for errors.Is and errors.As. More may be added.
type Reason uint8

// The reasons.
const (
	NotInner         Reason = iota + 1 // an outer, semi or anti join
	NoEquality                         // no plain column equality in the join condition
	Hinted                             // a join that carries a hint
	Nondeterministic                   // a nondeterministic expression
	SpecialInput                       // an aggregation of state, of sorted input or of changing key columns
	Distinct                           // CountDistinct, or keys with no aggregate
	OrderDependent                     // First, Last or AnyValue
	Collection                         // List, MinN or MaxN
	Quantile                           // Median or QuantileCont
	UserDefined                        // a user-defined function
	ReadsDimension                     // an aggregate of the dimension side
	ReadsBothSides                     // an aggregate of both sides
	MayFail                            // an input that could fail on a row that the join drops
)

var reasonTexts = [...]string{
	NotInner:         "the join is not an inner join",
	NoEquality:       "the join condition has no plain column equality",
	Hinted:           "the join carries a hint",
	Nondeterministic: "an expression is nondeterministic",
	SpecialInput:     "the input is state, is sorted or has changing key columns",
	Distinct:         "the query asks for distinct values",
	OrderDependent:   "an aggregate depends on the order of rows",
	Collection:       "an aggregate collects values",
	Quantile:         "an aggregate is a quantile",
	UserDefined:      "an aggregate is user-defined",
	ReadsDimension:   "an aggregate reads the dimension side",
	ReadsBothSides:   "an aggregate reads both sides of the join",
	MayFail:          "an aggregate's input could fail on a row that the join drops",
}

// functionReasons has 0 for a function that can move below a join. One that it does not list stays above.
var functionReasons = map[string]Reason{
	"count": 0, "sum": 0, "wide_sum": 0, "fsum": 0, "mean": 0, "min": 0, "max": 0, "arg_min": 0, "arg_max": 0,
	"var_samp": 0, "var_pop": 0, "stddev_samp": 0, "stddev_pop": 0, "covar_samp": 0, "covar_pop": 0, "corr": 0,
	"bool_and": 0, "bool_or": 0, "bit_and": 0, "bit_or": 0, "bit_xor": 0,

	"count_distinct": Distinct,
	"first":          OrderDependent, "last": OrderDependent, "any_value": OrderDependent,
	"list": Collection, "min_n": Collection, "max_n": Collection,
	"median": Quantile, "quantile_cont": Quantile,
}

func (r Reason) Error() string {
	if r == 0 || int(r) >= len(reasonTexts) {
		return fmt.Sprintf("reason %d", uint8(r))
	}
	return reasonTexts[r]
}
