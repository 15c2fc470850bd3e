package column

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/blockagg/blockagg/internal/cast"
)

// ReaderBytes bounds the scratch of a Reader of values that are width bytes wide.
func ReaderBytes(width int) int64 { return int64(PassRows * (12 + 2*width)) }

// Reader presents a window of a column. The zero value is ready for Seek.
// What it returns must not be changed, and is valid until the next Seek.
type Reader struct {
	// Nulls lists the window's null rows in order.
	Nulls []uint32

	// Canonical gives the floats inside lists and structs one NaN and one zero, as keys need.
	Canonical bool

	source *Column // as Seek got it
	window Window  // likewise
	column *Column // beneath the source's encodings
	at     Window  // into column
	values []byte  // nil until gathered
	text   []byte  // what values points into, where the column has no text of its own

	pickedRows                        []uint32
	indices, picked                   *Reader
	positions, nulls, merged, notTrue []uint32
	gathered, filled                  []uint64
	scratchText                       []byte
}

// Seek moves r to a window of c.
func (r *Reader) Seek(c *Column, w Window) {
	r.source, r.window, r.at, r.values, r.Nulls = c, w, w, nil, nil
	for ; c.entries != nil; c = c.entries {
		r.seekEntries(c)
	}
	switch r.column = c; {
	case c.validity == nil:
	case r.at.Sel == nil:
		r.Nulls = clearBits(Scratch(&r.nulls, w.N), c.validity, c.bitOffset+w.Start)
	default:
		r.Nulls = r.selectedNulls(r.Nulls)
	}
}

// ValueKind returns the kind of the column at which r stands.
func (r *Reader) ValueKind() Kind { return r.column.Kind }

var zeros [8]byte

// seekEntries turns r.at from a window of an encoded column into one of its entries.
func (r *Reader) seekEntries(c *Column) {
	positions := Scratch(&r.positions, r.at.N)
	switch c.form {
	case dictionaryForm:
		r.readIndices(positions, c.Indices)
	case runsForm:
		c.findRuns(positions, r.at)
	default:
		clear(positions)
	}
	r.at = Window{N: r.at.N, Sel: positions}
}

func (r *Reader) readIndices(positions []uint32, x *Column) {
	if r.indices == nil {
		r.indices = new(Reader)
	}
	outer := r.Nulls
	if len(outer) > 0 { // of an enclosing dictionary, in scratch that Seek is about to reuse
		outer = append(Scratch(&r.merged, 2*r.at.N)[:0], outer...)
	}
	r.indices.Seek(x, r.at)
	x.routines.RangeCodes(positions, r.indices.Filled(zeros[:x.Width]), x.Width, 0, math.MaxUint32, 0)
	if r.Nulls = r.indices.Nulls; len(outer) > 0 {
		r.Nulls = Union(&r.merged, outer, r.Nulls, r.at.N)
	}
}

// row returns the row of r.column that is row i of the window.
func (r *Reader) row(i int) int {
	if r.at.Sel != nil {
		i = int(r.at.Sel[i])
	}
	return r.at.Start + i
}

// selectedNulls merges the rows whose value is null with those already known to be.
func (r *Reader) selectedNulls(known []uint32) []uint32 {
	nulls, k := Scratch(&r.nulls, r.at.N), 0
	validity, first := r.column.validity, r.column.bitOffset+r.at.Start
	for i, position := range r.at.Sel {
		bit := first + int(position)
		isNull := ^validity[bit>>3] >> (bit & 7) & 1
		if len(known) > 0 && known[0] == uint32(i) {
			isNull, known = 1, known[1:]
		}
		nulls[k] = uint32(i)
		k += int(isNull)
	}
	return nulls[:k]
}

// clearBits lists which of the len(list) bits from first are clear.
func clearBits(list []uint32, bitmap []byte, first int) []uint32 {
	const step = 56 // what one load gives at any bit offset
	k := 0
	for i := 0; i < len(list); i += step {
		var word uint64
		if rest := bitmap[(first+i)>>3:]; len(rest) >= 8 {
			word = binary.LittleEndian.Uint64(rest)
		} else {
			for j, b := range rest {
				word |= uint64(b) << (8 * j)
			}
		}
		for word = ^word >> (first & 7) & (1<<min(step, len(list)-i) - 1); word != 0; word &= word - 1 {
			list[k] = uint32(i + bits.TrailingZeros64(word))
			k++
		}
	}
	return list[:k]
}

