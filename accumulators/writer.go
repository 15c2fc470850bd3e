package accumulators

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
)

// The writers here put values straight into an array's buffers, so that output needs no copy that grows with it.

const (
	widestValue = 32
	// stepValues is how many values are converted at a time on their way out.
	stepValues = 128
	// stepBytes bounds the scratch of a step: ranks, values, and the digits of decimal sums.
	stepBytes = stepValues * (8 + widestValue + 40)
)

func storageID(typ arrow.DataType) arrow.Type {
	if extension, ok := typ.(arrow.ExtensionType); ok {
		return storageID(extension.StorageType())
	}
	return typ.ID()
}

// fixedWriter makes an array of n fixed-width values, given as a Reader presents them.
type fixedWriter struct {
	out      *column.Output
	typ      arrow.DataType
	id       arrow.Type
	n, width int
	buffer   *memory.Buffer
	step     []uint64
}

func newFixedWriter(out *column.Output, typ arrow.DataType, n int) *fixedWriter {
	w := &fixedWriter{out: out, typ: typ, id: storageID(typ), n: n, width: column.LayoutOf(typ).Width}
	switch w.id {
	case arrow.NULL:
	case arrow.BOOL:
		w.buffer = out.Buffer((n + 7) / 8)
		clear(w.buffer.Bytes())
	case arrow.FLOAT16:
		w.buffer = out.Buffer(2 * n)
	case arrow.DICTIONARY, arrow.RUN_END_ENCODED: // beneath an extension: encoding needs all values at once
		w.buffer = memory.NewBufferBytes(cast.Bytes(make([]uint64, (n*w.width+7)/8))[:n*w.width])
	default:
		w.buffer = out.Buffer(n * w.width)
	}
	return w
}

// put writes values from row at on.
func (w *fixedWriter) put(at int, values []byte) {
	switch w.id {
	case arrow.NULL:
	case arrow.BOOL:
		bitmap := w.buffer.Bytes()
		for i, value := range values {
			bitmap[(at+i)>>3] |= value << ((at + i) & 7)
		}
	case arrow.FLOAT16:
		var narrowing column.Output
		copy(w.buffer.Bytes()[2*at:], narrowing.FromFixed(w.typ, values, nil).Buffers()[1].Bytes())
	default:
		copy(w.buffer.Bytes()[at*w.width:], values)
	}
}

// fill has load supply the rows from at to end, a step at a time.
func (w *fixedWriter) fill(at, end int, load func(values []byte, from, to int)) {
	if w.step == nil {
		w.step = make([]uint64, (min(w.n, stepValues)*w.width+7)/8)
	}
	for ; at < end; at += stepValues {
		to := min(at+stepValues, end)
		values := cast.Bytes(w.step)[:(to-at)*w.width]
		load(values, at, to)
		w.put(at, values)
	}
}

func (w *fixedWriter) array(nulls []uint32) arrow.ArrayData {
	switch w.id {
	case arrow.NULL:
		return w.out.FromFixed(w.typ, make([]byte, w.n*w.width), nulls)
	case arrow.DICTIONARY, arrow.RUN_END_ENCODED:
		return w.out.FromFixed(w.typ, w.buffer.Bytes(), nulls)
	case arrow.BOOL:
		for _, i := range nulls {
			bitutil.ClearBit(w.buffer.Bytes(), int(i))
		}
	}
	return w.out.Array(w.typ, w.n, nulls, w.buffer)
}

// fixedArray makes an array of the n values that load supplies.
func fixedArray(out *column.Output, typ arrow.DataType, n int, nulls []uint32, load func(values []byte, from, to int)) arrow.ArrayData {
	w := newFixedWriter(out, typ, n)
	w.fill(0, n, load)
	return w.array(nulls)
}

// textWriter makes an array of n strings, given in order. A null's string is empty.
type textWriter struct {
	out           *column.Output
	typ           arrow.DataType
	n, row, end   int
	offsets, data *memory.Buffer
	narrow        []int32
	wide          []int64
	stride        int      // of fixed-size binary
	texts         [][]byte // of a type that is not flat, which is built from all its values at once
}

// isFlatText reports whether an array of typ has its strings one after another in one buffer.
func isFlatText(typ arrow.DataType) bool {
	id := storageID(typ)
	return arrow.IsBaseBinary(id) || id == arrow.FIXED_SIZE_BINARY
}

// newTextWriter takes strings of so many bytes in all. They go into data, or if that is nil into a new buffer.
// It returns nil after failing out.
func newTextWriter(out *column.Output, typ arrow.DataType, n int, bytes int64, data *memory.Buffer) *textWriter {
	w := &textWriter{out: out, typ: typ, n: n, data: data}
	switch id := storageID(typ); {
	case !isFlatText(typ):
		w.texts = make([][]byte, n)
		return w
	case bytes > math.MaxInt || bytes > math.MaxInt32 && arrow.IsBinaryLike(id):
		out.Fail(fault.New(fault.ErrLimit, "%d bytes do not fit in one array of %s: ask for fewer rows in a batch", bytes, typ))
		return nil
	case id == arrow.FIXED_SIZE_BINARY:
		w.stride = typ.Layout().Buffers[1].ByteWidth
		bytes = int64(n) * int64(w.stride)
	case arrow.IsBinaryLike(id):
		w.offsets = out.Buffer(4 * (n + 1))
		w.narrow = cast.Slice[int32](w.offsets.Bytes())
		w.narrow[0] = 0
	default:
		w.offsets = out.Buffer(8 * (n + 1))
		w.wide = cast.Slice[int64](w.offsets.Bytes())
		w.wide[0] = 0
	}
	if data == nil {
		w.data = out.Buffer(int(bytes))
	}
	return w
}

func (w *textWriter) add(text []byte) {
	if w.row++; w.texts != nil {
		w.texts[w.row-1] = text
		return
	}
	data := w.data.Bytes()
	switch w.end += copy(data[w.end:], text); {
	case w.narrow != nil:
		w.narrow[w.row] = int32(w.end)
	case w.wide != nil:
		w.wide[w.row] = int64(w.end)
	default:
		clear(data[w.end : w.row*w.stride])
		w.end = w.row * w.stride
	}
}

func (w *textWriter) array(nulls []uint32) arrow.ArrayData {
	if w.texts != nil {
		return w.out.FromStrings(w.typ, w.texts, nulls)
	}
	if clear(w.data.Bytes()[w.end:]); w.offsets == nil {
		return w.out.Array(w.typ, w.n, nulls, w.data)
	}
	return w.out.Array(w.typ, w.n, nulls, w.offsets, w.data)
}
