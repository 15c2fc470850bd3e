package accumulators

import (
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
)

// momentPart is a float64 part of the state M. All follow a count, which is M's first field.
type momentPart[M any] struct {
	name      string
	value     func(*M) float64
	isSquares bool // it cannot be negative
}

var (
	spreadParts = []momentPart[moments]{
		{"mean", func(m *moments) float64 { return m.mean }, false},
		{"m2", func(m *moments) float64 { return about(m.mean, m.m2) }, true},
	}
	correlationParts = []momentPart[comoments]{
		{"mean_x", func(m *comoments) float64 { return m.meanX }, false},
		{"mean_y", func(m *comoments) float64 { return m.meanY }, false},
		{"cxy", (*comoments).products, false},
		{"m2_x", func(m *comoments) float64 { return about(m.meanX, m.m2X) }, true},
		{"m2_y", func(m *comoments) float64 { return about(m.meanY, m.m2Y) }, true},
	}
	covarianceParts = correlationParts[:3]
)

// planSpread plans a variance or a standard deviation.
func planSpread(p *planner, statistic func(*moments) (float64, bool)) error {
	var state *slot
	if p.merging {
		parts, err := momentInputs(p, spreadParts)
		if err != nil {
			return err
		}
		state = share(p.set, "moments", parts.count, func() *mergedMoments {
			return &mergedMoments{p.newSlot(cast.SizeOf[moments]()), parts}
		}).slot
	} else {
		args, err := p.floatArgs(1)
		if err != nil {
			return err
		}
		state = share(p.set, "moments", args[0].input, func() *momentsCell {
			return &momentsCell{p.newSlot(cast.SizeOf[moments]()), args[0]}
		}).slot
	}
	addMomentOutputs(p, state, spreadParts, statistic)
	return nil
}

func planCovariance(p *planner, statistic func(*comoments) (float64, bool)) error {
	return planPairs(p, covarianceParts, statistic)
}

func planCorrelation(p *planner) error { return planPairs(p, correlationParts, correlation) }

func planPairs(p *planner, wanted []momentPart[comoments], statistic func(*comoments) (float64, bool)) error {
	var state *slot
	if p.merging {
		parts, err := momentInputs(p, wanted)
		if err != nil {
			return err
		}
		state = share(p.set, "comoments", parts.count, func() *mergedComoments {
			return &mergedComoments{p.newSlot(cast.SizeOf[comoments]()), parts}
		}).slot
	} else {
		args, err := p.floatArgs(2)
		if err != nil {
			return err
		}
		// The first input takes on the nulls of the second, so it identifies the pair.
		state = share(p.set, "comoments", args[0].input, func() *comomentsCell {
			return &comomentsCell{p.newSlot(cast.SizeOf[comoments]()), args[0], args[1]}
		}).slot
	}
	addMomentOutputs(p, state, wanted, statistic)
	return nil
}

func addMomentOutputs[M any](p *planner, state *slot, parts []momentPart[M], statistic func(*M) (float64, bool)) {
	p.result(arrow.PrimitiveTypes.Float64, true, emitStatistic(p.set, state, statistic))
	p.part("count", arrow.PrimitiveTypes.Int64, false, emitCounts(leadingCount{state}))
	for _, part := range parts {
		p.part(part.name, arrow.PrimitiveTypes.Float64, false, emitStatistic(p.set, state, func(m *M) (float64, bool) { return part.value(m), true }))
	}
}

// leadingCount is the int64 at the start of a slot.
type leadingCount struct{ *slot }

func (c leadingCount) counts(dst []int64, g *pass.Groups) { pass.Gather(dst, g.Rows, c.offset) }

func emitStatistic[M any](s *set, state *slot, statistic func(*M) (float64, bool)) emitter {
	return func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		buffer := out.Buffer(8 * len(g.Rows))
		values := cast.Slice[float64](buffer.Bytes())
		nulls := s.nullList(len(g.Rows))
		for i, row := range g.Rows {
			var ok bool
			if values[i], ok = statistic(pass.At[M](row, state.offset)); !ok {
				values[i], nulls = 0, append(nulls, uint32(i))
			}
		}
		return out.Array(typ, len(g.Rows), nulls, buffer)
	}
}

// momentsCell updates moments from values.
type momentsCell struct {
	*slot
	in *floatInput
}

func (c *momentsCell) update(g *pass.Groups, n int) error {
	values, offset := c.in.floats(), c.offset
	if g.Ends != nil && len(c.in.Nulls) == 0 {
		start := uint32(0)
		for i, end := range g.Ends {
			pass.At[moments](g.Rows[i], offset).merge(momentsOf(values[start:end]))
			start = end
		}
		return nil
	}
	rows := g.PerRow().Rows
	if len(c.in.Nulls) == 0 {
		for i, x := range values[:len(rows)] {
			pass.At[moments](rows[i], offset).add(x)
		}
		return nil
	}
	for _, i := range c.in.validRows(n) {
		pass.At[moments](rows[i], offset).add(values[i])
	}
	return nil
}

