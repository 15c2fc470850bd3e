package column

import (
	"bytes"
	"math/bits"

	"github.com/blockagg/blockagg/internal/cast"
)

// Marks has a bit for each row of a pass.
type Marks [PassRows / 64]uint64

// Set marks a row.
func (m *Marks) Set(row int) { m[uint(row)/64] |= 1 << (uint(row) % 64) }

// AppendTo appends each marked row, plus add, to list.
func (m *Marks) AppendTo(list []uint32, add int) []uint32 {
	for i, word := range m {
		for ; word != 0; word &= word - 1 {
			list = append(list, uint32(64*i+bits.TrailingZeros64(word)+add))
		}
	}
	return list
}

// scatteredRows is the mean distance between the edges of nulls, below which they count as scattered.
const scatteredRows = 8

var passRows = Sequence(new([]uint32), 0, PassRows)

// MarkChanges divides the window's first n rows into stretches of equal values, and marks in empty marks the last row of each but the last.
// It compares what is stored, so it can divide equal values too: the two zeros, or two entries of a dictionary.
// Scattered nulls would leave no long stretch, so it passes over those, and reports that it did.
// If the window has nulls, scratch has room for 2n rows.
func (r *Reader) MarkChanges(marks *Marks, n int, scratch []uint32) (skipsNulls bool) {
	if len(r.Nulls) == 0 || int(r.Nulls[0]) >= n {
		r.markAmong(marks, passRows[:n], n)
		return false
	}
	marks.setListed(r.Nulls, n)
	nulls := *marks
	edges, count := nulls.edges(n)
	if count*scatteredRows <= n {
		*marks = Marks{}
		r.markAmong(marks, passRows[:n], n)
		for i := range marks[:(n+63)/64] {
			marks[i] = marks[i]&^nulls[i] | edges[i]
		}
		return false
	}
	valid := r.column.routines.ListClear(scratch[:n], cast.Bytes(marks[:]), 0)
	*marks = Marks{}
	r.markAmong(marks, valid, n)
	changes := marks.AppendTo(scratch[n:n], 0)
	*marks = Marks{}
	for _, i := range changes {
		marks.Set(int(valid[i]))
	}
	return true
}

// setListed marks those of the ascending rows that are below n. Each word is built in a register, so no row waits for a store.
func (m *Marks) setListed(rows []uint32, n int) {
	var word uint64
	var at uint32
	for _, row := range rows {
		if int(row) >= n {
			return
		}
		if row/64 != at {
			word, at = 0, row/64
		}
		word |= 1 << (row % 64)
		m[at%uint32(len(m))] = word
	}
}

// edges marks and counts the rows, among n, whose mark is not that of the next.
func (m *Marks) edges(n int) (edges Marks, count int) {
	for i := 0; 64*i < n-1; i++ {
		next := m[i] >> 1
		if i+1 < len(m) {
			next |= m[i+1] << 63
		}
		beforeLast := ^uint64(0) >> max(64*(i+1)-(n-1), 0)
		edges[i] = (m[i] ^ next) & beforeLast
		count += bits.OnesCount64(edges[i])
	}
	return edges, count
}

// markAmong marks each i where what is stored for rows[i] and rows[i+1] differs. They are some of the first n, at least one.
func (r *Reader) markAmong(marks *Marks, rows []uint32, n int) {
	switch c := r.column; {
	case r.Codes() != nil:
		r.markFixed(marks, cast.Bytes(r.Codes()), 4, rows, n)
	case c.form == viewForm:
		r.markViews(marks, rows)
	case c.form == fixedBinaryForm && r.at.Sel == nil && len(rows) == n:
		markItems(marks, 0, c.values[r.at.Start*c.stride:][:n*c.stride], c.stride)
	case c.Kind == Bytes:
		markSpans[int32](r, marks, rows, n)
	case c.Kind.IsBytes():
		markSpans[int64](r, marks, rows, n)
	default:
		r.markFixed(marks, r.Values(), c.Width, rows, n)
	}
}

// among returns the values of the listed rows, which are some of the first n.
func (r *Reader) among(values []byte, width int, rows []uint32, n int) []byte {
	if len(rows) == n {
		return values[:n*width]
	}
	picked := scratchBytes(&r.filled, r.at.N, width)[:len(rows)*width]
	r.isCopied = false
	r.column.gatherOf(width, picked, values, rows)
	return picked
}

func (r *Reader) markFixed(marks *Marks, values []byte, width int, rows []uint32, n int) {
	switch values = r.among(values, width, rows, n); width {
	case 4:
		r.column.routines.Changes32(cast.Bytes(marks[:]), cast.Slice[uint32](values))
	case 8:
		r.column.routines.Changes64(cast.Bytes(marks[:]), cast.Slice[uint64](values))
	default:
		markItems(marks, 0, values, width)
	}
}

func (r *Reader) markViews(marks *Marks, rows []uint32) {
	c, views := r.column, cast.Slice[[2]uint64](r.column.values)
	for i := range len(rows) - 1 {
		row, next := r.row(int(rows[i])), r.row(int(rows[i+1]))
		if views[row] != views[next] && !bytes.Equal(c.viewAt(row), c.viewAt(next)) {
			marks.Set(i)
		}
	}
}

func markSpans[T int32 | int64](r *Reader, marks *Marks, rows []uint32, n int) {
	text, startBytes, endBytes := r.Spans()
	starts, ends := cast.Slice[T](startBytes), cast.Slice[T](endBytes)
	if r.column.form == plainForm && r.at.Sel == nil && (len(rows) == n || areEmpty(starts, ends, r.Nulls[:n-len(rows)])) {
		markAdjoining(marks, text, starts[0], cast.Slice[T](r.among(endBytes, r.column.Width, rows, n)))
		return
	}
	for i, next := range rows[1:] {
		if row := rows[i]; !bytes.Equal(text[starts[row]:ends[row]], text[starts[next]:ends[next]]) {
			marks.Set(i)
		}
	}
}

func areEmpty[T int32 | int64](starts, ends []T, rows []uint32) bool {
	var sizes T
	for _, row := range rows {
		sizes |= ends[row] - starts[row]
	}
	return sizes == 0
}
