package keytype

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

// Widener presents a column in the type that Common chose for it.
type Widener struct {
	typ     arrow.DataType
	allNull bool
	wide    *column.Column
	reader  column.Reader
	words   []uint64
}

// NewWidener returns a Widener of a field to typ.
func NewWidener(field arrow.Field, typ arrow.DataType, routines simd.Routines) *Widener {
	allNull := column.StorageType(field.Type).ID() == arrow.NULL
	return &Widener{typ: typ, allNull: allNull, wide: column.New(arrow.Field{Name: field.Name, Type: typ}, routines)}
}

// Widen returns a column of c's first n rows, which is valid until the next call.
func (w *Widener) Widen(c *column.Column, n int) (*column.Column, error) {
	if w.allNull {
		return w.wide, w.wide.Bind(array.MakeArrayOfNull(memory.NewGoAllocator(), w.typ, n).Data(), 0, n)
	}
	var out column.Output // on the Go heap, so it needs no release
	r := &w.reader
	r.Seek(c, column.Window{N: n})
	if c.Kind.IsBytes() {
		return w.wide, w.wide.Bind(out.Copy(w.typ, r), 0, n)
	}
	count := w.wide.Width / 8
	words := column.Scratch(&w.words, n*count)
	switch values := r.Values(); c.Kind {
	case column.Float32:
		doubles := cast.Slice[float64](cast.Bytes(words))
		for i, single := range cast.Slice[float32](values) {
			doubles[i] = float64(single)
		}
	case column.Decimal128:
		for i, value := range cast.Slice[[2]uint64](values) {
			sign := uint64(int64(value[1]) >> 63)
			*(*[4]uint64)(words[4*i:]) = [4]uint64{value[0], value[1], sign, sign}
		}
	default:
		if column.WidenIntegers(words[:n], values, c.Kind); count > 1 {
			spread(words, count, c.Kind.IsSigned())
		}
	}
	return w.wide, w.wide.Bind(out.Array(w.typ, n, r.Nulls, memory.NewBufferBytes(cast.Bytes(words))), 0, n)
}

// spread turns the integers at the start of words into count words each, lowest first.
// It works from the end, so that none is overwritten before it is read.
func spread(words []uint64, count int, signed bool) {
	var signMask uint64
	if signed {
		signMask = ^signMask
	}
	for i := len(words)/count - 1; i >= 0; i-- {
		value, wide := words[i], words[i*count:][:count]
		wide[0] = value
		for j := 1; j < count; j++ {
			wide[j] = uint64(int64(value)>>63) & signMask
		}
	}
}
