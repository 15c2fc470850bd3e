package accumulators

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// planCountDistinct plans count_distinct, whose state is the list of distinct values.
func planCountDistinct(p *planner) error {
	c, err := p.distinct(1, !p.ResultsOnly)
	if err == nil {
		result := p.result(arrow.PrimitiveTypes.Int64, false, emitCounts(c))
		if c.backlog != nil {
			result.measure = c.backlog.measure // so that one batch does not have to read them all
		}
	}
	return err
}

// distinct returns the cell of the aggregate's distinct arguments, and adds its parts.
func (p *planner) distinct(arity int, needsLists bool) (*distinct, error) {
	parts := []string{"distinct"}
	for len(parts) < arity {
		parts = append(parts, fmt.Sprint("distinct", len(parts)+1))
	}
	f, err := p.keyFeed(parts...)
	if err != nil {
		return nil, err
	}
	c := share(p.set, "distinct", f.source, func() *distinct {
		c := &distinct{slot: p.newSlot(8), feeds: f.all()}
		if arity == 1 {
			c.backlog = p.newBacklog(f.values, c.pair)
		}
		return c
	})
	for i, f := range c.feeds {
		if len(c.pairs) == i {
			table, err := newPairs(p.Env, f.values, 0)
			if err != nil {
				return nil, err
			}
			c.pairs, c.ids = append(c.pairs, table), append(c.ids, nil)
			p.scratch += int64(min(i, 1)) * rowListBytes
		}
		if needsLists && len(c.lists) == i {
			c.lists = append(c.lists, p.listsBehind(c.backlog, f.values))
		}
		if state := p.part(parts[i], arrow.ListOf(f.values.valueType()), true, nil); needsLists {
			state.emit, state.measure = c.lists[i].emitter(p.agg.Name), c.lists[i].measure
		}
	}
	return c, nil
}

// distinct counts the arguments that are new to their group. The first is paired with the group, and each other with the pair before.
type distinct struct {
	*slot
	// These have an entry for each argument. lists has none if nobody will ask for the values.
	feeds []*feed
	pairs []*pairs
	lists []*lists
	ids   [][]uint32

	backlog *backlog
	total   int // groups
}

func (c *distinct) update(g *pass.Groups, n int) error {
	c.total = g.Total
	values := c.feeds[0].values
	return c.feeds[0].each(g, n, func(g *pass.Groups, valid []uint32) error {
		if c.backlog != nil {
			return c.backlog.add(g, values, valid)
		}
		return c.pair(g, values, valid, nil)
	})
}

func (c *distinct) pair(g *pass.Groups, first *input, valid []uint32, _ []int64) error {
	valuesOf := func(arg int) *input {
		if arg == 0 {
			return first
		}
		return c.feeds[arg].values
	}
	ids, last := g.IDs, len(c.pairs)-1
	for arg, table := range c.pairs[:last] {
		paired := column.Scratch(&c.ids[arg], len(ids))
		err := table.add(valuesOf(arg), ids, valid, func(rows []uint32, found *pass.Groups, _ []uint32) error {
			for k, id := range found.PerRow().IDs {
				paired[rows[k]] = id
			}
			return nil
		})
		if ids = paired; err != nil {
			return err
		}
	}
	return c.pairs[last].add(valuesOf(last), ids, valid, func(_ []uint32, _ *pass.Groups, fresh []uint32) error {
		rows, offset := g.Rows, c.offset
		for _, i := range fresh {
			*pass.At[int64](rows[i], offset)++
		}
		for arg, l := range c.lists {
			if err := l.addKeys(g, valuesOf(arg), fresh); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *distinct) need(rows, _ int) (bytes int64) {
	for arg, table := range c.pairs {
		bytes += table.needFor(c.feeds[arg], rows)
	}
	return bytes
}

func (s *pairs) needFor(f *feed, rows int) int64 {
	input, large := f.load(rows), int64(0)
	if size := s.largestShared(); f.values.Kind.IsBytes() && input.longBytes > int64(size) {
		large = f.bytesOver(rows, size)
	}
	return s.need(input, large)
}

func (c *distinct) demand(rows, groups int) (bytes int64) {
	for arg, l := range c.lists {
		bytes += l.demandOf(c.feeds[arg].load(rows), min(rows, groups))
	}
	return bytes
}

func (c *distinct) counts(dst []int64, g *pass.Groups) {
	pass.Gather(dst, g.Rows, c.offset)
	c.backlog.countDistinct(dst, g)
}

func (c *distinct) discard(g *pass.Groups) {
	for _, l := range c.lists {
		l.discard(g)
	}
	if c.lists == nil && c.backlog != nil {
		c.backlog.discard(g)
	}
}

// drain sheds the pairs, which output does not read, at four times its pace.
func (c *distinct) drain(id int) {
	for _, table := range c.pairs {
		table.shed(4 * float64(id) / float64(max(c.total, 1)))
	}
}

func (c *distinct) clear() {
	for _, table := range c.pairs {
		table.clear()
	}
	for _, l := range c.lists {
		l.clear()
	}
	c.backlog.clear()
}
