package asm_test

import (
	"math"

	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/internal/stablehash"
)

// absorb also checks a column against the stable hash, and a second against the scalar step.
func absorb(c *trial) []any {
	hashes, first, second := guarded(c, make([]uint64, c.n)), noise[uint64](c, c.n), noise[uint64](c, c.n)
	c.Absorb(hashes, first)
	for i, word := range first {
		if want := stablehash.OfInteger(word); hashes[i] != want {
			c.Errorf("word %d of %d hashes to %x, want %x", i, c.n, hashes[i], want)
		}
	}
	c.Absorb(hashes, second)
	for i, word := range second {
		if want := simd.Absorb(stablehash.OfInteger(first[i]), word); hashes[i] != want {
			c.Errorf("pair %d of %d hashes to %x, want %x", i, c.n, hashes[i], want)
		}
	}
	return []any{hashes}
}

// marked returns the marks that call makes, having compared each with its definition.
func marked(c *trial, words []uint64, call func(marks []byte), passes func(word uint64) bool) []byte {
	marks := noise[byte](c, (c.n+7)/8)
	call(marks)
	for i, word := range words {
		if got := marks[i/8]>>(i%8)&1 == 1; got != passes(word) {
			c.Errorf("word %d of %d, %#x, is marked %v", i, c.n, word, got)
		}
	}
	return marks
}

// aroundRange draws words inside a range, at and beside its ends, and outside by one high bit.
func aroundRange(c *trial, base, span uint64) []uint64 {
	return drawn(c, c.n, func() uint64 {
		inside := c.Uint64N(max(span, 1))
		return base + []uint64{inside, inside, 0, span, span + 1, math.MaxUint64, inside ^ 1<<(31+c.IntN(33))}[c.IntN(7)]
	})
}

func someBase(c *trial) uint64 {
	return []uint64{0, math.MaxInt64 - 3, math.MaxUint64 - 3, c.Uint64()}[c.IntN(4)]
}

func markRange(c *trial) (all []any) {
	for _, span := range []uint64{0, c.Uint64() >> c.IntN(64), math.MaxInt64, 1 << 63, math.MaxUint64} {
		base := someBase(c)
		words := aroundRange(c, base, span)
		all = append(all, marked(c, words, func(marks []byte) { c.MarkRange(marks, words, base, span) },
			func(word uint64) bool { return word-base <= span }))
	}
	return all
}

func markBitmap(c *trial) (all []any) {
	for _, span := range []uint64{0, 31, 32, c.Uint64N(3000), 8*simd.FarBytes - 1} {
		base, bitmap := someBase(c), farFilter
		if size := int(span/32 + 1); size < len(bitmap) {
			bitmap = noise[uint32](c, size)
		}
		words := aroundRange(c, base, span)
		all = append(all, marked(c, words, func(marks []byte) { c.MarkBitmap(marks, words, base, span, bitmap) },
			func(word uint64) bool { at := word - base; return at <= span && bitmap[at/32]>>(at%32)&1 == 1 }))
	}
	return all
}

// markBloom has filters with 7 bits in 8 set, so that a third of the hashes pass and most others miss one bit.
func markBloom(c *trial) []any {
	count := 1 + c.IntN(9)
	filled := drawn(c, count*simd.BloomBlockWords, func() uint32 { return c.Uint32() | c.Uint32() | c.Uint32() })
	placed := drawn(c, c.n, func() uint64 { return c.Uint64()<<32 | c.Uint64N(uint64(count)) })
	probe := func(hashes []uint64, blocks []uint32, mask uint32) []byte {
		return marked(c, hashes, func(marks []byte) { c.MarkBloom(marks, hashes, blocks, mask) }, func(hash uint64) bool {
			for j, salt := range storedSalts {
				if blocks[int(uint32(hash)&mask)*simd.BloomBlockWords+j]>>(uint32(hash>>32)*salt>>27)&1 == 0 {
					return false
				}
			}
			return true
		})
	}
	return []any{
		probe(placed, filled, math.MaxUint32),
		probe(noise[uint64](c, c.n), filled, uint32(count-1)),
		probe(noise[uint64](c, c.n), farFilter, uint32(len(farFilter)/simd.BloomBlockWords-1)),
	}
}

// farFilter is large enough to be prefetched, which reads input ahead.
var farFilter = func() []uint32 {
	words := make([]uint32, simd.FarBytes/4)
	for i := range words {
		x := simd.Mix(uint64(i))
		words[i] = uint32(x | x>>16 | x>>32)
	}
	return words
}()

// storedSalts repeats the salts, so that a change to what encoded filters depend on fails.
var storedSalts = []uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef373, 0xa54ff53b, 0x510e527f, 0x9b05688d, 0x1f83d9ab, 0x5be0cd19}
