package sieve

import (
	"iter"
	"math/bits"
)

type bitmap []uint32

func newBitmap(span uint64) bitmap { return make(bitmap, span/32+1) }

func (b bitmap) set(i uint64) { b[i/32] |= 1 << (i % 32) }

func (b bitmap) count() (n int) {
	for _, word := range b {
		n += bits.OnesCount32(word)
	}
	return n
}

// each yields the set bits from one to another.
func (b bitmap) each(from, to uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for at, keep := from/32, ^uint32(0)<<(from%32); at <= to/32; at, keep = at+1, ^uint32(0) {
			for word := b[at] & keep; word != 0; word &= word - 1 {
				if i := 32*at + uint64(bits.TrailingZeros32(word)); i > to || !yield(i) {
					return
				}
			}
		}
	}
}
