package accumulators

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/floatorder"
	"github.com/blockagg/blockagg/internal/pass"
)

var float64s = arrow.PrimitiveTypes.Float64

// planQuantile plans those that interpolate. Rounding to float64 keeps the order of values, so it cannot change which are chosen.
func planQuantile(p *planner, asked func(*planner) (fractions, error)) error {
	fractions, err := asked(p)
	if err != nil {
		return err
	}
	f, err := p.feed("values")
	if err != nil {
		return err
	}
	if p.merging && !arrow.TypeEqual(f.values.valueType(), float64s) {
		return fmt.Errorf("%w: it must be a list of float64", p.unsupported(f.source))
	}
	floats := []*floatInput{{input: f.values}}
	if !p.merging {
		if floats, err = p.floatArgs(1); err != nil {
			return err
		}
	}
	c := p.sample(f, float64s, floats[0])
	p.quantileResult(fractions, float64s, c.isEmpty, c.chooser(fractions, c.between))
	return nil
}

// planDiscreteQuantile plans those that are values of the input.
func planDiscreteQuantile(p *planner, asked func(*planner) (fractions, error)) error {
	fractions, err := asked(p)
	if err != nil {
		return err
	}
	f, err := p.feed("values")
	if err != nil {
		return err
	}
	typ := f.values.valueType()
	switch {
	case column.IsNested(typ):
		return p.unsupported(f.source)
	case f.values.Kind.IsBytes() || f.values.Width > 8 || typ.ID() == arrow.NULL:
		planSortedQuantile(p, f, fractions)
	default:
		c := p.sample(f, typ, nil)
		p.quantileResult(fractions, typ, c.isEmpty, c.chooser(fractions, c.among))
	}
	return nil
}

// planSortedQuantile serves values that have no rank.
func planSortedQuantile(p *planner, f *feed, fractions fractions) {
	c := share(p.set, "list", f.source, func() *listCell { return &listCell{p.newLists(f.values.Layout), f} })
	field := arrow.Field{Name: p.agg.Name, Type: f.values.valueType()}
	p.part("values", arrow.ListOf(field.Type), true, c.emitter(p.agg.Name)).measure = c.measure
	result := p.quantileResult(fractions, field.Type, c.isEmpty, func(out *column.Output, typ arrow.DataType, g *pass.Groups, _, nulls []uint32) arrow.ArrayData {
		values, err := c.unpack(field, g)
		if err != nil {
			out.Fail(err)
			return nil
		}
		var chosen []uint32
		for i, sorted := 0, values.sorted(len(g.Rows)); i < len(g.Rows); i++ {
			own := sorted[values.offsets[i]:values.offsets[i+1]]
			for _, q := range fractions.all {
				if len(own) > 0 {
					chosen = append(chosen, own[q.position(int64(len(own)))])
				} else if !fractions.isList {
					chosen = append(chosen, 0)
				}
			}
		}
		return values.gather(out, typ, chosen, nulls)
	})
	result.measure = func(sizes []int64, g *pass.Groups) {
		for i := range sizes {
			sizes[i] += c.of(g, i).size() * int64(len(fractions.all))
		}
	}
}

func (c *chains) isEmpty(row pass.Row) bool { return pass.At[chain](row, c.offset).chunks == 0 }

// sample keeps the rank of every value.
type sample struct {
	*lists
	feed     *feed
	numbers  *floatInput // nil unless the values are converted
	order    order
	selector selector
}

// sample returns the cell for values of a type, and adds its part.
func (p *planner) sample(f *feed, typ arrow.DataType, numbers *floatInput) *sample {
	c := share(p.set, "sample of "+typ.String(), f.source, func() *sample {
		c := &sample{lists: p.newLists(column.LayoutOf(float64s)), feed: f, numbers: numbers, order: order{in: f.values}}
		if p.scratch += wordListBytes; numbers != nil {
			c.order.in = &input{Layout: c.layout}
		}
		return c
	})
	p.part("values", arrow.ListOf(typ), true, c.stateEmitter(p.agg.Name)).measure = c.measure
	return c
}