// comomentsCell updates comoments from pairs of values, whose nulls are the same.
type comomentsCell struct {
	*slot
	x, y *floatInput
}

func (c *comomentsCell) update(g *pass.Groups, n int) error {
	xs, ys := c.x.floats(), c.y.floats()
	if g.Ends == nil || len(c.x.Nulls) > 0 {
		addPairs(g.PerRow().Rows, c.offset, xs, ys, c.x.validRows(n))
		return nil
	}
	start := uint32(0)
	for i, end := range g.Ends {
		pass.At[comoments](g.Rows[i], c.offset).merge(comomentsOf(xs[start:end], ys[start:end]))
		start = end
	}
	return nil
}

// addPairs is moments.add for the listed pairs, with one division for both means.
// The update is written out because it is too long for the compiler to inline.
func addPairs(rows []pass.Row, offset int, xs, ys []float64, listed []uint32) {
	xs, ys = xs[:len(rows)], ys[:len(rows)]
	for _, i := range listed {
		m, x, y := pass.At[comoments](rows[i], offset), xs[i], ys[i]
		m.n++
		share, dx, dy := 1/float64(m.n), x-m.meanX, y-m.meanY
		meanX, meanY := m.meanX+dx*share, m.meanY+dy*share
		m.meanX, m.meanY = meanX, meanY
		m.cxy += dx * (y - meanY)
		m.m2X += dx * (x - meanX)
		m.m2Y += dy * (y - meanY)
	}
}

// momentState is the state columns of moments or comoments.
type momentState struct {
	count *input
	parts []*input
}

func momentInputs[M any](p *planner, parts []momentPart[M]) (state momentState, err error) {
	if state.count, err = p.typedPart("count", arrow.PrimitiveTypes.Int64, checkNoNulls, checkNotNegative); err != nil {
		return state, err
	}
	for _, part := range parts {
		in, err := p.typedPart(part.name, arrow.PrimitiveTypes.Float64, checkNoNulls)
		if err != nil {
			return state, err
		}
		if part.isSquares {
			in.checks = append(in.checks, checkSquaresNotNegative)
		}
		if p.require(in, zeroWithoutValues, state.count); !strings.HasPrefix(part.name, "mean") {
			p.require(in, flatForOneValue, state.count)
		}
		state.parts = append(state.parts, in)
	}
	return state, nil
}

func checkSquaresNotNegative(in *input) error {
	for _, squares := range cast.Slice[float64](in.Values()) {
		if squares < 0 {
			return errors.New("a sum of squares is negative")
		}
	}
	return nil
}

func (s momentState) counts() []int64           { return cast.Slice[int64](s.count.Values()) }
func (s momentState) values(part int) []float64 { return cast.Slice[float64](s.parts[part].Values()) }

// checkCounts takes the OR of the merged counts.
func (s momentState) checkCounts(signs int64) error {
	if signs < 0 {
		return fault.New(fault.ErrOverflow, "column %q: a count overflows int64", s.count.field.Name)
	}
	return nil
}

type mergedMoments struct {
	*slot
	momentState
}

func (c *mergedMoments) update(g *pass.Groups, _ int) error {
	counts, means, m2s, signs := c.counts(), c.values(0), c.values(1), int64(0)
	for i, row := range g.PerRow().Rows {
		m := pass.At[moments](row, c.offset)
		m.merge(moments{counts[i], means[i], m2s[i]})
		signs |= m.n
	}
	return c.checkCounts(signs)
}

type mergedComoments struct {
	*slot
	momentState
}

func (c *mergedComoments) update(g *pass.Groups, _ int) error {
	counts, meansX, meansY, products, signs := c.counts(), c.values(0), c.values(1), c.values(2), int64(0)
	var m2sX, m2sY []float64 // a covariance has none
	if len(c.parts) == len(correlationParts) {
		m2sX, m2sY = c.values(3), c.values(4)
	}
	for i, row := range g.PerRow().Rows {
		incoming := comoments{n: counts[i], meanX: meansX[i], meanY: meansY[i], cxy: products[i]}
		if m2sX != nil {
			incoming.m2X, incoming.m2Y = m2sX[i], m2sY[i]
		}
		m := pass.At[comoments](row, c.offset)
		m.merge(incoming)
		signs |= m.n
	}
	return c.checkCounts(signs)
}
