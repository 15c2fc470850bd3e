package accumulators

import (
	"bytes"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// planUnique plans unique, whose state is some value, and whether there was another.
func planUnique(p *planner) error {
	in, err := p.argOrPart("value")
	if err != nil {
		return err
	}
	var differing *input
	if p.merging {
		if differing, err = p.typedPart("differs", arrow.FixedWidthTypes.Boolean, checkNoNulls); err != nil {
			return err
		}
		p.require(differing, falseWhereNull, in)
	}
	in = p.asKeys(in)
	c := share(p.set, "unique", in, func() *unique {
		p.scratch += 2*rowListBytes + wordListBytes
		return &unique{held: p.newHeld(in, p.newSlot(1)), differs: p.newSlot(1), differing: differing}
	})
	c.describe(p.result(in.valueType(), true, c.emitResults))
	c.describe(p.part("value", in.valueType(), true, c.emit))
	p.part("differs", arrow.FixedWidthTypes.Boolean, false, func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		return fixedArray(out, typ, len(g.Rows), nil, func(values []byte, from, to int) { pass.Gather(values, g.Rows[from:to], c.differs.offset) })
	})
	return nil
}

func falseWhereNull(part, other *input) error {
	for _, i := range other.Nulls {
		if part.Values()[i] != 0 {
			return fmt.Errorf("it must be false where column %q is null", other.field.Name)
		}
	}
	return nil
}

type unique struct {
	*held
	differs   *slot
	differing *input // nil unless merging

	chosen, open []uint32
}

func (c *unique) update(g *pass.Groups, n int) error {
	g = g.PerRow()
	rows, seenAt, differsAt, valid := g.Rows, c.seen.offset, c.differs.offset, c.in.validRows(n)
	if c.differing != nil {
		for i, flag := range c.differing.Values() {
			*pass.At[uint8](rows[i], differsAt) |= flag
		}
	}
	if !c.in.Kind.IsBytes() {
		moversOf(c.in.Width).markUnlike(rows, c.value.offset, seenAt, differsAt, c.in.keyValues(), valid)
		return nil
	}
	chosen := column.Scratch(&c.chosen, n)[:0]
	for _, i := range valid {
		if seen := pass.At[bool](rows[i], seenAt); !*seen {
			*seen, chosen = true, append(chosen, i)
		}
	}
	if err := c.keep(g, chosen); err != nil {
		return err
	}
	open, count := column.Scratch(&c.open, n), 0
	for _, i := range valid {
		open[count] = i
		count += int(1 - *pass.At[uint8](rows[i], differsAt))
	}
	open = open[:count]
	texts := column.Scratch(&c.texts, count)
	c.in.Strings(texts, open)
	for k, i := range open {
		if !bytes.Equal(pass.At[text](rows[i], c.value.offset).bytes(), texts[k]) {
			*pass.At[bool](rows[i], differsAt) = true
		}
	}
	return nil
}

func (c *unique) emitResults(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
	nulls := column.Scratch(c.nulls, len(g.Rows))[:0]
	for i, row := range g.Rows {
		if !*pass.At[bool](row, c.seen.offset) || *pass.At[bool](row, c.differs.offset) {
			nulls = append(nulls, uint32(i))
		}
	}
	return c.emitWith(out, typ, g, nulls)
}
