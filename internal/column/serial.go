package column

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/blockagg/blockagg/internal/cast"
)

// A list or struct is presented as a string: its elements or fields, one item after another. Encodings leave
// no trace, so equal values give equal strings. The strings never leave the process. An item is one of
//
//	0                          null
//	1, the value               of fixed width, as a Reader presents it
//	uvarint(length+1), string  anything else
const (
	nullItem  = 0
	fixedItem = 1
)

// serialise writes the window's lists or structs into r.text.
func (r *Reader) serialise(starts, ends []int64) {
	if _, size := r.serialBytes(math.MaxInt64/4, math.MaxInt64/4); size > int64(cap(r.scratchText)) {
		r.text, r.scratchText = nil, nil
		r.scratchText = make([]byte, 0, withSlack(size))
	}
	// Rows that point at one entry share its string, if this small cache still knows it.
	var recent [256]int32
	text, nulls := r.scratchText[:0], r.Nulls
	for i := range starts {
		row := r.row(i)
		if earlier := int(recent[uint8(row)]) - 1; earlier >= 0 && r.row(earlier) == row {
			starts[i], ends[i] = starts[earlier], ends[earlier]
			continue
		}
		for len(nulls) > 0 && int(nulls[0]) < i {
			nulls = nulls[1:]
		}
		starts[i] = int64(len(text))
		if len(nulls) == 0 || int(nulls[0]) != i {
			text, recent[uint8(row)] = r.column.appendParts(text, row, r.Canonical), int32(i+1)
		}
		ends[i] = int64(len(text))
	}
	r.text, r.scratchText = text, text
}

// appendParts appends the items of the list or struct in row i.
func (c *Column) appendParts(text []byte, i int, canonical bool) []byte {
	if c.form == structForm {
		for _, field := range c.children {
			text = field.appendItem(text, i, canonical)
		}
		return text
	}
	from, to := c.elementRange(i)
	elements := c.children[0]
	if elements.form == plainForm && elements.validity == nil && elements.Kind.IsInteger() && elements.Width >= 4 {
		return appendIntegers(text, elements.values[from*elements.Width:to*elements.Width], elements.Width)
	}
	if elements.form == nullForm {
		return append(text, make([]byte, to-from)...) // each a nullItem
	}
	for ; from < to; from++ {
		text = elements.appendItem(text, from, canonical)
	}
	return text
}

// appendIntegers is the short way for the commonest lists, such as the addresses of a stack. width is 4 or 8.
func appendIntegers(text, values []byte, width int) []byte {
	start, size := len(text), len(values)+len(values)/width
	text = slices.Grow(text, size)[:start+size]
	if items := text[start:]; width == 4 {
		for i, value := range cast.Slice[[4]byte](values) {
			items[5*i], *(*[4]byte)(items[5*i+1:]) = fixedItem, value
		}
	} else {
		for i, value := range cast.Slice[[8]byte](values) {
			items[9*i], *(*[8]byte)(items[9*i+1:]) = fixedItem, value
		}
	}
	return text
}

// resolve follows row i through c's encodings. It returns a nil column for a null.
func (c *Column) resolve(i int) (*Column, int) {
	for ; c.entries != nil; c = c.entries {
		switch x := c.Indices; {
		case c.form == runsForm:
			i = c.runOf(i)
		case c.form == nullForm || x.isNull(i):
			return nil, 0
		default:
			i = int(x.Integer(x.values, i))
		}
	}
	if c.isNull(i) {
		return nil, 0
	}
	return c, i
}

func (c *Column) appendItem(text []byte, i int, canonical bool) []byte {
	switch c, i := c.resolve(i); {
	case c == nil:
		return append(text, nullItem)
	case !c.Kind.IsBytes():
		return c.appendFixed(append(text, fixedItem), i, canonical)
	case !c.form.isNested():
		s := c.stringAt(i)
		return append(binary.AppendUvarint(text, uint64(len(s))+1), s...)
	default:
		// The length is known only afterwards, and mostly fits the one byte that is left for it.
		var length [binary.MaxVarintLen64]byte
		at := len(text)
		text = c.appendParts(append(text, 0), i, canonical)
		return slices.Replace(text, at, at+1, binary.AppendUvarint(length[:0], uint64(len(text)-at))...)
	}
}

func (c *Column) appendFixed(text []byte, i int, canonical bool) []byte {
	switch {
	case c.Kind == Bool && bitutil.BitIsSet(c.values, c.bitOffset+i):
		return append(text, 1)
	case c.Kind == Bool:
		return append(text, 0)
	case c.form == halfForm:
		bits := widenHalf(cast.Slice[uint16](c.values)[i])
		if canonical {
			bits = CanonicalFloat32(bits)
		}
		return binary.NativeEndian.AppendUint32(text, bits)
	case canonical && c.Kind == Float32:
		return binary.NativeEndian.AppendUint32(text, CanonicalFloat32(cast.Slice[uint32](c.values)[i]))
	case canonical && c.Kind == Float64:
		return binary.NativeEndian.AppendUint64(text, CanonicalFloat64(cast.Slice[uint64](c.values)[i]))
	}
	return append(text, c.values[i*c.Width:][:c.Width]...)
}

// takeItem adds the first item of text to v, and returns the rest. An empty text gives a null.
func (v *presented) takeItem(text []byte) []byte {
	switch {
	case len(text) == 0 || text[0] == nullItem:
		v.addNull()
		return text[min(1, len(text)):]
	case v.Kind.IsBytes():
		length, at := binary.Uvarint(text)
		end := at + int(length-1)
		v.add(text[at:end])
		return text[end:]
	}
	v.add(text[1:][:v.Width])
	return text[1+v.Width:]
}
