package kernels

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/sortkey"
)

// sorter groups sorted input with no index: a row whose key differs from the one before starts a group.
//
// The last group of a batch may go on in the next, so it starts in a fresh
// table. The table before it then holds only finished groups, and can be output.
type sorter struct {
	*reducer
	encoder *sortkey.Encoder

	last    []byte // the sort key of the latest row
	begun   bool   // there is such a row
	created int    // groups in tables other than the open one

	finished []*table
	spare    *table

	// Of the current batch:
	starts    []uint64 // a bit for each row
	lastStart int
	previous  []byte
	keyRows   int // the most to encode at once

	heads, ends, ids []uint32
}

func newSorter(r *reducer) (s *sorter, err error) {
	orders := make([]sortkey.Order, len(r.Order))
	for i, order := range r.Order {
		orders[i] = sortkey.Order(order)
	}
	s = &sorter{reducer: r}
	if s.encoder, err = sortkey.New(r.keyFields, orders, true); err != nil {
		return nil, err
	}
	// Made now, so that a memory limit can never keep finished groups from Poll.
	s.spare, err = newTable(r.plan, r.budget, 0)
	return s, err
}

func (s *sorter) close() {
	s.spare.close()
	for _, t := range s.finished {
		t.close()
	}
	s.spare, s.finished = nil, nil
}

// check finds where the groups of the bound rows start, and changes no state. rowsBefore is for the message.
func (s *sorter) check(b *binder, n int, rowsBefore int64) error {
	if words := (n + 63) / 64; words > cap(s.starts) {
		if s.buffers.Charge(8*int64(words-cap(s.starts))) != nil {
			return &LimitError{0, fmt.Sprintf("the memory limit of %d bytes has no room to check the order of %d rows at once", s.limit, n)}
		}
		s.starts = make([]uint64, words)
	}
	clear(s.starts[:(n+63)/64])
	s.lastStart, s.keyRows = -1, column.PassRows
	previous, begun := s.last, s.begun
	for start := 0; start < n; {
		w, end := b.window(start, n)
		if start = end; w.N == 0 {
			continue
		}
		keys := s.encode(b.keys, w)
		if keys == nil {
			return &LimitError{0, fmt.Sprintf("the memory limit of %d bytes has no room to compare the key in row %d of the batch", s.limit, rowOf(w, 0))}
		}
		if len(keys) < w.N {
			start = rowOf(w, len(keys))
		}
		for i, key := range keys {
			row, order := rowOf(w, i), bytes.Compare(key, previous)
			// The group before an empty open table has been closed for output.
			closed := order == 0 && s.keys.Len() == 0 && s.lastStart < 0
			if begun && (order < 0 || closed) {
				return fault.New(ErrNotSorted, "the input is not sorted by %q: row %d, counting from 0, is out of order", s.Keys, rowsBefore+int64(row))
			}
			if order > 0 || !begun {
				s.starts[row>>6] |= 1 << (row & 63)
				s.lastStart = row
			}
			previous, begun = key, true
		}
		s.previous = append(s.previous[:0], previous...)
		previous = s.previous
	}
	return nil
}

// encode returns the sort keys of a prefix of w, or nil if there is no room for one.
func (s *sorter) encode(columns []*column.Column, w column.Window) [][]byte {
	for n := min(w.N, s.keyRows); n > 0; n /= 2 {
		keys := s.encoder.EncodeIf(columns, w.Slice(0, n), func(from, to int) bool {
			const copies = 3 // last and previous may each be as long as the buffer
			return (n == 1 || copies*int64(to) <= column.PassBytes(s.limit)) && s.buffers.Charge(copies*int64(to-from)) == nil
		})
		if keys != nil {
			return keys
		}
		s.keyRows = n / 2
	}
	return nil
}

func (s *sorter) startsGroup(row int) bool { return s.starts[row>>6]>>(row&63)&1 != 0 }

