package sieve

import (
	"bytes"
	"encoding/binary"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

// Values reads a window of an ordered column in a filter's terms. The zero value is ready for Seek.
type Values struct {
	column.Reader
	layout column.Layout
	n      int
	words  []uint64 // nil until made

	wordScratch []uint64
	buffers     [2][integerBytes]byte
}

// Seek moves v to a window of c.
func (v *Values) Seek(c *column.Column, w column.Window) {
	v.Reader.Seek(c, w)
	v.layout, v.n, v.words = c.Layout, w.N, nil
}

func (v *Values) allNull() bool { return len(v.Nulls) == v.n }

func (v *Values) isFloat() bool {
	return v.layout.Kind == column.Float32 || v.layout.Kind == column.Float64
}

// isNarrow reports whether a value's word is all of it.
func (v *Values) isNarrow() bool { return !v.layout.Kind.IsBytes() && v.layout.Width <= 8 }

// wordsOf returns each number's Value.Word.
func (v *Values) wordsOf() []uint64 {
	if v.words != nil {
		return v.words
	}
	data := v.Values()
	if v.layout.Kind == column.Int64 || v.layout.Kind == column.Uint64 {
		v.words = cast.Slice[uint64](data)
		return v.words
	}
	v.words = column.Scratch(&v.wordScratch, v.n)
	switch v.layout.Kind {
	case column.Float32:
		ranks[float32](v.words, data)
	case column.Float64:
		ranks[float64](v.words, data)
	case column.Decimal128, column.Decimal256:
		for i, all, count := 0, cast.Slice[uint64](data), v.layout.Width/8; i < v.n; i++ {
			v.words[i] = all[i*count]
		}
	default:
		column.WidenIntegers(v.words, data, v.layout.Kind)
	}
	return v.words
}

func ranks[T float32 | float64](words []uint64, data []byte) {
	for i, x := range cast.Slice[T](data)[:len(words)] {
		words[i] = floatRank(float64(x))
	}
}

// bytesAt returns the Value of a row that is not null, using one of two buffers.
func (v *Values) bytesAt(row, buffer int) []byte {
	dst := v.buffers[buffer][:0]
	switch {
	case v.layout.Kind.IsBytes():
		return v.String(row)
	case v.isFloat():
		return binary.BigEndian.AppendUint64(dst, v.wordsOf()[row])
	case v.layout.Kind == column.Uint64:
		return appendWords(dst, []uint64{v.wordsOf()[row], 0})
	case v.isNarrow():
		return appendWords(dst, v.wordsOf()[row:row+1])
	}
	count := v.layout.Width / 8
	return appendWords(dst, cast.Slice[uint64](v.Values())[row*count:][:count])
}

// At returns the Value of a row that is not null. A string keeps one byte more than a filter can, to show that it was cut.
func (v *Values) At(row int) Value {
	value := v.bytesAt(row, 0)
	return Value(value[:min(len(value), MaxValueBytes+1)])
}

// Extremes returns which of the listed rows hold the least and the greatest value. There must be some, and none null.
func (v *Values) Extremes(rows []uint32) (least, greatest int) {
	least, greatest = int(rows[0]), int(rows[0])
	if !v.isNarrow() {
		for _, row := range rows[1:] {
			if value := v.bytesAt(int(row), 0); bytes.Compare(value, v.bytesAt(least, 1)) < 0 {
				least = int(row)
			} else if bytes.Compare(value, v.bytesAt(greatest, 1)) > 0 {
				greatest = int(row)
			}
		}
		return least, greatest
	}
	words, bias := v.wordsOf(), uint64(0)
	if v.layout.Kind.IsSigned() {
		bias = signBit
	}
	low, high := words[least]^bias, words[least]^bias
	for _, row := range rows {
		if rank := words[row] ^ bias; rank < low {
			low, least = rank, int(row)
		} else if rank > high {
			high, greatest = rank, int(row)
		}
	}
	return least, greatest
}

// markRange marks the values between r's ends. A null's mark is arbitrary.
func (v *Values) markRange(m *Marks, routines simd.Routines, r Range) {
	least, greatest := minInt64, maxInt64
	switch {
	case !r.HasLow && !r.HasHigh:
		m.setAll(true)
		return
	case !v.isNarrow():
		m.setAll(false)
		for row := range v.n {
			if r.contains(v.bytesAt(row, 0)) {
				m.set(uint32(row))
			}
		}
		return
	case v.isFloat():
		least, greatest = minusInfinity, nan
	case v.layout.Kind == column.Uint64:
		least, greatest = minUint64, maxUint64
	}
	if low, high, ok := r.clip(least, greatest); ok {
		routines.MarkRange(m.bytes(), v.wordsOf(), low.Word(), high.Word()-low.Word())
	} else {
		m.setAll(false)
	}
}
