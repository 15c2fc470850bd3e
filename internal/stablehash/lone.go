package stablehash

import (
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/simd"
)

// OfString is the hash of a key that is one string.
func OfString(text []byte) uint64 { return simd.Absorb(0, xxh64(text)) }

// OfFloat is the hash of a key that is one float.
func OfFloat(x float64) uint64 {
	var word [1]uint64
	floats[float64](word[:], cast.Bytes([]float64{x}))
	return simd.Absorb(0, word[0])
}

// OfInteger is the hash of a key that is one integer of some words, lowest first.
func OfInteger(words ...uint64) uint64 {
	var word [1]uint64
	wide(word[:], words, len(words))
	return simd.Absorb(0, word[0])
}
