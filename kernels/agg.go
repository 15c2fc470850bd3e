package kernels

import (
	"cmp"
	"strings"

	"github.com/blockagg/blockagg/internal/pass"
)

// Agg is one aggregate. All skip nulls; with no values, counts are 0 and the rest are null.
type Agg struct{ spec pass.Agg }

func newAgg(function string, columns ...string) Agg {
	name := function + "(" + strings.Join(columns, ", ") + ")"
	return Agg{pass.Agg{Func: function, Args: columns, Name: name}}
}

// As names the result column, which is otherwise named as in SQL: sum(x).
// State columns are named <name>_<part>.
func (a Agg) As(name string) Agg {
	a.spec.Name = cmp.Or(name, a.spec.Name)
	return a
}

// Name returns the name of the result column.
func (a Agg) Name() string { return a.spec.Name }

// CountAll counts rows, as an int64.
func CountAll() Agg { return newAgg("count").As("count(*)") }

// Count counts the values of col that are not null, as an int64.
func Count(col string) Agg { return newAgg("count", col) }

// Sum adds up numbers. Integers give an exact int64, or uint64 if they are
// unsigned, and [ErrOverflow] only if the result does not fit. Floats give a float64.
func Sum(col string) Agg { return newAgg("sum", col) }

// Mean averages numbers as a float64, from the exact sum if they are integers.
func Mean(col string) Agg { return newAgg("mean", col) }

// Min finds the least value, in col's value type. NaN is the largest float, and -0 is below +0.
func Min(col string) Agg { return newAgg("min", col) }

// Max finds the greatest value, in the order of [Min].
func Max(col string) Agg { return newAgg("max", col) }
