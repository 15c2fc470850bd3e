package accumulators

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
)

// counter is a cell that can say how many values each group has had.
type counter interface {
	counts(dst []int64, g *pass.Groups)
}

func planCount(p *planner) error {
	c, in, err := p.counter()
	if err != nil {
		return err
	}
	p.result(arrow.PrimitiveTypes.Int64, false, emitCounts(c))
	p.part("count", arrow.PrimitiveTypes.Int64, false, emitCounts(c)).from(in, rowsToCounts)
	return nil
}

// counter returns the cell of count, and the argument whose values it counts, if any.
func (p *planner) counter() (counter, *input, error) {
	switch {
	case p.merging:
		c, err := p.mergedCount()
		return c, nil, err
	case len(p.agg.Args) == 0 && p.agg.Filter == "":
		return p.rowCount(), nil, nil
	case len(p.agg.Args) == 0:
		p.agg.Args = []string{p.agg.Filter} // the rows that pass are those where it has a value
	}
	args, err := p.argsInPlace(1)
	if err != nil {
		return nil, nil, err
	}
	return p.valueCount(args[0]), args[0], nil
}

func emitCounts(c counter) emitter {
	return func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		buffer := out.Buffer(8 * len(g.Rows))
		c.counts(cast.Slice[int64](buffer.Bytes()), g)
		return out.Array(typ, len(g.Rows), nil, buffer)
	}
}

// leadingCount is the int64 at the start of a slot.
type leadingCount struct{ *slot }

func (c leadingCount) counts(dst []int64, g *pass.Groups) { pass.Gather(dst, g.Rows, c.offset) }

func countRows(rows []pass.Row, offset int) {
	for _, row := range rows {
		*pass.At[int64](row, offset)++
	}
}

func countListed(rows []pass.Row, listed []uint32, offset int) {
	for _, i := range listed {
		*pass.At[int64](rows[i], offset)++
	}
}

// addCounts returns the OR of the new counts.
func addCounts(rows []pass.Row, offset int, from []pass.Row, shift int) (signs int64) {
	from = from[:len(rows)]
	for i, row := range rows {
		count := pass.At[int64](row, offset)
		*count += *pass.At[int64](from[i], offset+shift)
		signs |= *count
	}
	return signs
}

// rowCount counts each group's rows. It is the last cell to be updated, since another may count them on its way.
type rowCount struct {
	leadingCount
	claimed bool // for this pass
}

func (s *set) rowCount() *rowCount {
	if s.rows == nil {
		s.rows = &rowCount{leadingCount: leadingCount{s.newSlot(8)}}
	}
	return s.rows
}

// claim leaves the counting of this pass to the caller, and returns nil if there is none to do. c may be nil.
func (c *rowCount) claim() *slot {
	if c == nil || c.claimed {
		return nil
	}
	c.claimed = true
	return c.slot
}

func (c *rowCount) update(g *pass.Groups, _ int) error {
	switch offset := c.offset; {
	case g.Ends != nil:
		start := uint32(0)
		for i, row := range g.Rows {
			*pass.At[int64](row, offset) += int64(g.Ends[i] - start)
			start = g.Ends[i]
		}
	case !c.claimed:
		countRows(g.Rows, offset)
	}
	c.claimed = false
	return nil
}

func (c *rowCount) absorb(rows, from []pass.Row, shift int) error {
	addCounts(rows, c.offset, from, shift)
	return nil
}

// mergedCount adds up counts that arrive as state.
type mergedCount struct {
	*slot
	in *input
}

func (p *planner) mergedCount() (*mergedCount, error) {
	in, _, err := p.statePart("count")
	if err != nil {
		return nil, err
	}
	return share(p.set, "counts", in, func() *mergedCount {
		in.checks = append(in.checks, checkNoNulls, checkNotNegative)
		return &mergedCount{p.newSlot(8), in}
	}), p.wantType(in, arrow.PrimitiveTypes.Int64)
}

func checkNotNegative(in *input) error { return checkSigns(cast.Slice[int64](in.Values())) }

func checkSigns(counts []int64) error {
	var signs int64
	for _, count := range counts {
		signs |= count
	}
	if signs < 0 {
		return errors.New("a count is negative")
	}
	return nil
}

func (c *mergedCount) update(g *pass.Groups, _ int) error {
	rows, offset, signs := g.PerRow().Rows, c.offset, int64(0)
	if c.in.standIn {
		countRows(rows, offset)
		for _, i := range c.in.Nulls {
			*pass.At[int64](rows[i], offset)--
		}
		return nil
	}
	values := cast.Slice[int64](c.in.Values())[:len(rows)]
	for i, row := range rows {
		count := pass.At[int64](row, offset)
		*count += values[i]
		signs |= *count
	}
	return checkMergedCounts(c.in, signs)
}

func (c *mergedCount) absorb(rows, from []pass.Row, shift int) error {
	return checkMergedCounts(c.in, addCounts(rows, c.offset, from, shift))
}

// checkMergedCounts takes the OR of the counts to which in was added.
func checkMergedCounts(in *input, signs int64) error {
	if signs < 0 {
		return fault.New(fault.ErrOverflow, "column %q: a count overflows int64", in.field.Name)
	}
	return nil
}

func (c *mergedCount) counts(dst []int64, g *pass.Groups) { pass.Gather(dst, g.Rows, c.offset) }
