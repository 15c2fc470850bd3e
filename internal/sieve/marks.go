package sieve

import (
	"math/bits"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
)

// Marks has a bit for each row of a window. Those past its end mean nothing.
type Marks [column.PassRows / 64]uint64

func (m *Marks) bytes() []byte { return cast.Bytes(m[:]) }

func (m *Marks) setAll(pass bool) {
	var word uint64
	if pass {
		word = ^word
	}
	for i := range m {
		m[i] = word
	}
}

func (m *Marks) set(row uint32) { m[row/64] |= 1 << (row % 64) }

func (m *Marks) unset(row uint32) { m[row/64] &^= 1 << (row % 64) }

func (m *Marks) setRows(rows []uint32, pass bool) {
	for _, row := range rows {
		if m.unset(row); pass {
			m.set(row)
		}
	}
}

// And keeps the rows that other has too.
func (m *Marks) And(other *Marks) {
	for i, word := range other {
		m[i] &= word
	}
}

// Count clears the bits from row n on, and counts the rest.
func (m *Marks) Count(n int) (count int) {
	for i := range m {
		if left := n - 64*i; left < 64 {
			m[i] &= 1<<max(left, 0) - 1
		}
		count += bits.OnesCount64(m[i])
	}
	return count
}

// Append appends first plus each of the marked rows below n.
func (m *Marks) Append(dst []uint32, first uint32, n int) []uint32 {
	m.Count(n)
	for i, word := range m {
		for ; word != 0; word &= word - 1 {
			dst = append(dst, first+uint32(64*i+bits.TrailingZeros64(word)))
		}
	}
	return dst
}
