package accumulators

import "math/bits"

// int128 is a two's complement integer, laid out as Arrow's decimal128 is on a little-endian CPU.
type int128 struct {
	lo uint64
	hi int64
}

// decimal38 is 10^38, the first magnitude that decimal128 cannot hold.
var decimal38 = int128{lo: 0x098a224000000000, hi: 0x4b3b4ca85a86c47a}

func widenInt64(v int64) int128   { return int128{uint64(v), v >> 63} }
func widenUint64(v uint64) int128 { return int128{lo: v} }

// add wraps around.
func (a int128) add(b int128) int128 {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	hi, _ := bits.Add64(uint64(a.hi), uint64(b.hi), carry)
	return int128{lo, int64(hi)}
}

func (a int128) negate() int128 { return int128{^a.lo, ^a.hi}.add(int128{lo: 1}) }

func (a int128) less(b int128) bool { return a.hi < b.hi || a.hi == b.hi && a.lo < b.lo }

func (a int128) fitsInt64() bool { return a.hi == int64(a.lo)>>63 }

func (a int128) fitsDecimal() bool {
	return a.fitsInt64() || a.less(decimal38) && decimal38.negate().less(a)
}

func (a int128) float() float64 {
	if a.fitsInt64() {
		return float64(int64(a.lo))
	}
	sign := 1.0
	if a.hi < 0 {
		a, sign = a.negate(), -1
	}
	return sign * (float64(uint64(a.hi))*0x1p64 + float64(a.lo))
}
