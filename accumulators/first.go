package accumulators

import (
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

func planFirst(p *planner) error    { return planByPosition(p, "first", false) }
func planLast(p *planner) error     { return planByPosition(p, "last", true) }
func planAnyValue(p *planner) error { return planByPosition(p, "any", false) }

// planByPosition plans a function whose state is its result, so merging is the same work.
func planByPosition(p *planner, part string, last bool) error {
	in, err := p.argOrPart(part)
	if err != nil {
		return err
	}
	p.ordered = p.ordered || part != "any"
	kind := "first"
	if last {
		kind = "last"
	}
	c := share(p.set, kind, in, func() *byPosition {
		p.scratch += rowListBytes
		return &byPosition{held: p.newHeld(in, p.newSlot(1)), last: last}
	})
	c.describe(p.result(in.valueType(), true, c.emit))
	state := p.part(part, in.valueType(), true, c.emit)
	// Strings have no stand-in, since the rows of a dictionary may not fit in one array.
	if c.describe(state); !in.Kind.IsBytes() {
		state.from(in, rowsToValues)
	}
	return nil
}

// byPosition keeps each group's first value, or its last.
type byPosition struct {
	*held
	last   bool
	chosen []uint32
}

func (c *byPosition) update(g *pass.Groups, n int) error {
	g = g.PerRow()
	rows, offset, valid := g.Rows, c.seen.offset, c.in.validRows(n)
	if c.last {
		for _, i := range valid {
			*pass.At[bool](rows[i], offset) = true
		}
		return c.keep(g, valid)
	}
	chosen := column.Scratch(&c.chosen, n)[:0]
	for _, i := range valid {
		if seen := pass.At[bool](rows[i], offset); !*seen {
			*seen, chosen = true, append(chosen, i)
		}
	}
	return c.keep(g, chosen)
}