// add takes a window of a checked batch, or at a limit a prefix of it.
func (s *sorter) add(in input, w column.Window) (err error) {
	taken := 0
	for taken < w.N && err == nil {
		part := w.Slice(taken, w.N)
		if rowOf(part, 0) == s.lastStart && (len(s.finished) == 0 || s.keys.Len() >= defaultBatchRows) {
			s.rotate()
		}
		part = s.relieve(part)
		for i := 1; i < part.N && rowOf(part, 0) < s.lastStart && rowOf(part, part.N-1) >= s.lastStart; i++ {
			if rowOf(part, i) == s.lastStart {
				part = part.Slice(0, i)
			}
		}
		if part, err = s.copies.admit(in, part); err != nil {
			break
		}
		for part.N > 0 && !s.admit(in, part) {
			part = part.Slice(0, part.N/2)
		}
		if part.N == 0 {
			err = s.refuse(rowOf(w, taken), taken)
			break
		}
		err = s.addRuns(in, part)
		taken += part.N
	}
	if taken > 0 {
		s.last, s.begun = append(s.last[:0], s.encoder.Encode(in.keys, w.Slice(taken-1, taken))[0]...), true
	}
	return err
}

// relieve rotates at the next group's start once half the memory is used, and returns the rows to take first.
// A limit that fell inside a group would otherwise find no finished table to free.
func (s *sorter) relieve(w column.Window) column.Window {
	if s.limit == 0 || len(s.finished) > 0 || s.budget.Used() < s.limit/2 {
		return w
	}
	if s.startsGroup(rowOf(w, 0)) {
		s.rotate()
		return w
	}
	for i := 1; i < w.N; i++ {
		if s.startsGroup(rowOf(w, i)) {
			return w.Slice(0, i)
		}
	}
	return w
}

// admit lists the window's rows that start a group, and reserves for them.
func (s *sorter) admit(in input, w column.Window) bool {
	s.heads = column.Scratch(&s.heads, w.N)[:0]
	for i := range w.N {
		if s.startsGroup(rowOf(w, i)) {
			s.heads = append(s.heads, uint32(i))
		}
	}
	return !s.overGroups(len(s.heads)) && s.reserve(in, w, len(s.heads))
}

func (s *sorter) overGroups(more int) bool {
	return s.limitsGroups() && more > s.MaxGroups-s.created-s.keys.Len()
}

// refuse reports a limit, and makes the finished groups ready so that the caller can free their memory.
func (s *sorter) refuse(row, taken int) error {
	err := s.limitError(taken) // before rotating, after which the table would seem never to have had room
	if !s.startsGroup(row) {
		return err
	}
	if s.rotate(); s.overGroups(1) {
		return groupLimitError(s.MaxGroups, taken)
	}
	return err
}

func (s *sorter) addRuns(in input, w column.Window) error {
	first := s.keys.Len()
	ends := column.Scratch(&s.ends, w.N+1)[:len(s.heads)+1]
	if ends[copy(ends, s.heads)] = uint32(w.N); ends[0] == 0 {
		ends = ends[1:]
	} else {
		first-- // the open group goes on
	}
	if len(s.heads) > 0 {
		if _, err := s.keys.Append(in.keys, w.Pick(s.heads)); err != nil {
			return err
		}
	}
	g := s.keys.Select(column.Sequence(&s.ids, first, len(ends)))
	if len(ends) < w.N {
		g.Ends = ends
	}
	return s.update(in, w, g, nil)
}

// rotate closes the open table, all of whose groups are finished, if another can be had.
func (s *sorter) rotate() {
	if s.keys.Len() == 0 {
		return
	}
	if s.spare == nil {
		if s.spare, _ = newTable(s.plan, s.budget, 0); s.spare == nil {
			return // only a limit refuses a table, and the groups can wait in this one
		}
	}
	s.created += s.keys.Len()
	s.finished, s.table, s.spare = append(s.finished, s.table), s.spare, nil
}

// poll returns finished groups, or nil.
func (s *sorter) poll() (arrow.RecordBatch, error) {
	if len(s.finished) == 0 {
		return nil, nil
	}
	t := s.finished[0]
	batch, err := s.emitAppended(t)
	if t.pending() == 0 {
		s.spare.close()
		s.finished[0], s.finished, s.spare = nil, s.finished[1:], t
	}
	return batch, err
}
