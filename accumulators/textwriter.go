package accumulators

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
)

// textWriter is fixedWriter for n strings, given in order. A null's string is empty.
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
	id := column.WithoutExtension(typ).ID()
	return arrow.IsBaseBinary(id) || id == arrow.FIXED_SIZE_BINARY
}

// newTextWriter takes strings of so many bytes in all. They go into data, or if that is nil into a new buffer.
// It returns nil after failing out.
func newTextWriter(out *column.Output, typ arrow.DataType, n int, bytes int64, data *memory.Buffer) *textWriter {
	w := &textWriter{out: out, typ: typ, n: n, data: data}
	switch id := column.WithoutExtension(typ).ID(); {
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
