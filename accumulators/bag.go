package accumulators

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

func planMode(p *planner) error {
	c, err := p.bag()
	if err == nil {
		p.result(c.field.Type, true, c.emitModes).measure = c.measure
	}
	return err
}

func planHistogram(p *planner) error {
	c, err := p.bag()
	if err != nil {
		return err
	}
	if column.IsNested(c.field.Type) {
		return p.unsupported(c.feed.source)
	}
	entry := arrow.StructOf(arrow.Field{Name: "value", Type: c.field.Type, Nullable: true}, arrow.Field{Name: "count", Type: countField.Type, Nullable: true})
	p.result(arrow.ListOf(entry), true, c.emitHistograms).measure = c.measure
	return nil
}

var countField = arrow.Field{Name: "count", Type: arrow.PrimitiveTypes.Int64}

// A bag counts each value of a group. Its two lists are in the order of first sight, and each pair has the address of its count.
type bag struct {
	feed           *feed
	field          arrow.Field
	pairs          *pairs
	values, counts *lists
	backlog        *backlog
	total          int // groups
}

func (p *planner) bag() (*bag, error) {
	parts := []string{"values", "counts"}
	if !p.merging {
		parts = parts[:1]
	}
	f, err := p.keyFeed(parts...)
	if err != nil {
		return nil, err
	}
	for _, weights := range f.beside {
		if !arrow.TypeEqual(weights.values.valueType(), countField.Type) {
			return nil, fmt.Errorf("%w: it must be a list of int64", p.unsupported(weights.source))
		}
		weights.source.checks = append(weights.source.checks, weights.checkPositive)
	}
	c := share(p.set, "bag", f.source, func() *bag {
		c := &bag{feed: f, field: arrow.Field{Name: p.agg.Name, Type: f.values.valueType()}}
		c.counts = p.newLists(column.LayoutOf(countField.Type))
		if !p.merging {
			c.backlog = p.newBacklog(f.values, c.pair)
		}
		if c.values = p.listsBehind(c.backlog, f.values); c.backlog != nil {
			c.counts.standing = c.backlog.distinctCounts
		}
		c.pairs, err = newPairs(p.Env, f.values, cast.SizeOf[address]())
		return c
	})
	p.part("values", arrow.ListOf(c.field.Type), true, c.values.emitter(p.agg.Name)).measure = c.values.measure
	p.part("counts", arrow.ListOf(countField.Type), true, c.counts.emitter(p.agg.Name)).measure = c.measureCounts
	return c, err
}

func (f *feed) checkPositive(lists *input) error {
	for range f.elements(lists.checkedRows) {
		if slices.Min(cast.Slice[int64](f.values.Values())) < 1 {
			return errors.New("the count of a value must be at least 1")
		}
	}
	return nil
}

func (c *bag) update(g *pass.Groups, n int) error {
	c.total = g.Total
	return c.feed.each(g, n, func(g *pass.Groups, valid []uint32) error {
		switch {
		case c.backlog != nil:
			return c.backlog.add(g, c.feed.values, valid)
		case len(c.feed.beside) > 0:
			return c.pair(g, c.feed.values, valid, cast.Slice[int64](c.feed.beside[0].values.Values()))
		}
		return c.pair(g, c.feed.values, valid, nil)
	})
}

func (c *bag) pair(g *pass.Groups, in *input, valid []uint32, weights []int64) error {
	return c.pairs.add(in, g.IDs, valid, func(rows []uint32, found *pass.Groups, fresh []uint32) error {
		if err := c.open(g, in, rows, found.PerRow().Rows, fresh); err != nil {
			return err
		}
		if signs := c.count(rows, found.PerRow().Rows, weights); signs < 0 {
			return checkMergedCounts(c.feed.beside[0].source, signs)
		}
		return nil
	})
}

