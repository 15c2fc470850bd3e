package kernels

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
)

// encode returns the label sets of the bound rows. It measures them, then writes them, a column at a time.
func (l *labels) encode(n int) *array.Data {
	l.offsets = append(l.offsets[:0], make([]int64, n+1)...)
	cursors := l.offsets[1:]
	for _, label := range l.present {
		for start := 0; start < n; start += column.PassRows {
			rows, values := l.values(label, start, n)
			for i, row := range rows {
				cursors[start+int(row)] += int64(uvarintLen(label.number) + uvarintLen(len(values[i])) + len(values[i]))
			}
		}
	}
	// Each cursor starts where its row does, and so ends as the offset of the next.
	total := int64(0)
	for i, size := range cursors {
		cursors[i], total = total, total+size
	}
	l.text = slices.Grow(l.text[:0], int(total))[:total]
	for _, label := range l.present {
		for start := 0; start < n; start += column.PassRows {
			rows, values := l.values(label, start, n)
			for i, row := range rows {
				cursor := &cursors[start+int(row)]
				set := binary.AppendUvarint(l.text[:*cursor], uint64(label.number))
				set = append(binary.AppendUvarint(set, uint64(len(values[i]))), values[i]...)
				canonicalise(label.Kind, set[len(set)-len(values[i]):])
				*cursor = int64(len(set))
			}
		}
	}
	l.offsetsBuffer.Reset(cast.Bytes(l.offsets))
	l.textBuffer.Reset(l.text)
	if l.sets == nil || l.sets.Len() < n {
		l.sets = array.NewData(labelSetField.Type, n, []*memory.Buffer{nil, l.offsetsBuffer, l.textBuffer}, nil, 0, 0)
	}
	return l.sets
}

// values returns the rows of a pass that have the label, and the bytes of their values.
func (l *labels) values(label *presentLabel, start, n int) (rows []uint32, values [][]byte) {
	w := column.Window{Start: start, N: min(column.PassRows, n-start)}
	label.reader.Seek(label.Column, w)
	rows = column.Complement(&l.rows, label.reader.Nulls, w.N)
	values = column.Scratch(&l.texts, w.N)[:len(rows)]
	if label.Kind.IsBytes() {
		label.reader.Strings(values, rows)
		return rows, values
	}
	data := label.reader.Values()
	for i, row := range rows {
		values[i] = data[int(row)*label.Width:][:label.Width]
	}
	return rows, values
}

func uvarintLen(n int) (size int) {
	for size = 1; n >= 0x80; n >>= 7 {
		size++
	}
	return size
}

// canonicalise gives all NaNs one form, and both zeros.
func canonicalise(kind column.Kind, value []byte) {
	switch kind {
	case column.Float32:
		canonicalFloat(&cast.Slice[float32](value)[0])
	case column.Float64:
		canonicalFloat(&cast.Slice[float64](value)[0])
	}
}

func canonicalFloat[T float32 | float64](f *T) {
	if *f == 0 {
		*f = 0
	} else if math.IsNaN(float64(*f)) {
		*f = T(math.NaN())
	}
}
