package kernels

import (
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/invariant"
)

// exchange splits rows into parts by the top bits of their hashes, and keeps their order
// within each part. A row is a number: of a bound row, or of a group. Where a part goes is its caller's affair.
type exchange struct {
	bits     int // at most 8
	capacity int

	rows, sorted []uint32
	homes        []uint8 // the part of each of rows
	parts        [][]uint32
}

// exchangeRowBytes is what an exchange takes for each row that it can hold.
const exchangeRowBytes = 4 + 4 + 1

// newExchange charges at once for all that it may come to hold, so that it still works when memory is full.
func newExchange(account column.Account, bits, capacity int) (*exchange, error) {
	return &exchange{bits: bits, capacity: capacity}, account.Charge(int64(exchangeRowBytes * capacity))
}

// room is how many more rows fit.
func (e *exchange) room() int { return e.capacity - len(e.rows) }

// add takes rows that fit, and the hash of each.
func (e *exchange) add(rows, hashes []uint32) {
	invariant.Check(len(rows) <= e.room(), "an exchange is overfilled")
	if e.parts == nil {
		e.rows, e.sorted, e.homes = make([]uint32, 0, e.capacity), make([]uint32, e.capacity), make([]uint8, e.capacity)
		e.parts = make([][]uint32, 1<<e.bits)
	}
	homes, shift := e.homes[len(e.rows):][:len(rows)], uint(32-e.bits)
	for i, hash := range hashes[:len(rows)] {
		homes[i] = uint8(uint64(hash) >> (shift & 63))
	}
	e.rows = append(e.rows, rows...)
}

// split empties e, and returns the rows of each part. They are valid until the next split.
func (e *exchange) split() [][]uint32 {
	rows, homes, sorted := e.rows, e.homes[:len(e.rows)], e.sorted
	if e.rows = rows[:0]; len(e.parts) <= 4 && len(rows) < 1<<16 {
		e.splitFew(rows, homes)
		return e.parts
	}
	var next [256]uint32
	for _, home := range homes {
		next[home]++
	}
	var start uint32
	for part := range e.parts {
		end := start + next[part]
		e.parts[part], next[part], start = sorted[start:end], start, end
	}
	for i, home := range homes {
		at := next[home]
		next[home], sorted[at] = at+1, rows[i]
	}
	return e.parts
}

// splitFew keeps four counters in a word. In memory, each would wait for its last store.
func (e *exchange) splitFew(rows []uint32, homes []uint8) {
	var sizes uint64
	for _, home := range homes {
		sizes += 1 << (16 * home & 63)
	}
	sorted, next := e.sorted, sizes*(1<<16|1<<32|1<<48)
	for part := range e.parts {
		e.parts[part] = sorted[uint16(next>>(16*part)):][:uint16(sizes>>(16*part))]
	}
	for i, home := range homes[:len(rows)] {
		sorted[uint16(next>>(16*home&63))] = rows[i]
		next += 1 << (16 * home & 63)
	}
}
