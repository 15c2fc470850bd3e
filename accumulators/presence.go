package accumulators

import (
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// presence knows which groups have had no value of an input. A group made by a
// pass without nulls has one, so only the others are marked, and only while
// any mark stands does a pass cost anything.
type presence struct {
	in     *input
	empty  *side[bool]
	marked int
	known  int // groups from here on have had no update at all

	nulls *[]uint32
}

func (s *set) presenceOf(in *input) *presence {
	return share(s, "presence", in, func() *presence { return &presence{in: in, empty: newSide[bool](s), nulls: &s.nullScratch} })
}

func (c *presence) clear() { c.marked, c.known = 0, 0 }

func (c *presence) update(g *pass.Groups, rows int) (err error) {
	if len(c.in.Nulls) > 0 || g.Gaps {
		for id := uint32(c.known); id < uint32(g.Total); id++ {
			mark := c.empty.find(id)
			if mark == nil {
				if mark, err = c.empty.create(id); err != nil {
					return err
				}
			}
			*mark = true
		}
		c.marked += g.Total - c.known
	}
	c.known = g.Total
	if c.marked == 0 {
		return nil
	}
	ids := g.PerRow().IDs
	for _, i := range c.in.validRows(rows) {
		if mark := c.empty.find(ids[i]); mark != nil && *mark {
			*mark = false
			c.marked--
		}
	}
	return nil
}

// absent lists which of the groups have had no value.
func (c *presence) absent(g *pass.Groups) []uint32 {
	if c.marked == 0 && c.known == g.Total {
		return nil
	}
	nulls := column.Scratch(c.nulls, len(g.IDs))[:0]
	for i, id := range g.IDs {
		if mark := c.empty.find(id); int(id) >= c.known || mark != nil && *mark {
			nulls = append(nulls, uint32(i))
		}
	}
	return nulls
}
