// Package answer compares the results of a query group by group, in any order.
package answer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/bench/internal/workload"
)

// tolerance is the relative error that adding 10M positive floats in another order can cause.
const tolerance = 1e-9

// Visit borrows one batch of an answer: the keys, then the aggregates, in the workload's order.
// A list may come as one column, or as a column for each element.
type Visit func(arrow.RecordBatch) error

// Source passes every batch of an answer to visit, and stops at its first error.
type Source func(visit Visit) error

// Checker keeps the first answer that it is given, off the Go heap, and holds later ones against it.
type Checker struct {
	workload workload.Workload
	slots    []workload.Agg // the aggregate behind each number of a record
	first    string         // who gave the first answer
	groups   int
	answers  uint32
	index    index
	scratch  []byte
}

// NewChecker returns a Checker for answers to w.
func NewChecker(w workload.Workload) *Checker {
	c := &Checker{workload: w}
	for _, agg := range w.Aggs {
		c.slots = append(c.slots, slices.Repeat([]workload.Agg{agg}, agg.Width())...)
	}
	c.index.aggs = len(c.slots)
	return c
}

// Agree reports the first group in which got differs from the named reference.
func Agree(w workload.Workload, name string, reference, got Source) error {
	checker := NewChecker(w)
	err := checker.Check(name, reference)
	if err == nil {
		err = checker.Check("", got)
	}
	return errors.Join(err, checker.Close())
}

// Check reports the first group in which the named answer differs from the first answer.
func (c *Checker) Check(name string, source Source) error {
	c.answers++
	if c.answers == 1 {
		c.first = name
		return c.keep(source)
	}
	return c.compare(source)
}

// Groups returns the number of groups in the first answer.
func (c *Checker) Groups() int { return c.groups }

// Close frees the first answer.
func (c *Checker) Close() error { return c.index.arena.Close() }

func (c *Checker) keep(source Source) error {
	err := source(func(batch arrow.RecordBatch) error {
		if err := c.encode(batch); err != nil {
			return err
		}
		c.index.store(c.scratch)
		c.groups += int(batch.NumRows())
		return nil
	})
	if err != nil {
		return err
	}
	if repeated := c.index.build(c.groups); repeated != nil {
		return fmt.Errorf("group %s appears twice", repeated.describeKey())
	}
	return nil
}

func (c *Checker) compare(source Source) error {
	groups := 0
	err := source(func(batch arrow.RecordBatch) error {
		if err := c.encode(batch); err != nil {
			return err
		}
		groups += int(batch.NumRows())
		for offset, slot := range c.index.locate(c.scratch) {
			got := record(c.scratch[offset:])
			if *slot == 0 {
				return fmt.Errorf("group %s is unknown to %s", got.describeKey(), c.first)
			}
			if err := c.compareGroup(got, c.index.at(*slot)); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil && groups != c.groups {
		return fmt.Errorf("%d groups, but %s has %d", groups, c.first, c.groups)
	}
	return err
}

func (c *Checker) compareGroup(got, want record) error {
	if want.mark() == c.answers {
		return fmt.Errorf("group %s appears twice", got.describeKey())
	}
	want.setMark(c.answers)
	for i, agg := range c.slots {
		if g, w := got.value(i), want.value(i); g != w && !near(agg, g, w) {
			return fmt.Errorf("group %s: %s is %s, but %s has %s",
				got.describeKey(), agg, describeValue(g), c.first, describeValue(w))
		}
	}
	return nil
}

func (c *Checker) encode(batch arrow.RecordBatch) (err error) {
	c.scratch, err = appendRecords(c.scratch[:0], batch, len(c.workload.Keys), len(c.slots))
	return err
}

func near(agg workload.Agg, aBits, bBits uint64) bool {
	a, b := math.Float64frombits(aBits), math.Float64frombits(bBits)
	switch {
	case agg.Exact():
		return false
	case agg.Func == workload.Corr:
		// A correlation near zero is what remains when terms near one cancel.
		return math.Abs(a-b) <= tolerance
	}
	return math.Abs(a-b) <= tolerance*min(math.Abs(a), math.Abs(b))
}
