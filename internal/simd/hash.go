package simd

// SecretWords is the length of the secret that Routines.HashStrings takes.
const SecretWords = 16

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
