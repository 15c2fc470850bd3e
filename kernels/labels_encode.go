package kernels

import (
	"encoding/binary"
	"math"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
)

// measure finds how many of n rows from first to encode at once, which is 0 if none fits, and makes room for them.
// It leaves the start of each row's set in l.offsets[1:].
func (l *labels) measure(first, n int) (int, error) {
	most := column.PassBytes(l.limit)
	n = min(n, l.pieceRows, max(int(most/32), 1))
	for !growCharged(l.account, &l.offsets, n+1) {
		if n /= 2; n == 0 {
			return 0, nil
		}
	}
	clear(l.offsets)
	cursors := l.offsets[1:]
	for _, label := range l.present {
		for start := 0; start < n; start += column.PassRows {
			rows, values := l.values(label, first+start, first+n)
			for i, row := range rows {
				cursors[start+int(row)] += int64(uvarintLen(label.number) + uvarintLen(len(values[i])) + len(values[i]))
			}
		}
	}
	if cursors[0] > column.MaxValueBytes {
		return 0, fault.New(ErrLimit, "the changing key columns of a row have %d bytes, and the limit is %d", cursors[0], column.MaxValueBytes)
	}
	// Each cursor starts where its row does, and so ends as the offset of the next.
	total := int64(0)
	for i, size := range cursors {
		if i > 0 && total+size > most {
			n = i
			break
		}
		cursors[i], total = total, total+size
	}
	for !growCharged(l.account, &l.text, int(total)) {
		if n /= 2; n == 0 {
			return 0, nil
		}
		total = cursors[n]
	}
	if l.pieceRows = math.MaxInt32; total > most/4 || n < len(cursors) {
		l.pieceRows = 2 * n
	}
	l.offsets = l.offsets[:n+1]
	return n, nil
}

// growCharged gives *buffer n elements, with anything in them, unless the account has no room.
func growCharged[T any](account *blocks.Source, buffer *[]T, n int) bool {
	if n > cap(*buffer) {
		size := n + min(n/8, 1<<20, math.MaxInt-n)
		if account.Charge(int64(size-cap(*buffer))*int64(cast.SizeOf[T]())) != nil {
			return false
		}
		*buffer = make([]T, size)
	}
	*buffer = (*buffer)[:n]
	return true
}

// encode returns the label sets of the n rows from first that were just measured. It writes them a column at a time.
func (l *labels) encode(first, n int) *array.Data {
	cursors := l.offsets[1:]
	for _, label := range l.present {
		for start := 0; start < n; start += column.PassRows {
			rows, values := l.values(label, first+start, first+n)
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
		binary.NativeEndian.PutUint32(value, column.CanonicalFloat32(binary.NativeEndian.Uint32(value)))
	case column.Float64:
		binary.NativeEndian.PutUint64(value, column.CanonicalFloat64(binary.NativeEndian.Uint64(value)))
	}
}