// open gives each fresh row its place in both lists.
func (c *bag) open(g *pass.Groups, in *input, rows []uint32, pairs []pass.Row, fresh []uint32) error {
	k, offset := 0, c.pairs.table.KeyBytes()
	for _, i := range fresh {
		for rows[k] != i {
			k++
		}
		ch := c.counts.of(g, int(i))
		if ch.room == 0 {
			if err := c.counts.addChunk(ch, g.IDs[i]); err != nil {
				return err
			}
		}
		*(*int64)(ch.next.pointer()), *pass.At[address](pairs[k], offset) = 0, ch.next
		ch.next, ch.room = ch.next+8, ch.room-8
	}
	return c.values.addKeys(g, in, fresh)
}

// count returns the OR of the weighted counts, which only merging can make negative.
func (c *bag) count(rows []uint32, pairs []pass.Row, weights []int64) (signs int64) {
	offset := c.pairs.table.KeyBytes()
	if weights == nil {
		for _, pair := range pairs {
			*(*int64)(pass.At[address](pair, offset).pointer())++
		}
		return 0
	}
	for k, pair := range pairs {
		count := (*int64)(pass.At[address](pair, offset).pointer())
		*count += weights[rows[k]]
		signs |= *count
	}
	return signs
}

func (c *bag) need(rows, _ int) int64 { return c.pairs.needFor(c.feed, rows) }

func (c *bag) demand(rows, groups int) int64 {
	input := c.feed.load(rows)
	return c.values.demandOf(input, min(rows, groups)) + c.counts.demandFor(8*int64(input.values), min(rows, groups))
}

func (c *bag) measure(sizes []int64, g *pass.Groups) {
	c.values.measure(sizes, g)
	c.measureCounts(sizes, g)
}

func (c *bag) measureCounts(sizes []int64, g *pass.Groups) {
	c.counts.measure(sizes, g)
	for i, row := range g.Rows {
		if c.backlog.waits(row) {
			sizes[i] += c.values.of(g, i).size() / int64(c.values.layout.Width) * 8
		}
	}
}

func (c *bag) unpack(out *column.Output, g *pass.Groups) (values elements, counts []int64, ok bool) {
	waiting, weights := c.backlog.tallyAll(g)
	values, err := c.values.unpackWith(c.field, g, waiting)
	if err != nil {
		out.Fail(err)
		return values, nil, false
	}
	counts = make([]int64, values.offsets[len(g.Rows)])
	for i, id := range g.IDs {
		if own := cast.Bytes(counts[values.offsets[i]:values.offsets[i+1]]); c.backlog.waits(g.Rows[i]) {
			copy(own, weights[i])
		} else {
			c.counts.read(own, c.counts.of(g, i), id)
		}
	}
	return values, counts, true
}

// emitModes takes the first of those that tie.
func (c *bag) emitModes(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
	values, counts, ok := c.unpack(out, g)
	if !ok {
		return nil
	}
	best := make([]uint32, len(g.Rows))
	for i := range best {
		if own := counts[values.offsets[i]:values.offsets[i+1]]; len(own) > 0 {
			best[i] = uint32(int(values.offsets[i]) + slices.Index(own, slices.Max(own)))
		}
	}
	return values.gather(out, typ, best, values.emptyGroups(len(best)))
}

func (c *bag) emitHistograms(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
	values, counts, ok := c.unpack(out, g)
	if !ok {
		return nil
	}
	positions := values.sorted(len(g.Rows))
	sorted := out.Buffer(8 * len(positions))
	moversFor[uint64]{}.pick(sorted.Bytes(), cast.Bytes(counts), positions)
	fields := []arrow.ArrayData{values.gather(out, c.field.Type, positions, nil), out.Array(countField.Type, len(positions), nil, sorted)}
	if out.Err() != nil {
		return nil
	}
	return out.List(typ, values.offsets[:len(g.Rows)+1], values.emptyGroups(len(g.Rows)), out.Struct(elementType(typ), fields))
}

func (c *bag) discard(g *pass.Groups) {
	c.values.discard(g)
	c.counts.discard(g)
}

func (c *bag) drain(id int) { c.pairs.shed(4 * float64(id) / float64(max(c.total, 1))) }

func (c *bag) clear() {
	c.pairs.clear()
	c.values.clear()
	c.counts.clear()
	c.backlog.clear()
}
