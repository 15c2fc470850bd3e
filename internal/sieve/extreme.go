package sieve

import (
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/internal/sortkey"
)

// Extreme follows the least or the greatest value of an ordered column.
type Extreme struct {
	best     Step
	hasValue bool

	routines simd.Routines
	values   Values
	marks    Marks
	rows     []uint32
}

// NewExtreme returns an Extreme of the filter's column at the given place.
func NewExtreme(routines simd.Routines, place int, greatest bool) *Extreme {
	return &Extreme{routines: routines, best: Step{Column: place, Order: sortkey.Order{Descending: greatest}}}
}

// Add takes a window, apart from the skipped rows, and reports whether it held a better value.
func (x *Extreme) Add(columns []*column.Column, w column.Window, skipped []uint32) bool {
	v, m := &x.values, &x.marks
	if v.Seek(columns[x.best.Column], w); v.allNull() {
		return false
	}
	if m.setAll(true); x.hasValue {
		v.markRange(m, x.routines, x.best.notAfter())
	}
	m.setRows(v.Nulls, false)
	m.setRows(skipped, false)
	if x.rows = m.Append(x.rows[:0], 0, w.N); len(x.rows) == 0 {
		return false
	}
	row, greatest := v.Extremes(x.rows)
	if x.best.Descending {
		row = greatest
	}
	value := v.At(row)
	improved := !x.hasValue || value != x.best.Value
	x.best.Value, x.hasValue = value, true
	return improved
}

// Term passes the rows that are as good as the best so far.
func (x *Extreme) Term() Term {
	if !x.hasValue {
		return nil
	}
	return Term{x.best}
}
