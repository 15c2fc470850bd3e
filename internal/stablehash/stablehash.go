// Package stablehash is version 1 of the hash that partitions rows.
//
// Users store its results and compare them across machines and releases, so no
// value here may ever change. docs/formats.md defines it, and testdata holds golden values.
package stablehash

import (
	"math"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

const (
	// NullWord stands for a null.
	NullWord = 0x6e756c6c6e756c6c // "nullnull"
	nanWord  = 0x7ff8 << 48
)

// Hasher holds the scratch of hashing. The zero value is ready to use.
type Hasher struct {
	reader column.Reader
	words  []uint64

	inner            *Hasher // of elements and fields
	elements, owners []uint32
}

// Hash sets hashes[i] to the hash of row i of a window of the key columns.
func (h *Hasher) Hash(hashes []uint64, keys []*column.Column, w column.Window) {
	hashes = hashes[:w.N]
	clear(hashes)
	for _, key := range keys {
		key.Routines().Absorb(hashes, h.Words(key, w))
	}
}

// Words reduces each value to one word, the same for equal values in any width or encoding.
// The words must not be changed, and are valid until the next call.
func (h *Hasher) Words(c *column.Column, w column.Window) []uint64 {
	r, words := &h.reader, column.Scratch(&h.words, w.N)
	r.Seek(c, w)
	if (c.Kind == column.Int64 || c.Kind == column.Uint64) && len(r.Nulls) == 0 {
		return cast.Slice[uint64](r.Values())
	}
	switch c.Kind {
	case column.Bytes, column.LargeBytes:
		h.variable(words)
	case column.Float32:
		floats[float32](words, r.Values())
	case column.Float64:
		floats[float64](words, r.Values())
	case column.Bool, column.Int8, column.Int16, column.Int32, column.Uint8, column.Uint16, column.Uint32:
		column.WidenIntegers(words, r.Values(), c.Kind)
	default:
		if c.Width >= 8 { // all but the null type
			wide(words, cast.Slice[uint64](r.Values()), c.Width/8)
		}
	}
	for _, i := range r.Nulls {
		words[i] = NullWord
	}
	return words
}

// variable finds the words of strings, lists or structs.
func (h *Hasher) variable(words []uint64) {
	fields, w, isStruct := h.reader.Fields()
	elements := h.reader.Elements()
	if !isStruct && elements == nil {
		for i := range words {
			words[i] = xxh64(h.reader.String(i))
		}
		return
	}
	if h.inner == nil {
		h.inner = new(Hasher)
	}
	if isStruct {
		h.inner.Hash(words, fields, w)
	} else {
		h.lists(words, elements)
	}
}

// lists absorbs each list's length, then its elements. Those of many lists share a window.
func (h *Hasher) lists(words []uint64, elements *column.Column) {
	rows, owners, n := column.Scratch(&h.elements, column.PassRows), column.Scratch(&h.owners, column.PassRows), 0
	for i := range words {
		from, to := h.reader.ElementRange(i)
		for words[i] = simd.Absorb(0, uint64(to-from)); from < to; from++ {
			rows[n], owners[n] = uint32(from), uint32(i)
			if n++; n == len(rows) {
				h.absorbElements(words, elements, n)
				n = 0
			}
		}
	}
	if n > 0 {
		h.absorbElements(words, elements, n)
	}
}

func (h *Hasher) absorbElements(words []uint64, elements *column.Column, n int) {
	for i, word := range h.inner.Words(elements, column.Window{N: n, Sel: h.elements[:n]}) {
		words[h.owners[i]] = simd.Absorb(words[h.owners[i]], word)
	}
}

func floats[T float32 | float64](words []uint64, data []byte) {
	for i, v := range cast.Slice[T](data)[:len(words)] {
		switch {
		case v == 0:
			words[i] = 0
		case math.IsNaN(float64(v)):
			words[i] = nanWord
		default:
			words[i] = math.Float64bits(float64(v))
		}
	}
}

// wide takes integers of count words each, lowest first. It drops the words that only repeat the sign.
func wide(words, values []uint64, count int) {
	if count == 1 {
		copy(words, values)
		return
	}
	for i := range words {
		value := values[i*count:][:count]
		for n := count; n > 1 && value[n-1] == uint64(int64(value[n-2])>>63); n-- {
			value = value[:n-1]
		}
		words[i] = value[0]
		for _, higher := range value[1:] {
			words[i] = simd.Absorb(words[i], higher)
		}
	}
}
