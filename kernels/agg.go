package kernels

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/blockagg/blockagg/internal/pass"
)

// Agg is one aggregate. All skip nulls; with no values, counts are 0 and the rest are null.
type Agg pass.Handle

func (a Agg) spec() pass.Agg { return pass.Handle(a).Spec() }

// with returns a changed copy of a.
func (a Agg) with(change func(*pass.Agg)) Agg {
	spec := a.spec()
	change(&spec)
	return Agg(pass.Wrap(spec))
}

func newAgg(function string, columns ...string) Agg {
	name := function + "(" + strings.Join(columns, ", ") + ")"
	return Agg(pass.Wrap(pass.Agg{Func: function, Args: columns, Name: name}))
}

// As names the result column, which is otherwise named as in SQL: sum(x).
// State columns are named <name>_<part>.
func (a Agg) As(name string) Agg {
	return a.with(func(spec *pass.Agg) { spec.Name = cmp.Or(name, spec.Name) })
}

// Where makes the aggregate skip the rows where boolCol is false or null. Their groups still exist.
// A step that reads state ignores it.
func (a Agg) Where(boolCol string) Agg {
	return a.with(func(spec *pass.Agg) { spec.Filter = boolCol })
}

// Name returns the name of the result column.
func (a Agg) Name() string { return a.spec().Name }

// CountAll counts rows, as an int64.
func CountAll() Agg { return newAgg("count").As("count(*)") }

// Count counts the values of col that are not null, as an int64.
func Count(col string) Agg { return newAgg("count", col) }

// CountDistinct counts the distinct values of col exactly, as an int64. Values are equal when they would be as keys.
func CountDistinct(col string) Agg {
	return newAgg("count_distinct", col).As("count(distinct " + col + ")")
}

// Sum adds up numbers. Integers give an exact int64, or uint64 if they are
// unsigned, and decimals one of 38 digits, or 76 for decimal256. [ErrOverflow]
// comes only if the result does not fit. Floats give a float64.
func Sum(col string) Agg { return newAgg("sum", col) }

// WideSum adds up integers exactly, as a decimal128(38, 0).
func WideSum(col string) Agg { return newAgg("wide_sum", col) }

// FSum adds up numbers as a float64 with compensation for rounding, in merges too.
func FSum(col string) Agg { return newAgg("fsum", col) }

// Mean averages numbers as a float64, from the exact sum if they are integers or decimals.
func Mean(col string) Agg { return newAgg("mean", col) }

// Min finds the least value, in col's value type. NaN is the largest float, -0
// is below +0, false is below true, and strings compare by bytes.
func Min(col string) Agg { return newAgg("min", col) }

// Max finds the greatest value, in the order of [Min].
func Max(col string) Agg { return newAgg("max", col) }

// MinN lists the n least values, from the least up.
func MinN(col string, n int) Agg { return topN("min", col, n) }

// MaxN lists the n greatest values, from the greatest down.
func MaxN(col string, n int) Agg { return topN("max", col, n) }

func topN(function, col string, n int) Agg {
	a := newAgg(function+"_n", col).As(fmt.Sprintf("%s(%s, %d)", function, col, n))
	return a.with(func(spec *pass.Agg) { spec.N = n })
}

// ArgMin returns col from the row where by is least, among rows where neither is null. Any tied row may win.
func ArgMin(col, by string) Agg { return newAgg("arg_min", col, by) }

// ArgMax is [ArgMin] for the greatest.
func ArgMax(col, by string) Agg { return newAgg("arg_max", col, by) }

// VarSamp is the sample variance, which needs two values.
func VarSamp(col string) Agg { return newAgg("var_samp", col) }

// VarPop is the population variance.
func VarPop(col string) Agg { return newAgg("var_pop", col) }

// StddevSamp is the square root of [VarSamp].
func StddevSamp(col string) Agg { return newAgg("stddev_samp", col) }

// StddevPop is the square root of [VarPop].
func StddevPop(col string) Agg { return newAgg("stddev_pop", col) }

// CovarSamp is the sample covariance over the rows where neither column is null, and needs two.
func CovarSamp(x, y string) Agg { return newAgg("covar_samp", x, y) }

// CovarPop is the population covariance.
func CovarPop(x, y string) Agg { return newAgg("covar_pop", x, y) }

// Corr is Pearson's correlation. It is null where either variance is zero.
func Corr(x, y string) Agg { return newAgg("corr", x, y) }

// BoolAnd is true if all values are.
func BoolAnd(col string) Agg { return newAgg("bool_and", col) }

// BoolOr is true if any value is.
func BoolOr(col string) Agg { return newAgg("bool_or", col) }

// BitAnd is the bitwise AND of integers, in their type.
func BitAnd(col string) Agg { return newAgg("bit_and", col) }

// BitOr is the bitwise OR of integers, in their type.
func BitOr(col string) Agg { return newAgg("bit_or", col) }

// BitXor is the bitwise XOR of integers, in their type.
func BitXor(col string) Agg { return newAgg("bit_xor", col) }

// First is the first value that is not null. With several threads, the order between batches is unspecified.
func First(col string) Agg { return newAgg("first", col) }

// Last is the last value that is not null, in the order of [First].
func Last(col string) Agg { return newAgg("last", col) }

// AnyValue is some value that is not null.
func AnyValue(col string) Agg { return newAgg("any_value", col) }

// List lists the values that are not null, in the order of [First].
func List(col string) Agg { return newAgg("list", col) }

// Median is [QuantileCont] at 0.5.
func Median(col string) Agg { return newAgg("median", col) }

// QuantileCont is the exact quantile q, from 0 to 1, as a float64. It interpolates
// between neighbours, and keeps every value until the group is output.
func QuantileCont(col string, q float64) Agg {
	a := newAgg("quantile_cont", col).As(fmt.Sprintf("quantile_cont(%s, %v)", col, q))
	return a.with(func(spec *pass.Agg) { spec.Quantile = q })
}
