package kernels

import (
	"bytes"
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/sortkey"
)

// sorted is the stage that groups sorted input with no index: a row whose key differs from the one before starts a group.
//
// The last group of a batch may go on in the next, so it starts in a fresh
// table. The table before it then holds only finished groups, and can be output.
type sorted struct {
	*table  // the open one
	out     *outlet
	scratch *blocks.Source // counts what it holds besides tables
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

	heads, ends []uint32
}

func newSorted(p *plan, budget *blocks.Budget, out *outlet) (*sorted, error) {
	open, err := p.firstTable(budget)
	if err != nil {
		return nil, err
	}
	orders := make([]sortkey.Order, len(p.Order))
	for i, order := range p.Order {
		orders[i] = sortkey.Order(order)
	}
	s := &sorted{table: open, out: out, scratch: blocks.NewSource(blocks.Options{Budget: budget})}
	s.encoder, err = sortkey.New(p.keyFields, orders, true)
	if err == nil {
		// Made now, so that a memory limit can never keep finished groups from Poll.
		s.spare, err = newTable(p, budget, 0)
	}
	if err != nil {
		s.freeAll()
		return nil, err
	}
	return s, nil
}

func (s *sorted) bind(_ context.Context, b *binder, batch arrow.RecordBatch) (int, error) {
	n, err := b.bindAll(s.table, batch)
	if err != nil || n == 0 {
		return 0, err
	}
	return n, s.check(b, n)
}

