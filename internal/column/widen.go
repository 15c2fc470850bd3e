package column

import "github.com/blockagg/blockagg/internal/cast"

// WidenIntegers extends len(words) integers or bools of a kind to 64 bits.
func WidenIntegers(words []uint64, values []byte, kind Kind) {
	switch kind {
	case Int8:
		widen[int8](words, values)
	case Int16:
		widen[int16](words, values)
	case Int32:
		widen[int32](words, values)
	case Bool, Uint8:
		widen[uint8](words, values)
	case Uint16:
		widen[uint16](words, values)
	case Uint32:
		widen[uint32](words, values)
	default:
		copy(words, cast.Slice[uint64](values))
	}
}

func widen[T int8 | int16 | int32 | uint8 | uint16 | uint32](words []uint64, values []byte) {
	for i, value := range cast.Slice[T](values)[:len(words)] {
		words[i] = uint64(value)
	}
}
