package join

import (
	"cmp"
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
)

// A history remembers which fact rows have matched, where they meet a dimension one piece after another.
type history struct {
	matched []bool
	at      int
	isLast  bool // piece
}

// candidates are the rows with equal keys that the fact rows of one pass have yet to try.
type candidates struct {
	start   int      // the pass's first row in its batch
	firsts  []uint32 // for each fact row, the rest of its chain
	at      int      // the first that has not been settled
	warmed  int      // the first whose chain has not been brought into the cache
	matched []bool
	isLast  bool // a row that has not matched by the end of its chain never will

	own, passes []bool
	trial       pairs
	open        []uint32
}

func (c *candidates) isSpent() bool { return c.at >= len(c.firsts) }

func (c *candidates) begin(start int, firsts []uint32, h *history) {
	c.start, c.firsts, c.at, c.warmed = start, firsts, 0, 0
	if h == nil {
		c.matched, c.isLast = column.Scratch(&c.own, len(firsts)), true
		clear(c.matched)
		return
	}
	c.matched, c.isLast = h.matched[h.at:][:len(firsts)], h.isLast
	h.at += len(firsts)
}

// walk makes about a pass of pairs ready, in order, for an inner or left join.
func (m *matcher) walk() error {
	c, chains := &m.pass, &m.index.chains
	c.trial.clear()
	end := c.at // of the fact rows whose chains are used up
	for ; end < len(c.firsts); end++ {
		if end >= c.warmed {
			c.warmed = end + chains.warm(c.firsts[end:])
		}
		cursor, number := c.firsts[end], uint32(0)
		for cursor != 0 && len(c.trial.facts) < column.PassRows {
			number, cursor = chains.step(cursor)
			c.trial.add(end, number)
		}
		if c.firsts[end] = cursor; cursor != 0 {
			break
		}
	}
	passes, err := m.test()
	if err != nil {
		return err
	}
	shift, pads, tried := c.start-m.base, m.kind == Left && c.isLast, 0
	for fact := c.at; fact <= end && fact < len(c.firsts); fact++ {
		for ; tried < len(passes) && c.trial.facts[tried] == uint32(fact); tried++ {
			if passes[tried] {
				m.ready.add(shift+fact, c.trial.numbers[tried])
				c.matched[fact] = true
			}
		}
		if pads && fact < end && !c.matched[fact] {
			m.ready.add(shift+fact, 0)
		}
	}
	c.at = end
	return nil
}

// decide settles a pass of a semi or anti join, and leaves 0 in firsts for each row that is to count as having no match.
// The rows take turns, so that none walks far past its first match.
func (m *matcher) decide(ctx context.Context) error {
	c, chains := &m.pass, &m.index.chains
	// Whether a row matches is a matter of chance, so the loops that tell have no branch.
	firsts, matched, open, left := c.firsts, cast.Bytes(c.matched), column.Scratch(&c.open, len(c.firsts)), 0
	for fact, first := range firsts {
		first &= uint32(matched[fact]) - 1 // a semi join has given it already
		firsts[fact], open[left] = first, uint32(fact)
		left += int(min(first, 1))
	}
	for left > 0 {
		open, left = open[:left], 0
		c.advance(chains, open)
		passes, err := m.test()
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		for i, passed := range cast.Bytes(passes) {
			matched[c.trial.facts[i]] |= passed
		}
		for _, fact := range open {
			cursor, isMatched := firsts[fact], uint32(matched[fact])
			firsts[fact], open[left] = cursor|isMatched, fact
			left += int(min(cursor, 1) &^ isMatched)
		}
	}
	for fact := 0; m.kind == Anti && fact < len(c.firsts); fact++ {
		if c.matched[fact] || !c.isLast {
			c.firsts[fact] = 1
		}
	}
	c.at = len(c.firsts)
	return nil
}

// advance makes a trial of the next rows of some chains, as many of each as suit a pass.
func (c *candidates) advance(chains *chains, open []uint32) {
	facts, numbers := column.Scratch(&c.trial.facts, column.PassRows), column.Scratch(&c.trial.numbers, column.PassRows)
	turns, n := column.PassRows/len(open), 0
	for _, fact := range open {
		cursor := c.firsts[fact]
		for end := n + turns; n < end && cursor != 0; n++ {
			facts[n] = fact
			numbers[n], cursor = chains.step(cursor)
		}
		c.firsts[fact] = cursor
	}
	c.trial = pairs{facts[:n], numbers[:n]}
}

// test reports which pairs of the trial pass the condition.
func (m *matcher) test() ([]bool, error) {
	trial := m.pass.trial
	passes := column.Scratch(&m.pass.passes, len(trial.facts))
	if m.tester == nil {
		for i := range passes {
			passes[i] = true
		}
		return passes, nil
	}
	for done := 0; done < len(passes); {
		rows, err := m.tester.take(column.Window{Start: m.pass.start, N: len(passes) - done, Sel: trial.facts[done:]}, trial.numbers[done:])
		if err != nil {
			return nil, err
		}
		n := int(rows.NumRows())
		if err := m.condition.apply(rows, passes[done:done+n:done+n]); err != nil {
			return nil, err
		}
		done += n
	}
	return passes, nil
}

// apply takes rows over.
func (c Condition) apply(rows arrow.RecordBatch, passes []bool) (err error) {
	defer rows.Release()
	defer func() {
		if cause := recover(); cause != nil {
			err = fault.FromPanic("testing a condition", cause)
		}
	}()
	clear(passes)
	return c.Test(rows, passes)
}
