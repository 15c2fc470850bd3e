package simd

import "encoding/binary"

// PackString packs at most InlineString bytes into two little-endian words: the
// bytes, zeros, and in the last byte the length plus one. No string packs to zero.
func PackString(text []byte) (lo, hi uint64) {
	// Overlapping loads cover each range of lengths without a loop or a copy.
	switch n, le := len(text), binary.LittleEndian; {
	case n >= 8:
		lo, hi = le.Uint64(text), le.Uint64(text[n-8:])>>(8*(16-n))
	case n >= 4:
		lo = uint64(le.Uint32(text)) | uint64(le.Uint32(text[n-4:]))<<(8*(n-4))
	case n > 0:
		lo = uint64(text[0]) | uint64(text[n/2])<<(8*(n/2)) | uint64(text[n-1])<<(8*(n-1))
	}
	return lo, hi | uint64(len(text)+1)<<56
}
