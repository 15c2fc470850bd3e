package pass

import "slices"

// Agg describes one aggregate.
type Agg struct {
	Func string
	Args []string // column names
	Name string
	// Filter, unless empty, names a bool column. Rows where it is not true count as having no value.
	Filter   string
	Quantile float64 // of quantile_cont
	N        int     // of min_n and max_n
	User     *User   // of a user-defined aggregate
}

// Columns names all that the aggregate reads of a row.
func (a Agg) Columns() []string {
	if a.Filter == "" {
		return a.Args
	}
	return append(slices.Clip(a.Args), a.Filter)
}

// Handle carries an Agg inside a public type without showing it.
type Handle struct{ spec Agg }

// Wrap returns a Handle of spec.
func Wrap(spec Agg) Handle { return Handle{spec} }

// Spec returns what was wrapped.
func (h Handle) Spec() Agg { return h.spec }
