package accumulators

import (
	"math"

	"github.com/blockagg/blockagg/internal/pass"
)

// The state of a sum is zero bytes only until its first value, so it needs no mark
// beside it to tell a sum of 0 from a null. Per-row loops inline plus.

// floatSum is a negated sum. It starts from -0, which adding never gives again once a value's -0 counts as +0.
type floatSum float64

func (s floatSum) plus(v float64) floatSum   { return -(floatSum(v) + 0 - s) }
func (s floatSum) merge(t floatSum) floatSum { return -(-s - t) }

func (s floatSum) value() float64 {
	if math.IsNaN(float64(s)) {
		return math.NaN() // whose sign has not been flipped
	}
	return 0 - float64(s)
}

func floatSums(dst []float64, rows []pass.Row, offset int) {
	for i, row := range rows {
		dst[i] = pass.At[floatSum](row, offset).value()
	}
}

// These are twice an exact sum, plus one. Each has a word more than its values, which 2^62 rows cannot overflow.
type (
	sum128 int128
	sum192 int192
	sum320 int320
)

func twiceInt64(v int64) int128   { return int128{uint64(v) << 1, v >> 63} }
func twiceUint64(v uint64) int128 { return int128{v << 1, int64(v >> 63)} }

func twiceDecimal128(v int128) int192 {
	return int192{v.lo << 1, uint64(v.hi)<<1 | v.lo>>63, uint64(v.hi >> 63)}
}

func twiceDecimal256(v int256) int320 {
	return int320{v.w0 << 1, v.w1<<1 | v.w0>>63, v.w2<<1 | v.w1>>63, v.w3<<1 | v.w2>>63, signWord(v.w3)}
}

func (s sum128) plus(twice int128) sum128 { return sum128(int128{s.lo | 1, s.hi}.add(twice)) }
func (s sum192) plus(twice int192) sum192 { return sum192(int192{s.w0 | 1, s.w1, s.w2}.add(twice)) }

func (s sum320) plus(twice int320) sum320 {
	s[0] |= 1
	return sum320(int320(s).add(twice))
}

func (s sum128) merge(t sum128) sum128 {
	s.lo, t.lo = s.lo|t.lo&1, t.lo&^1
	return sum128(int128(s).add(int128(t)))
}

func (s sum192) merge(t sum192) sum192 {
	s.w0, t.w0 = s.w0|t.w0&1, t.w0&^1
	return sum192(int192(s).add(int192(t)))
}

func (s sum320) merge(t sum320) sum320 {
	s[0], t[0] = s[0]|t[0]&1, t[0]&^1
	return sum320(int320(s).add(int320(t)))
}

func (s sum128) value() int128 { return int128{s.lo>>1 | uint64(s.hi)<<63, s.hi >> 1} }

func (s sum192) value() int192 {
	return int192{s.w0>>1 | s.w1<<63, s.w1>>1 | s.w2<<63, uint64(int64(s.w2) >> 1)}
}

func (s sum320) value() int320 {
	return int320{s[0]>>1 | s[1]<<63, s[1]>>1 | s[2]<<63, s[2]>>1 | s[3]<<63, s[3]>>1 | s[4]<<63, uint64(int64(s[4]) >> 1)}
}

// exactSums sets dst to a fold's sums of integers or of decimal128. One that is beyond
// 128 bits is given as one that no result or state can hold.
func (f *fold) exactSums(dst []int128, g *pass.Groups) {
	dst, offset := dst[:len(g.Rows)], f.offset
	if f.isSum96() {
		for i, row := range g.Rows {
			dst[i] = pass.At[sum96](row, offset).value()
		}
		return
	}
	if f.key.ops == opSum {
		for i, row := range g.Rows {
			dst[i] = pass.At[sum128](row, offset).value()
		}
		return
	}
	for i, row := range g.Rows {
		sum := pass.At[sum192](row, offset).value()
		if dst[i] = (int128{sum.w0, int64(sum.w1)}); sum.w2 != signWord(sum.w1) {
			dst[i] = decimal38
		}
	}
}