func (c *sample) ranks(n int) []uint64 {
	if c.numbers == nil {
		return c.order.ranks(n)
	}
	ranks := column.Scratch(&c.order.rankScratch, n)
	for i, value := range c.numbers.floats()[:n] {
		ranks[i] = floatorder.Rank64(value)
	}
	return ranks
}

func (c *sample) update(g *pass.Groups, n int) error {
	return c.feed.each(g, n, func(g *pass.Groups, valid []uint32) error {
		// Room to select is charged as the chains grow, so that output cannot be refused it.
		if err := (moversFor[uint64]{}).extend(c.chains, g, cast.Bytes(c.ranks(len(g.Rows))), valid); err != nil {
			return err
		}
		growth := c.selector.growth(c.mostBytes())
		if err := c.store.source.Charge(growth); err != nil {
			return err
		}
		c.selector.room += growth
		return nil
	})
}

func (c *sample) need(rows, _ int) int64 {
	return c.selector.growth(c.mostBytes() + 8*int64(c.feed.load(rows).values) + largestChunk)
}

func (c *sample) demand(rows, groups int) int64 {
	return c.demandFor(8*int64(c.feed.load(rows).values), min(rows, groups))
}

func (c *sample) stateEmitter(name string) emitter {
	return func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		var total int64
		for i := range g.Rows {
			total += c.of(g, i).size() / 8
		}
		if total > mostElements {
			return listTooLong(out, name)
		}
		var step [largestChunk / 8]uint64
		w, shape, at := newFixedWriter(out, elementType(typ), int(total)), c.set.newListShape(len(g.Rows)), 0
		for i, id := range g.IDs {
			at += int(c.of(g, i).size() / 8)
			start := at
			for chunk := range c.backwards(c.of(g, i), id) {
				values := cast.Bytes(step[:])[:len(chunk)/8*w.width]
				c.order.unrank(values, cast.Slice[uint64](chunk))
				start -= len(chunk) / 8
				w.put(start, values)
			}
			shape.endAt(at)
		}
		return shape.around(out, typ, w.array(nil))
	}
}

// chooser takes the way to find the rank of one quantile of a group.
func (c *sample) chooser(f fractions, find func(ch *chain, id uint32, q fraction) uint64) chooser {
	return func(out *column.Output, typ arrow.DataType, g *pass.Groups, skipped, nulls []uint32) arrow.ArrayData {
		ranks := make([]uint64, 0, (len(g.Rows)-len(skipped))*len(f.all))
		c.selector.holds = nil
		for i, id := range g.IDs {
			c.warm(g, i)
			for _, q := range f.all {
				if ch := c.of(g, i); ch.chunks > 0 {
					ranks = append(ranks, find(ch, id, q))
				} else if !f.isList {
					ranks = append(ranks, 0)
				}
			}
		}
		return fixedArray(out, typ, len(ranks), nulls, func(values []byte, from, to int) { c.order.unrank(values, ranks[from:to]) })
	}
}

func (c *sample) among(ch *chain, id uint32, q fraction) uint64 {
	rank, _ := c.selector.neighbours(c.chains, ch, id, q.position(ch.size()/8))
	return rank
}

func (c *sample) between(ch *chain, id uint32, q fraction) uint64 {
	// The conversion keeps the product from being fused with the subtraction inside Modf.
	position, share := math.Modf(float64(q.q * float64(ch.size()/8-1)))
	low, high := c.selector.neighbours(c.chains, ch, id, int64(position))
	return floatorder.Rank64(interpolate(floatorder.Unrank64(low), floatorder.Unrank64(high), share))
}

func interpolate(low, high, fraction float64) float64 {
	switch gap := high - low; {
	case fraction == 0 || low == high:
		return low
	case math.IsInf(gap, 0) || math.IsNaN(gap):
		return low*(1-fraction) + high*fraction
	default:
		return low + float64(fraction*gap) // not fused, so that all CPUs agree
	}
}
