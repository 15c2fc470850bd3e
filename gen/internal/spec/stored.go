package spec

// Stored hashes and encoded filters depend on the values in this file, so none may ever change.

// The stable hash adds StableGamma to a hash, XORs a word in, and applies SplitMix64's
// finaliser: x ^= x >> StableShift1, x *= StableFactor1, and so on.
const (
	StableGamma   uint64 = 0x9e3779b97f4a7c15
	StableShift1         = 30
	StableFactor1 uint64 = 0xbf58476d1ce4e5b9
	StableShift2         = 27
	StableFactor2 uint64 = 0x94d049bb133111eb
	StableShift3         = 31
)

// The shape of a Bloom filter.
const (
	BloomBlockWords = 8  // one AVX2 vector, and half a cache line
	BloomShift      = 27 // leaves the 5 bits that choose a bit of a word
)

// BloomSalts are the first 32 bits of the fractions of the square roots of the first eight primes, made odd.
var BloomSalts = [BloomBlockWords]uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef373, 0xa54ff53b, 0x510e527f, 0x9b05688d, 0x1f83d9ab, 0x5be0cd19}
