package accumulators

import "github.com/blockagg/blockagg/internal/pass"

// cell is one piece of state.
type cell interface {
	// update adds the window at which the inputs stand, which has so many rows.
	update(g *pass.Groups, rows int) error
}

// absorber is a cell that lies wholly in the row, and to which the order of rows does not matter.
// The interfaces after it are for cells that hold memory outside the rows.
type absorber interface {
	// absorb merges into each row the state in from, whose offsets differ by shift.
	absorb(rows, from []pass.Row, shift int) error
}

// grower is a cell whose update allocates.
type grower interface {
	// need bounds the bytes that update would allocate for the window at which the inputs stand, with so many groups in all.
	need(rows, groups int) int64
}

// tenant is a cell whose update allocates from the store.
type tenant interface {
	// demand bounds the bytes that update would ask for, given what need is given.
	demand(rows, groups int) int64
}

// holder is a cell whose groups each hold memory.
type holder interface {
	// discard frees what g's groups hold.
	discard(g *pass.Groups)
}

// drainer is a cell that holds memory for updating, which it can shed once output has reached id.
type drainer interface{ drain(id int) }

// clearer is a cell that has to know when all groups, already discarded, are forgotten.
type clearer interface{ clear() }

// cellKey identifies a cell that aggregates can share.
type cellKey struct {
	kind string
	in   *input
}

// share returns the cell of this kind on in, which create makes the first time.
func share[C cell](s *set, kind string, in *input, create func() C) C {
	key := cellKey{kind, in}
	if s.shared[key] == nil {
		c := create()
		s.shared[key], s.cells = c, append(s.cells, c)
	}
	return s.shared[key].(C)
}

// slot is a cell's place in a row.
type slot struct{ offset, size int }

// newSlot reserves size bytes in each row: 1, 2 or a multiple of 4.
func (s *set) newSlot(size int) *slot {
	s.slots = append(s.slots, &slot{size: size})
	return s.slots[len(s.slots)-1]
}

func (s *slot) alignment() int { return min(s.size&-s.size, 8) }
