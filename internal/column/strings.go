package column

import (
	"encoding/binary"

	"github.com/blockagg/blockagg/internal/cast"
)

// Spans returns the window's strings: string i is text[starts[i]:ends[i]], in
// offsets of the column's width. A null's span is valid, but may not be empty.
// It is not for a column that has Views, whose strings lie in no one text.
func (r *Reader) Spans() (text, starts, ends []byte) {
	c, w := r.column, r.at
	size := w.N * c.Width
	if c.form != plainForm || size == 0 {
		if r.values == nil {
			r.makeSpans()
		}
		return r.text, r.values[:size], r.values[size:]
	}
	offsets := c.values[w.Start*c.Width:]
	if w.Sel == nil {
		return c.text, offsets[:size], offsets[c.Width:][:size]
	}
	if r.values == nil {
		r.values = scratchBytes(&r.gathered, w.N, 2*c.Width)
		c.gather(r.values[:size], offsets, w.Sel)
		c.gather(r.values[size:], offsets[c.Width:], w.Sel)
	}
	return c.text, r.values[:size], r.values[size:]
}

// makeSpans sets r.text and r.values for a column that has no offsets into a text.
func (r *Reader) makeSpans() {
	c, n := r.column, r.at.N
	r.values = scratchBytes(&r.gathered, n, 2*c.Width)
	spans := cast.Slice[int64](r.values)
	starts, ends := spans[:n], spans[n:]
	if c.form != fixedBinaryForm {
		r.serialise(starts, ends)
		return
	}
	r.text = c.values
	for i := range starts {
		starts[i] = int64(r.row(i) * c.stride)
		ends[i] = starts[i] + int64(c.stride)
	}
}

// Padded returns the window's fixed-size binary values, each followed by zeros up to width bytes.
// It is valid until the next call.
func (r *Reader) Padded(width int) []byte {
	c, w := r.column, r.at
	if c.form == fixedBinaryForm && c.stride == width && w.Sel == nil {
		return c.values[w.Start*width:][:w.N*width]
	}
	padded := scratchBytes(&r.filled, w.N, width)
	r.isCopied = false
	clear(padded)
	for i := range w.N {
		copy(padded[i*width:], c.stringAt(r.row(i)))
	}
	return padded
}

// String returns string i of the window.
func (r *Reader) String(i int) []byte {
	if form := r.column.form; !form.isNested() && form != spanForm {
		return r.column.stringAt(r.row(i))
	}
	text, starts, ends := r.Spans()
	return text[cast.Slice[int64](starts)[i]:cast.Slice[int64](ends)[i]]
}

// Value returns a row of a column that is not nested, as a key has it, or false for a null. It may use scratch.
func (c *Column) Value(row int, scratch *[32]byte) ([]byte, bool) {
	switch c, i := c.resolve(row); {
	case c == nil:
		return nil, false
	case c.Kind.IsBytes():
		return c.stringAt(i), true
	default:
		return c.appendFixed(scratch[:0], i, true), true
	}
}

// stringAt returns row i of a column of strings that is neither encoded nor nested.
func (c *Column) stringAt(i int) []byte {
	switch c.form {
	case viewForm:
		return c.viewAt(i)
	case fixedBinaryForm:
		return c.values[i*c.stride:][:c.stride]
	}
	if c.Kind == Bytes {
		span := c.values[4*i:][:8]
		return c.text[binary.NativeEndian.Uint32(span):binary.NativeEndian.Uint32(span[4:])]
	}
	span := c.values[8*i:][:16]
	return c.text[binary.NativeEndian.Uint64(span):binary.NativeEndian.Uint64(span[8:])]
}

// Strings sets dst[i] to string rows[i] of the window.
func (r *Reader) Strings(dst [][]byte, rows []uint32) {
	if r.column.form == viewForm {
		for i, row := range rows {
			dst[i] = r.column.viewAt(r.row(int(row)))
		}
	} else if text, starts, ends := r.Spans(); r.column.Kind == Bytes {
		cutStrings(dst, rows, text, cast.Slice[int32](starts), cast.Slice[int32](ends))
	} else {
		cutStrings(dst, rows, text, cast.Slice[int64](starts), cast.Slice[int64](ends))
	}
}

func cutStrings[T int32 | int64](dst [][]byte, rows []uint32, text []byte, starts, ends []T) {
	for i, row := range rows {
		dst[i] = text[starts[row]:ends[row]]
	}
}

// SpanBytes returns the total length of the window's strings, if two offsets give it.
func (r *Reader) SpanBytes() (total int64, known bool) {
	c, w := r.column, r.at
	if c.form != plainForm || w.Sel != nil || w.N == 0 {
		return 0, false
	}
	return c.offset(c.values, w.Start+w.N) - c.offset(c.values, w.Start), true
}

// BytesOver adds up the lengths of the window's strings that are longer than size.
func (r *Reader) BytesOver(size int) int64 {
	if r.column.form == viewForm {
		return r.viewBytesOver(size)
	}
	_, starts, ends := r.Spans()
	if r.column.Kind == Bytes {
		return bytesOver(cast.Slice[int32](starts), cast.Slice[int32](ends), int32(size))
	}
	return bytesOver(cast.Slice[int64](starts), cast.Slice[int64](ends), int64(size))
}

func bytesOver[T int32 | int64](starts, ends []T, size T) (total int64) {
	for i, end := range ends[:len(starts)] {
		if end-starts[i] > size {
			total += int64(end - starts[i])
		}
	}
	return total
}
