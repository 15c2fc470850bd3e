package sieve

import "slices"

// Range is some of a column's values. The zero value is all of them, without null.
type Range struct {
	Low, High       Value // inclusive
	HasLow, HasHigh bool
	NoValues        bool // it holds at most null
	Nulls           bool
	// Values, unless nil, lists in order all that it holds. A float zero there stands for both.
	Values []Value
}

func (r Range) contains(value []byte) bool {
	return (!r.HasLow || string(value) >= string(r.Low)) && (!r.HasHigh || string(value) <= string(r.High))
}

// clip returns the part of r from low to high, and whether there is any.
func (r Range) clip(low, high Value) (Value, Value, bool) {
	if r.HasLow {
		low = max(low, r.Low)
	}
	if r.HasHigh {
		high = min(high, r.High)
	}
	return low, high, low <= high && !r.NoValues
}

// span returns how far an integer range reaches past Low, if it lies within int64.
func (r Range) span() (uint64, bool) {
	if r.NoValues || !r.HasLow || !r.HasHigh || r.Low < minInt64 || r.High > maxInt64 {
		return 0, false
	}
	return r.High.Word() - r.Low.Word(), true
}

func (r Range) union(other Range) Range {
	nulls := r.Nulls || other.Nulls
	switch {
	case other.NoValues:
	case r.NoValues:
		r = other
	default:
		r.Low, r.HasLow = min(r.Low, other.Low), r.HasLow && other.HasLow
		r.High, r.HasHigh = max(r.High, other.High), r.HasHigh && other.HasHigh
		both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(r.Values, other.Values))))
		if r.Values == nil || other.Values == nil || len(both) > MaxSetValues {
			both = nil
		}
		r.Values = both
	}
	r.Nulls = nulls
	return r
}
