package simd

// Absorb adds one word to a stable hash. It does not call Mix, which is free to change.
func Absorb(hash, word uint64) uint64 {
	x := (hash + StableGamma) ^ word
	x = (x ^ x>>StableShift1) * StableFactor1
	x = (x ^ x>>StableShift2) * StableFactor2
	return x ^ x>>StableShift3
}
