package accumulators

import (
	"math"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/pass"
)

// shape is moments with m3 = Σ(x-mean)³ and m4 = Σ(x-mean)⁴.
type shape struct {
	n                int64
	mean, m2, m3, m4 float64
}

// powers is a shape about an origin that is only near the mean, so that adding a value needs no division.
// The origin is moved to the mean whenever n doubles. It is thus within a standard deviation of it, and little cancels.
type powers struct {
	n                      int64
	origin, s1, s2, s3, s4 float64
}

func (p *powers) shift(d float64) {
	n := float64(p.n)
	p.s4 -= d * (4*p.s3 - d*(6*p.s2-d*(4*p.s1-d*n)))
	p.s3 -= d * (3*p.s2 - d*(3*p.s1-d*n))
	p.s2 -= d * (2*p.s1 - d*n)
	p.s1 -= d * n
}

func (p *powers) recentre(next float64) {
	if p.n == 0 {
		p.origin = next
		return
	}
	mean := p.origin + p.s1/float64(p.n)
	p.shift(mean - p.origin)
	p.origin = mean
}

func (p powers) central() shape {
	if p.s1 != 0 {
		d := p.s1 / float64(p.n)
		p.shift(d)
		p.origin += d
	}
	return shape{p.n, p.origin, max(p.s2, 0), p.s3, p.s4}
}

func (p *powers) merge(other shape) {
	s := p.central()
	s.merge(other)
	*p = powers{s.n, s.mean, 0, s.m2, s.m3, s.m4}
}

// centrally turns a function of a shape into one of powers.
func centrally(statistic func(*shape) (float64, bool)) func(*powers) (float64, bool) {
	var s shape // outside, or it would be allocated for each group
	return func(p *powers) (float64, bool) {
		s = p.central()
		return statistic(&s)
	}
}

var shapeParts = []momentPart[powers]{
	{"mean", func(p *powers) float64 { return p.central().mean }, false},
	{"m2", func(p *powers) float64 { s := p.central(); return about(s.mean, s.m2) }, true},
	{"m3", func(p *powers) float64 { s := p.central(); return about(s.mean, s.m3) }, false},
	{"m4", func(p *powers) float64 { s := p.central(); return about(s.mean, max(s.m4, 0)) }, true},
}

func planShape(p *planner, statistic func(*shape) (float64, bool)) error {
	c, key, err := new(shapeCell), (*input)(nil), error(nil)
	if p.merging {
		c.state, err = momentInputs(p, shapeParts)
		key = c.state.count
	} else if c.args, err = p.floatArgs(1); err == nil {
		key = c.args[0].input
	}
	if err != nil {
		return err
	}
	c = share(p.set, "shape", key, func() *shapeCell {
		c.slot, c.source = p.newSlot(cast.SizeOf[powers]()), key
		return c
	})
	addMomentOutputs(p, c.slot, shapeParts, centrally(statistic))
	return nil
}

// shapeCell reads an argument, or else state.
type shapeCell struct {
	*slot
	source *input
	args   []*floatInput
	state  momentState
}

func (c *shapeCell) update(g *pass.Groups, n int) error {
	rows := g.PerRow().Rows
	if c.args != nil {
		addPowers(rows, c.offset, c.args[0].floats(), c.source.validRows(n))
		return nil
	}
	counts, means, m2s, m3s, m4s, signs := c.state.counts(), c.state.values(0), c.state.values(1), c.state.values(2), c.state.values(3), int64(0)
	for i, row := range rows {
		s := pass.At[powers](row, c.offset)
		s.merge(shape{counts[i], means[i], m2s[i], m3s[i], m4s[i]})
		signs |= s.n
	}
	return checkMergedCounts(c.source, signs)
}

func (c *shapeCell) absorb(rows, from []pass.Row, shift int) error {
	var signs int64
	for i, row := range rows {
		s := pass.At[powers](row, c.offset)
		s.merge(pass.At[powers](from[i], c.offset+shift).central())
		signs |= s.n
	}
	return checkMergedCounts(c.source, signs)
}

func addPowers(rows []pass.Row, offset int, values []float64, listed []uint32) {
	values = values[:len(rows)]
	for _, i := range listed {
		p := pass.At[powers](rows[i], offset)
		if p.n&(p.n-1) == 0 {
			p.recentre(values[i])
		}
		d := values[i] - p.origin
		square := d * d
		p.n++
		p.s1 += d
		p.s2 += square
		p.s3 += square * d
		p.s4 += square * square
	}
}

// merge is Pébay's pairwise update.
func (s *shape) merge(b shape) {
	switch {
	case b.n == 0:
	case s.n == 0:
		*s = b
	default:
		other, weight := mergeWeights(s.n, b.n)
		own, d := float64(s.n)/(float64(s.n)+float64(b.n)), b.mean-s.mean
		gain := d * weight * d
		*s = shape{
			n: s.n + b.n, mean: s.mean + d*other, m2: s.m2 + b.m2 + gain,
			m3: s.m3 + b.m3 + d*(gain*(own-other)+3*(own*b.m2-other*s.m2)),
			m4: s.m4 + b.m4 + d*(d*(gain*(own*own-own*other+other*other)+6*(own*own*b.m2+other*other*s.m2))+4*(own*b.m3-other*s.m3)),
		}
	}
}

func skewness(s *shape) (float64, bool) {
	n := float64(s.n)
	return about(s.mean, s.m3/s.m2/math.Sqrt(s.m2)*n*math.Sqrt(n-1)/(n-2)), s.n > 2 && s.m2 != 0
}

func populationKurtosis(s *shape) (float64, bool) {
	return about(s.mean, s.m4/s.m2/s.m2*float64(s.n)-3), s.n > 1 && s.m2 != 0
}

func sampleKurtosis(s *shape) (float64, bool) {
	n := float64(s.n)
	excess, ok := populationKurtosis(s)
	return ((n+1)*excess + 6) * (n - 1) / ((n - 2) * (n - 3)), ok && s.n > 3
}
