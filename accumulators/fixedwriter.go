package accumulators

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
)

const (
	widestValue = 32
	// stepValues is how many values are converted at a time on their way out.
	stepValues = 128
	// stepBytes bounds the scratch of a step: ranks, values, and the digits of decimal sums.
	stepBytes = stepValues * (8 + widestValue + 40)
)

// fixedWriter makes an array of n fixed-width values, given as a Reader presents them.
// It writes straight into the array's buffers, so that output needs no copy that grows with it.
type fixedWriter struct {
	out      *column.Output
	typ      arrow.DataType
	id       arrow.Type
	n, width int
	buffer   *memory.Buffer
	step     []uint64
}

func newFixedWriter(out *column.Output, typ arrow.DataType, n int) *fixedWriter {
	w := &fixedWriter{out: out, typ: typ, id: column.WithoutExtension(typ).ID(), n: n, width: column.LayoutOf(typ).Width}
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
