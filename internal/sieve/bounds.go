package sieve

import (
	"cmp"
	"slices"

	"github.com/blockagg/blockagg/internal/sortkey"
)

// Term is a place in an order of rows, with a Step for each sort column as far as it is known.
// A row passes unless it comes after that place. With no steps, all do.
type Term []Step

// Step is a Term's value in one column.
type Step struct {
	Column int
	sortkey.Order
	IsNull bool
	Value  Value
}

// NewBounds returns the filter of some terms, whose values came from [Values.At]. It takes them over.
func NewBounds(columns []Column, terms []Term) *Filter {
	for i, term := range terms {
		terms[i] = term.cut()
	}
	return &Filter{Columns: columns, Bounds: terms}
}

// cut ends a term at its first string that is too long, a little later in the order.
func (t Term) cut() Term {
	for i, step := range t {
		if len(step.Value) <= MaxValueBytes {
			continue
		}
		var ok bool
		if step.Descending {
			t[i].Value = cutDown(step.Value)
		} else if t[i].Value, ok = cutUp(step.Value); !ok {
			return t[:i]
		}
		return t[:i+1]
	}
	return t
}

// notAfter returns the column's values that come before s or tie with it.
func (s Step) notAfter() Range {
	switch {
	case s.IsNull:
		return Range{Nulls: true, NoValues: s.NullsFirst}
	case s.Descending:
		return Range{Low: s.Value, HasLow: true, Nulls: s.NullsFirst}
	}
	return Range{High: s.Value, HasHigh: true, Nulls: s.NullsFirst}
}

func (s Step) notBefore() Range {
	s.Descending, s.NullsFirst = !s.Descending, !s.NullsFirst
	return s.notAfter()
}

func (s Step) compare(other Step) int {
	switch {
	case s.IsNull != other.IsNull && s.IsNull == s.NullsFirst:
		return -1
	case s.IsNull != other.IsNull:
		return 1
	case s.Descending:
		return cmp.Compare(other.Value, s.Value)
	}
	return cmp.Compare(s.Value, other.Value)
}

// isTighter reports whether t passes less than other.
func (t Term) isTighter(other Term) (bool, error) {
	order := 0
	for i, step := range t[:min(len(t), len(other))] {
		if step.Column != other[i].Column || step.Order != other[i].Order {
			return false, errUnlike
		}
		order = cmp.Or(order, step.compare(other[i]))
	}
	return cmp.Or(order, len(other)-len(t)) < 0, nil
}

// Tighten returns the bounds that have the tighter of each pair of terms, which is have itself if none
// of next's is. That passes no more than their AND, and is safe because each term serves an aggregate of its own.
func Tighten(have, next *Filter) (*Filter, error) {
	switch {
	case have != nil && have.Keys != nil || next != nil && next.Keys != nil:
		return have, errUnlike
	case have == nil || next == nil:
		return cmp.Or(have, next), nil
	case !sameDomains(have.Columns, next.Columns) || len(have.Bounds) != len(next.Bounds):
		return have, errUnlike
	}
	tightest := have
	for i, term := range next.Bounds {
		tighter, err := term.isTighter(have.Bounds[i])
		if err != nil {
			return have, err
		}
		if tighter && tightest == have {
			tightest = &Filter{Columns: have.Columns, Bounds: slices.Clone(have.Bounds)}
		}
		if tighter {
			tightest.Bounds[i] = term
		}
	}
	return tightest, nil
}
