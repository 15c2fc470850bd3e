package column

import "math"

// CanonicalFloat64 gives all NaNs one form, and both zeros.
func CanonicalFloat64(bits uint64) uint64 {
	const infinity, quietNaN = 0x7ff0 << 48, 0x7ff8 << 48
	if bits<<1 == 0 {
		bits = 0
	}
	if bits&math.MaxInt64 > infinity {
		bits = quietNaN
	}
	return bits
}

// CanonicalFloat32 is CanonicalFloat64 for a float32.
func CanonicalFloat32(bits uint32) uint32 {
	const infinity, quietNaN = 0x7f80 << 16, 0x7fc0 << 16
	if bits<<1 == 0 {
		bits = 0
	}
	if bits&math.MaxInt32 > infinity {
		bits = quietNaN
	}
	return bits
}

const (
	halfInfinity     = 0x7c00
	halfLeastNormal  = 0x0400
	halfExtraBits    = 13 // of a float32's fraction
	halfExponentBias = (127 - 15) << 23
)

// widenHalf returns the float32 that equals a float16. arrow-go's conversions get subnormal numbers wrong.
func widenHalf(half uint16) uint32 {
	sign, size := uint32(half>>15)<<31, uint32(half&math.MaxInt16)
	switch {
	case size >= halfInfinity:
		return sign | 0xff<<23 | size<<halfExtraBits
	case size >= halfLeastNormal:
		return sign | (size<<halfExtraBits + halfExponentBias)
	}
	return sign | math.Float32bits(float32(size)*0x1p-24)
}

// narrowHalf is the inverse of widenHalf.
func narrowHalf(single uint32) uint16 {
	sign, size := uint16(single>>31)<<15, single&math.MaxInt32
	switch {
	case size >= 0xff<<23:
		return sign | uint16(size>>halfExtraBits)&math.MaxInt16
	case size >= halfLeastNormal<<halfExtraBits+halfExponentBias:
		return sign | uint16((size-halfExponentBias)>>halfExtraBits)
	}
	return sign | uint16(math.Float32frombits(size)*0x1p24)
}
