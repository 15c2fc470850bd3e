package column

import (
	"math"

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
	// isCopied means that filled holds the window's values, apart from its nulls.
	isCopied bool

	pickedRows                        []uint32
	indices, picked                   *Reader
	positions, nulls, merged, notTrue []uint32
	gathered, filled                  []uint64
	scratchText                       []byte
}

// Seek moves r to a window of c.
func (r *Reader) Seek(c *Column, w Window) {
	r.source, r.window, r.at, r.values, r.Nulls, r.isCopied = c, w, w, nil, nil, false
	for ; c.entries != nil; c = c.entries {
		r.seekEntries(c)
	}
	r.at.Start -= c.firstRow
	switch r.column = c; {
	case c.form == spanForm:
		r.at, r.values, r.text, r.Nulls = Window{N: w.N}, c.values, c.text, c.codes
	case c.validity == nil:
	case r.at.Sel == nil:
		r.Nulls = c.routines.ListClear(Scratch(&r.nulls, w.N), c.validity, c.bitOffset+w.Start)
	default:
		r.Nulls = r.selectedNulls(r.Nulls)
	}
}

// Narrow moves r to w, which is the listed rows of its window, in order. Only Seek may move it again.
func (r *Reader) Narrow(rows []uint32, w Window) {
	if r.column.form != spanForm {
		r.Seek(r.source, w)
		return
	}
	all, spans := cast.Slice[int64](r.values), scratchBytes(&r.gathered, r.at.N, 16)[:16*len(rows)]
	kept, nulls, left := cast.Slice[int64](spans), Scratch(&r.nulls, r.at.N)[:0], r.Nulls
	for i, row := range rows {
		kept[i], kept[len(rows)+i] = all[row], all[r.at.N+int(row)]
		for len(left) > 0 && left[0] < row {
			left = left[1:]
		}
		if len(left) > 0 && left[0] == row {
			nulls = append(nulls, uint32(i))
		}
	}
	r.at.N, r.values, r.Nulls = len(rows), spans, nulls
}

// ValueKind returns the kind of the column at which r stands.
func (r *Reader) ValueKind() Kind { return r.column.Kind }

// Codes returns the entry or run of each row of an encoded column, and otherwise nil. If they are changed, only Seek may follow.
func (r *Reader) Codes() []uint32 {
	if r.column == r.source {
		return nil
	}
	return r.at.Sel
}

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
func (r *Reader) row(i int) int { return r.at.Row(i) }

// selectedNulls merges the rows whose value is null with those already known to be.
func (r *Reader) selectedNulls(known []uint32) []uint32 {
	nulls, k := Scratch(&r.nulls, r.at.N), 0
	validity, first := r.column.validity, r.column.bitOffset+r.at.Start
	if len(known) == 0 {
		for i, position := range r.at.Sel {
			bit := first + int(position)
			nulls[k] = uint32(i)
			k += int(^validity[bit>>3] >> (bit & 7) & 1)
		}
		return nulls[:k]
	}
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
