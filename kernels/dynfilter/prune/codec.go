package prune

import (
	"encoding/binary"
	"math"
	"slices"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/sieve"
)

type kind int

const (
	opaque kind = iota // stored values say nothing sure of decoded ones
	boolean
	signed
	unsigned
	bigEndian
	float
	text // or binary
)

// A codec converts between a filter's values and a column's plain encoding, which bounds and Bloom filters use.
type codec struct {
	kind  kind
	width int // stored bytes; 0 for text
	bits  int // of a decoded integer, which may have fewer than are stored
}

// codecOf leaves INT96, which has no order, and date64, which is scaled as it is read, opaque.
// So are decimals in BYTE_ARRAY: one value has many encodings there, and they can be truncated.
func codecOf(typ arrow.DataType, stored *schema.Column) codec {
	typ = column.StorageType(typ)
	id := typ.ID()
	switch physical := stored.PhysicalType(); physical {
	case parquet.Types.Boolean:
		if id == arrow.BOOL {
			return codec{kind: boolean, width: 1}
		}
	case parquet.Types.Int32, parquet.Types.Int64:
		return integerCodec(typ, physical.ByteSize())
	case parquet.Types.Float, parquet.Types.Double:
		if arrow.IsFloating(id) {
			return codec{kind: float, width: physical.ByteSize()}
		}
	case parquet.Types.ByteArray:
		if arrow.IsBaseBinary(id) {
			return codec{kind: text}
		}
	case parquet.Types.FixedLenByteArray:
		switch width := stored.TypeLength(); {
		case id == arrow.FIXED_SIZE_BINARY:
			return codec{kind: text}
		case id == arrow.FLOAT16 && width == 2:
			return codec{kind: float, width: width}
		case arrow.IsDecimal(id) && width > 0 && width <= typ.(arrow.FixedWidthDataType).Bytes():
			return codec{kind: bigEndian, width: width}
		}
	}
	return codec{}
}

func integerCodec(typ arrow.DataType, width int) codec {
	c := codec{kind: signed, width: width}
	switch id := typ.ID(); {
	case arrow.IsUnsignedInteger(id):
		c.kind = unsigned
	case arrow.IsInteger(id), arrow.IsDecimal(id):
	case id == arrow.DATE32, id == arrow.TIME32, id == arrow.TIME64, id == arrow.TIMESTAMP, id == arrow.DURATION:
	default:
		return codec{}
	}
	c.bits = min(typ.(arrow.FixedWidthDataType).BitWidth(), 8*width)
	return c
}

// sortsAs reports whether decoded values are in the given order of stored ones.
func (c codec) sortsAs(order schema.SortOrder) bool {
	switch c.kind {
	case opaque:
		return false
	case boolean:
		return true
	case unsigned, text:
		return order == schema.SortUNSIGNED
	}
	return order == schema.SortSIGNED
}

// decode refuses NaN, and an integer that would wrap as it is read.
func (c codec) decode(plain []byte) (sieve.Value, bool) {
	switch {
	case c.kind == text:
		return sieve.Value(plain), true
	case c.kind == opaque || len(plain) != c.width:
		return "", false
	case c.kind == bigEndian:
		return sieve.BigEndian(plain)
	}
	var padded [8]byte
	copy(padded[:], plain)
	word := binary.LittleEndian.Uint64(padded[:])
	switch c.kind {
	case boolean:
		return sieve.Uint(word), word <= 1
	case unsigned:
		return sieve.Uint(word), word>>c.bits == 0
	case signed:
		x := signExtend(word, 8*c.width)
		return sieve.Int(x), x == signExtend(word, c.bits)
	}
	x := floatOf(word, c.width)
	return sieve.Float(x), !math.IsNaN(x)
}

func signExtend(word uint64, bits int) int64 { return int64(word<<(64-bits)) >> (64 - bits) }

// encodings returns every way that the column can store v, which must not be NaN: none if it does not fit, and two for a float zero.
func (c codec) encodings(v sieve.Value) [][]byte {
	var plain []byte
	switch c.kind {
	case text:
		return [][]byte{[]byte(v)}
	case float:
		word := floatBits(v.Float(), c.width)
		plain = binary.LittleEndian.AppendUint64(nil, word)[:c.width]
		if v.Float() == 0 {
			other := slices.Clone(plain)
			other[c.width-1] ^= 0x80
			return [][]byte{plain, other}
		}
	case bigEndian:
		whole := v.TwosComplement()
		plain = whole[len(whole)-c.width:]
	default:
		plain = binary.LittleEndian.AppendUint64(nil, v.Word())[:c.width]
	}
	if back, ok := c.decode(plain); !ok || back != v {
		return nil
	}
	return [][]byte{plain}
}

const halfSign, halfInfinity = 0x8000, 0x7c00

func floatOf(word uint64, width int) float64 {
	switch width {
	case 8:
		return math.Float64frombits(word)
	case 4:
		return float64(math.Float32frombits(uint32(word)))
	}
	sign, exponent, fraction := 1-2*float64(word>>15), int(word>>10&0x1f), float64(word&0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(0x400+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	}
	return math.NaN()
}

// floatBits returns x's bits if a float of this width can hold it, and otherwise a neighbour's.
func floatBits(x float64, width int) uint64 {
	switch width {
	case 8:
		return math.Float64bits(x)
	case 4:
		return uint64(math.Float32bits(float32(x)))
	}
	word := uint64(sort.Search(halfInfinity, func(half int) bool { return floatOf(uint64(half), 2) >= math.Abs(x) }))
	if math.Signbit(x) {
		word |= halfSign
	}
	return word
}
