package simd

import (
	"encoding/binary"
	"math/bits"
)

// ExpandSeed derives the seed that Routines.Hash takes for keys of so many words.
func ExpandSeed(seed uint64, words int) []uint64 {
	expanded := make([]uint64, words+1)
	for i := range expanded {
		seed += 0x9e3779b97f4a7c15
		expanded[i] = Mix(seed)
	}
	expanded[0] |= 1<<32 | 1 // two odd multipliers
	return expanded
}

// Mix is the SplitMix64 finaliser: a bijection in which every bit affects every other.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// HashLong hashes a string of at least 16 bytes. A secret enters both factors
// of every product, so no choice of text zeroes one whatever the seed.
func HashLong(text []byte, secret *[3]uint64) uint64 {
	a, b := secret[0]+uint64(len(text))*secret[2], secret[2]
	tail := text[len(text)-16:]
	for ; len(text) > 32; text = text[32:] {
		a = absorb(a, text[:16], secret[1])
		b = absorb(b, text[16:32], secret[1])
	}
	if len(text) > 16 {
		a = absorb(a, text[:16], secret[1])
	}
	return bits.RotateLeft64(a, 23) + absorb(b, tail, secret[1])
}

func absorb(state uint64, block []byte, secret uint64) uint64 {
	hi, lo := bits.Mul64(binary.LittleEndian.Uint64(block)^secret, binary.LittleEndian.Uint64(block[8:])^state)
	return hi ^ lo
}
