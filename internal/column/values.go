package column

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/blockagg/blockagg/internal/cast"
)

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

// True lists in rows, which has room for all, those of a Bool window that are true. It may return nil if all are.
func (r *Reader) True(rows []uint32) []uint32 {
	c, w := r.column, r.at
	if w.Sel != nil || len(r.Nulls) > 0 {
		return Complement(&rows, r.NotTrue(), w.N)
	}
	first := c.bitOffset + w.Start
	if bitutil.CountSetBits(c.values, first, w.N) == w.N {
		return nil
	}
	flipped := scratchBytes(&r.filled, (first%8+w.N+7)/8, 1)
	r.isCopied = false
	for i, bits := range c.values[first/8:][:len(flipped)] {
		flipped[i] = ^bits
	}
	return c.routines.ListClear(rows[:w.N], flipped, first%8)
}

// Filled returns Values with neutral in place of each null. It is valid until the next call.
func (r *Reader) Filled(neutral []byte) []byte {
	if len(r.Nulls) == 0 {
		return r.Values()
	}
	filled := scratchBytes(&r.filled, r.at.N, len(neutral))
	if !r.isCopied {
		copy(filled, r.Values())
	}
	r.isCopied = true
	switch len(neutral) {
	case 1:
		fill[uint8](filled, neutral, r.Nulls)
	case 2:
		fill[uint16](filled, neutral, r.Nulls)
	case 4:
		fill[uint32](filled, neutral, r.Nulls)
	case 8:
		fill[uint64](filled, neutral, r.Nulls)
	case 16:
		fill[[2]uint64](filled, neutral, r.Nulls)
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

func (c *Column) gather(dst, src []byte, sel []uint32) { c.gatherOf(c.Width, dst, src, sel) }

func (c *Column) gatherOf(width int, dst, src []byte, sel []uint32) {
	switch width {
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
			copy(dst[i*width:][:width], src[int(position)*width:])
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
	if sel != nil {
		for i := range dst {
			bit := first + int(sel[i])
			dst[i] = bitmap[bit>>3] >> (bit & 7) & 1
		}
		return
	}
	for i := 0; i < len(dst); i++ {
		bit := first + i
		if bit&7 != 0 || len(dst)-i < 8 {
			dst[i] = bitmap[bit>>3] >> (bit & 7) & 1
			continue
		}
		// Each byte keeps one bit of its copy, which the sum carries to its top.
		const ones, own = 0x0101010101010101, 0x8040201008040201
		binary.LittleEndian.PutUint64(dst[i:], (uint64(bitmap[bit>>3])*ones&own+0x7f*ones)>>7&ones)
		i += 7
	}
}
