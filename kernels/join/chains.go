package join

import (
	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/pass"
)

// chain is the first and last rows that have a key.
type chain struct{ first, last uint32 }

// chains link each row to the next that has its key. A cursor is a place in a chain, or 0 past its end.
type chains struct {
	source *blocks.Source
	links  *blocks.Rows // two to a row, as far as the last that has a successor
	rows   uint32
	// listed, unless nil, has the rows of each key side by side instead, from place 1. The last of each is marked.
	listed []uint32
}

const lastListed = 1 << 31

func newChains(s settings) chains {
	source := s.newSource()
	return chains{source: source, links: source.NewRows(8)}
}

func (c *chains) haveDuplicates() bool { return c.links.Len() > 0 || c.listed != nil }

// extend puts the next rows at the end of the chains that lie at offset in their keys' rows.
func (c *chains) extend(keyRows []pass.Row, offset int) error {
	for _, keyRow := range keyRows {
		if err := c.push(pass.At[chain](keyRow, offset)); err != nil {
			return err
		}
	}
	return nil
}

func (c *chains) push(onto *chain) error {
	if c.rows++; onto.first != 0 {
		return c.link(onto)
	}
	*onto = chain{c.rows, c.rows}
	return nil
}

func (c *chains) link(onto *chain) error {
	if more := int(onto.last/2) + 1 - c.links.Len(); more > 0 {
		if err := c.links.Grow(more); err != nil {
			return err
		}
	}
	*c.linkOf(onto.last), onto.last = c.rows, c.rows
	return nil
}

func (c *chains) linkOf(row uint32) *uint32 {
	return &cast.Slice[uint32](c.links.Row(int(row / 2)))[row%2]
}

// step returns the row at a cursor, and the next cursor.
func (c *chains) step(cursor uint32) (row, next uint32) {
	if c.listed == nil {
		return cursor, c.successor(cursor)
	}
	entry := c.listed[cursor]
	return entry &^ lastListed, (cursor + 1) &^ uint32(int32(entry)>>31)
}

// successor returns the next row of a chain, or 0.
func (c *chains) successor(row uint32) uint32 {
	if int(row/2) >= c.links.Len() {
		return 0
	}
	return *c.linkOf(row)
}

// warm follows the first few of some chains side by side, so that their cache misses overlap. It returns how many.
func (c *chains) warm(firsts []uint32) int {
	const cachedLinks, width, depth = 1 << 15, 32, 32
	if c.links.Len() < cachedLinks {
		return len(firsts)
	}
	var rows [width]uint32
	taken := copy(rows[:], firsts)
	for step, left := 0, taken; step < depth && left > 1; step++ {
		for i, row := range rows[:left] {
			rows[i] = c.successor(row)
		}
		open := 0
		for _, row := range rows[:left] {
			rows[open] = row
			open += int(min(row, 1))
		}
		left = open
	}
	return taken
}
