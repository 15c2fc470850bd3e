package prune

import (
	"encoding/binary"
	"math"
)

// arrow-go does not export its Thrift reader, and only the first fields of two headers are needed.
// In Thrift's compact protocol a field starts with a byte: how far its number is past the last one's, then its type.
const (
	nextInt32  = 0x15
	structType = 0x0c
)

// cutInt32 reads the next field, if it is a 32-bit integer and none was left out before it.
func cutInt32(data []byte) (value int64, rest []byte, ok bool) {
	if len(data) == 0 || data[0] != nextInt32 {
		return 0, data, false
	}
	value, n := binary.Varint(data[1:])
	if n <= 0 || value < math.MinInt32 || value > math.MaxInt32 {
		return 0, data, false
	}
	return value, data[1+n:], true
}

// valuesInPage returns the number of values and nulls that the header of a data page states, and 0 for anything else.
func valuesInPage(data []byte) int64 {
	const dataHeader, dataHeaderV2 = 5, 8
	field := 0
	for ok := true; ok; field++ { // the type, two sizes and perhaps a checksum
		_, data, ok = cutInt32(data)
	}
	if len(data) == 0 || data[0]&0x0f != structType {
		return 0
	}
	if field += int(data[0]>>4) - 1; field != dataHeader && field != dataHeaderV2 {
		return 0
	}
	values, _, _ := cutInt32(data[1:])
	return values
}
