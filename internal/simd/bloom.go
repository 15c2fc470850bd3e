package simd

// BloomBlockWords makes a block of a Bloom filter one AVX2 vector, and half a cache line.
const BloomBlockWords = 8

// BloomSalts are the first 32 bits of the fractions of the square roots of the first
// eight primes, made odd. Encoded filters depend on them, so none may ever change.
var BloomSalts = [BloomBlockWords]uint32{0x6a09e667, 0xbb67ae85, 0x3c6ef373, 0xa54ff53b, 0x510e527f, 0x9b05688d, 0x1f83d9ab, 0x5be0cd19}