func scratchBytes(buffer *[]uint64, n, width int) []byte {
	if cap(*buffer)*8 < n*width {
		*buffer = make([]uint64, (ScratchRows(n)*width+7)/8)
	}
	return cast.Bytes(*buffer)[:n*width]
}

// Values returns the window's fixed-width values, with anything beneath its nulls.
func (r *Reader) Values() []byte {
	c, w := r.column, r.at
	switch {
	case r.values != nil:
	case c.Kind == Bool:
		r.values = scratchBytes(&r.gathered, w.N, 1)
		unpackBits(r.values, c.values, c.bitOffset+w.Start, w.Sel)
	case c.form == halfForm:
		r.values = scratchBytes(&r.gathered, w.N, 4)
		halves, singles := cast.Slice[uint16](c.values), cast.Slice[uint32](r.values)
		for i := range singles {
			singles[i] = widenHalf(halves[r.row(i)])
		}
	case w.Sel == nil:
		r.values = c.values[w.Start*c.Width:][:w.N*c.Width]
	default:
		r.values = scratchBytes(&r.gathered, w.N, c.Width)
		c.gather(r.values, c.values[w.Start*c.Width:], w.Sel)
	}
	return r.values
}

// NotTrue lists the rows of a Bool window that are false or null.
func (r *Reader) NotTrue() []uint32 {
	rows, k := Scratch(&r.notTrue, r.at.N), 0
	for i, value := range r.Filled(zeros[:1]) {
		rows[k] = uint32(i)
		k += int(value ^ 1)
	}
	return rows[:k]
}

// Filled returns Values with neutral in place of each null. It is valid until the next call.
func (r *Reader) Filled(neutral []byte) []byte {
	if len(r.Nulls) == 0 {
		return r.Values()
	}
	filled := scratchBytes(&r.filled, r.at.N, len(neutral))
	copy(filled, r.Values())
	switch len(neutral) {
	case 1:
		fill[uint8](filled, neutral, r.Nulls)
	case 2:
		fill[uint16](filled, neutral, r.Nulls)
	case 4:
		fill[uint32](filled, neutral, r.Nulls)
	case 8:
		fill[uint64](filled, neutral, r.Nulls)
	default:
		for _, i := range r.Nulls {
			copy(filled[int(i)*len(neutral):], neutral)
		}
	}
	return filled
}

func fill[T any](data, neutral []byte, rows []uint32) {
	values, value := cast.Slice[T](data), cast.Slice[T](neutral)[0]
	for _, i := range rows {
		values[i] = value
	}
}

// Spans returns the window's strings: string i is text[starts[i]:ends[i]], in
// offsets of the column's width. A null's span is valid, but may not be empty.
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
	switch starts, ends := spans[:n], spans[n:]; c.form {
	case fixedBinaryForm:
		r.text = c.values
		for i := range starts {
			starts[i] = int64(r.row(i) * c.stride)
			ends[i] = starts[i] + int64(c.stride)
		}
	case viewForm:
		r.spanViews(starts, ends)
	default:
		r.serialise(starts, ends)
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
	clear(padded)
	for i := range w.N {
		copy(padded[i*width:], c.stringAt(r.row(i)))
	}
	return padded
}

// String returns string i of the window.
func (r *Reader) String(i int) []byte {
	if !r.column.form.isNested() {
		return r.column.stringAt(r.row(i))
	}
	text, starts, ends := r.Spans()
	return text[cast.Slice[int64](starts)[i]:cast.Slice[int64](ends)[i]]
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

func (c *Column) gather(dst, src []byte, sel []uint32) {
	switch c.Width {
	case 1:
		gather[uint8](dst, src, sel)
	case 2:
		gather[uint16](dst, src, sel)
	case 4:
		c.routines.Gather32(cast.Slice[uint32](dst), cast.Slice[uint32](src), sel)
	case 8:
		c.routines.Gather64(cast.Slice[uint64](dst), cast.Slice[uint64](src), sel)
	case 16:
		gather[[2]uint64](dst, src, sel)
	default:
		for i, position := range sel {
			copy(dst[i*c.Width:][:c.Width], src[int(position)*c.Width:])
		}
	}
}

func gather[T any](dst, src []byte, sel []uint32) {
	to, from := cast.Slice[T](dst)[:len(sel)], cast.Slice[T](src)
	for i, position := range sel {
		to[i] = from[position]
	}
}

func unpackBits(dst, bitmap []byte, first int, sel []uint32) {
	for i := range dst {
		bit := first + i
		if sel != nil {
			bit = first + int(sel[i])
		}
		dst[i] = bitmap[bit>>3] >> (bit & 7) & 1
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