// check finds where the groups of the bound rows start, and changes no state.
func (s *sorted) check(b *binder, n int) error {
	if words := (n + 63) / 64; words > cap(s.starts) {
		if s.scratch.Charge(8*int64(words-cap(s.starts))) != nil {
			return outOfMemory("the memory limit of %d bytes has no room to check the order of %d rows at once", s.limit, n)
		}
		s.starts = make([]uint64, words)
	}
	clear(s.starts[:(n+63)/64])
	s.lastStart, s.keyRows = -1, column.PassRows
	previous, begun := s.last, s.begun
	for start := 0; start < n; {
		w, end := b.pass(start, n)
		start = end
		if w.N == 0 {
			continue
		}
		keys := s.encode(b.keys, w)
		if keys == nil {
			return outOfMemory("the memory limit of %d bytes has no room to compare the key in row %d of the batch", s.limit, w.Row(0))
		}
		if len(keys) < w.N {
			start = w.Row(len(keys))
		}
		for i, key := range keys {
			row, order := w.Row(i), bytes.Compare(key, previous)
			// The group before an empty open table has been closed for output.
			closed := order == 0 && s.keys.Len() == 0 && s.lastStart < 0
			if begun && (order < 0 || closed) {
				return fault.New(ErrNotSorted, "the input is not sorted by %q: row %d, counting from 0, is out of order", s.Keys, b.rowsTaken+int64(row))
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
func (s *sorted) encode(columns []*column.Column, w column.Window) [][]byte {
	for n := min(w.N, s.keyRows); n > 0; n /= 2 {
		keys := s.encoder.EncodeIf(columns, w.Slice(0, n), func(from, to int) bool {
			const copies = 3 // last and previous may each be as long as the buffer
			return (n == 1 || copies*int64(to) <= column.PassBytes(s.limit)) && s.scratch.Charge(copies*int64(to-from)) == nil
		})
		if keys != nil {
			return keys
		}
		s.keyRows = n / 2
	}
	return nil
}

func (s *sorted) startsGroup(row int) bool { return s.starts[row>>6]>>(row&63)&1 != 0 }

func (s *sorted) add(_ context.Context, in input, w column.Window) (int, error) {
	first := w.Row(0)
	if first == s.lastStart && (len(s.finished) == 0 || s.keys.Len() >= defaultBatchRows) {
		s.rotate()
	}
	w, err := s.copies.admit(in, s.beforeLastGroup(s.relieve(w.Head(column.PassRows))))
	if err != nil {
		return 0, err
	}
	for w.N > 0 && !s.admit(in, w) {
		w = w.Head(w.N / 2)
	}
	if w.N == 0 {
		return 0, s.refuse(first)
	}
	if err := s.addRuns(in, w); err != nil {
		return 0, err
	}
	s.last, s.begun = append(s.last[:0], s.encoder.Encode(in.keys, w.Slice(w.N-1, w.N))[0]...), true
	return w.N, nil
}

// beforeLastGroup cuts a window in which the batch's last group starts.
func (s *sorted) beforeLastGroup(w column.Window) column.Window {
	if w.Row(0) >= s.lastStart {
		return w
	}
	return w.Head(rowsBefore(w, s.lastStart))
}

// relieve rotates at the next group's start once half the memory is used, and returns the rows to take first.
// A limit that fell inside a group would otherwise find no finished table to free.
func (s *sorted) relieve(w column.Window) column.Window {
	if s.limit == 0 || len(s.finished) > 0 || s.budget.Used() < s.limit/2 {
		return w
	}
	if s.startsGroup(w.Row(0)) {
		s.rotate()
		return w
	}
	for i := 1; i < w.N; i++ {
		if s.startsGroup(w.Row(i)) {
			return w.Slice(0, i)
		}
	}
	return w
}

// admit lists the window's rows that start a group, and reserves for them.
func (s *sorted) admit(in input, w column.Window) bool {
	s.heads = column.Scratch(&s.heads, w.N)[:0]
	for i := range w.N {
		if s.startsGroup(w.Row(i)) {
			s.heads = append(s.heads, uint32(i))
		}
	}
	return !s.overGroups(len(s.heads)) && s.reserve(in, w, len(s.heads))
}

func (s *sorted) overGroups(more int) bool {
	return s.limitsGroups() && more > s.MaxGroups-s.created-s.keys.Len()
}

// refuse reports a limit, and makes the finished groups ready so that the caller can free their memory.
func (s *sorted) refuse(row int) error {
	err := s.noRoom() // before rotating, after which the table would seem never to have had room
	if !s.startsGroup(row) {
		return err
	}
	s.rotate()
	if s.overGroups(1) {
		return tooManyGroups(s.MaxGroups)
	}
	return err
}

func (s *sorted) addRuns(in input, w column.Window) error {
	first := s.keys.Len()
	ends := column.Scratch(&s.ends, w.N+1)[:len(s.heads)+1]
	ends[copy(ends, s.heads)] = uint32(w.N)
	if ends[0] == 0 {
		ends = ends[1:]
	} else {
		first-- // the open group goes on
	}
	if len(s.heads) > 0 {
		if _, err := s.keys.Append(in.keys, w.Pick(s.heads)); err != nil {
			return err
		}
	}
	g := s.keys.Range(first, len(ends))
	if len(ends) < w.N {
		g.Ends = ends
	}
	return s.settle(s.update(in, w, g, nil))
}

// rotate closes the open table, all of whose groups are finished, if another can be had.
func (s *sorted) rotate() {
	if s.keys.Len() == 0 {
		return
	}
	if s.spare == nil {
		s.spare, _ = newTable(s.plan, s.budget, 0)
	}
	if s.spare == nil {
		return // only a limit refuses a table, and the groups can wait in this one
	}
	s.created += s.keys.Len()
	s.finished, s.table, s.spare = append(s.finished, s.table), s.spare, nil
}

func (s *sorted) poll() (arrow.RecordBatch, error) {
	if len(s.finished) == 0 {
		return nil, nil
	}
	t := s.finished[0]
	batch, err := t.nextAppended(s.out)
	if t.pending() == 0 {
		s.spare.close()
		s.finished[0], s.finished, s.spare = nil, s.finished[1:], t
	}
	return batch, err
}

func (s *sorted) next(context.Context) (arrow.RecordBatch, error) {
	if batch, err := s.poll(); batch != nil || err != nil {
		return batch, err
	}
	s.spare.close()
	s.scratch.Close()
	return s.table.next(s.out)
}

func (s *sorted) close() error {
	s.freeAll()
	return nil
}

func (s *sorted) freeAll() {
	s.table.close()
	s.spare.close()
	s.scratch.Close()
	for _, t := range s.finished {
		t.close()
	}
	s.finished = nil
}

func (s *sorted) schema() *arrow.Schema { return s.output }

func (s *sorted) stats() Stats {
	return Stats{Groups: int64(s.created + s.keys.Len()), KeyMode: "sorted"}
}
