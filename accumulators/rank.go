package accumulators

import "math/bits"

// A rank is an unsigned number in the same order as the value that it stands
// for, so that a row's zero bytes are below every value. Package floatorder ranks floats.

type (
	rank64  struct{ word uint64 }
	rank128 struct{ lo, hi uint64 }
	rank256 struct{ lo, hi rank128 }
)

func (a rank64) not() rank64   { return rank64{^a.word} }
func (a rank128) not() rank128 { return rank128{^a.lo, ^a.hi} }
func (a rank256) not() rank256 { return rank256{a.lo.not(), a.hi.not()} }

func (a rank64) less(b rank64) bool   { return a.word < b.word }
func (a rank128) less(b rank128) bool { return a.borrow(b, 0) != 0 }
func (a rank256) less(b rank256) bool { return a.hi.borrow(b.hi, a.lo.borrow(b.lo, 0)) != 0 }

func (a rank64) max(b rank64) rank64 { return rank64{max(a.word, b.word)} }

// max has no branch, which groups of a few rows would mispredict.
func (a rank128) max(b rank128) rank128 {
	less := -a.borrow(b, 0)
	return rank128{a.lo ^ (a.lo^b.lo)&less, a.hi ^ (a.hi^b.hi)&less}
}

func (a rank256) max(b rank256) rank256 {
	if a.hi.borrow(b.hi, a.lo.borrow(b.lo, 0)) != 0 {
		return b
	}
	return a
}

// borrow is 1 if a - b - owed is negative.
func (a rank128) borrow(b rank128, owed uint64) uint64 {
	_, owed = bits.Sub64(a.lo, b.lo, owed)
	_, owed = bits.Sub64(a.hi, b.hi, owed)
	return owed
}

func rankDecimal128(v int128) rank128   { return rank128{v.lo, uint64(v.hi) ^ signBit} }
func unrankDecimal128(r rank128) int128 { return int128{r.lo, int64(r.hi ^ signBit)} }

func rankDecimal256(v int256) rank256 {
	return rank256{rank128{v.w0, v.w1}, rank128{v.w2, v.w3 ^ signBit}}
}

func unrankDecimal256(r rank256) int256 {
	return int256{r.lo.lo, r.lo.hi, r.hi.lo, r.hi.hi ^ signBit}
}

// Intervals compare field by field, since a month is no fixed number of days.
type (
	dayTime      struct{ days, milliseconds int32 }
	monthDayNano struct {
		months, days int32
		nanoseconds  int64
	}
)

const pairSigns = signBit | 1<<31

func rankPair(major, minor int32) uint64 {
	return (uint64(major)<<32 | uint64(uint32(minor))) ^ pairSigns
}

func unrankPair(rank uint64) (major, minor int32) {
	rank ^= pairSigns
	return int32(rank >> 32), int32(rank)
}

func rankDayTime(v dayTime) rank64 { return rank64{rankPair(v.days, v.milliseconds)} }

func unrankDayTime(r rank64) dayTime {
	days, milliseconds := unrankPair(r.word)
	return dayTime{days, milliseconds}
}

func rankMonthDayNano(v monthDayNano) rank128 {
	return rank128{uint64(v.nanoseconds) ^ signBit, rankPair(v.months, v.days)}
}

func unrankMonthDayNano(r rank128) monthDayNano {
	months, days := unrankPair(r.hi)
	return monthDayNano{months, days, int64(r.lo ^ signBit)}
}
