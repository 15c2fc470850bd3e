package simd

import "encoding/binary"

// PackString packs at most InlineString bytes into two little-endian words: the
// bytes, zeros, and in the last byte the length plus one. No string packs to zero.
func PackString(text []byte) (lo, hi uint64) {
	var packed [16]byte
	copy(packed[:], text)
	packed[15] = byte(len(text) + 1)
	return binary.LittleEndian.Uint64(packed[:]), binary.LittleEndian.Uint64(packed[8:])
}
