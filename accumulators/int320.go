package accumulators

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
)

// These are two's complement integers, lowest word first. Their additions wrap around.
// The first two are structs because the compiler keeps those in registers.
type (
	int192 struct{ w0, w1, w2 uint64 }
	int256 struct{ w0, w1, w2, w3 uint64 }
	int320 [5]uint64
)

// signWord is the word that extends a number whose top word is given.
func signWord(top uint64) uint64 { return uint64(int64(top) >> 63) }

func widenDecimal128(v int128) int192 { return int192{v.lo, uint64(v.hi), uint64(v.hi >> 63)} }
func widenDecimal256(v int256) int320 { return int320{v.w0, v.w1, v.w2, v.w3, signWord(v.w3)} }

func (a int192) widen() int320 { return int320{a.w0, a.w1, a.w2, signWord(a.w2), signWord(a.w2)} }

func (a int192) add(b int192) int192 {
	w0, carry := bits.Add64(a.w0, b.w0, 0)
	w1, carry := bits.Add64(a.w1, b.w1, carry)
	w2, _ := bits.Add64(a.w2, b.w2, carry)
	return int192{w0, w1, w2}
}

func (a int320) add(b int320) int320 {
	w0, carry := bits.Add64(a[0], b[0], 0)
	w1, carry := bits.Add64(a[1], b[1], carry)
	w2, carry := bits.Add64(a[2], b[2], carry)
	w3, carry := bits.Add64(a[3], b[3], carry)
	w4, _ := bits.Add64(a[4], b[4], carry)
	return int320{w0, w1, w2, w3, w4}
}

func (a int320) isNegative() bool { return int64(a[4]) < 0 }

func (a int320) negate() int320 {
	return int320{^a[0], ^a[1], ^a[2], ^a[3], ^a[4]}.add(int320{1})
}

func (a int320) abs() int320 {
	if a.isNegative() {
		return a.negate()
	}
	return a
}

// within reports whether |a| < limit.
func (a int320) within(limit *int320) bool {
	var borrow uint64
	for i, word := range a.abs() {
		_, borrow = bits.Sub64(word, limit[i], borrow)
	}
	return borrow != 0
}

// float rounds once.
func (a int320) float() float64 {
	if sign := signWord(a[0]); a == (int320{a[0], sign, sign, sign, sign}) {
		return float64(int64(a[0]))
	}
	words, top := a.abs(), len(a)-1
	for top > 1 && words[top] == 0 {
		top--
	}
	shift := bits.LeadingZeros64(words[top])
	leading, rest := words[top]<<shift|words[top-1]>>(64-shift), words[top-1]<<shift
	for _, word := range words[:top-1] {
		rest |= word
	}
	// The lowest bit stands for all that were cut off, so that a near tie is not taken for one.
	magnitude := math.Ldexp(float64(leading|min(rest, 1)), 64*top-shift)
	if a.isNegative() {
		return -magnitude
	}
	return magnitude
}

func (a int320) big() *big.Int {
	n, words := new(big.Int), a.abs()
	for _, word := range slices.Backward(words[:]) {
		n.Lsh(n, 64).Or(n, new(big.Int).SetUint64(word))
	}
	if a.isNegative() {
		n.Neg(n)
	}
	return n
}

// int320Of converts a number that fits.
func int320Of(n *big.Int) (a int320) {
	rest, mask := new(big.Int).Set(n), new(big.Int).SetUint64(math.MaxUint64)
	for i := range a {
		a[i] = new(big.Int).And(rest, mask).Uint64()
		rest.Rsh(rest, 64)
	}
	return a
}
