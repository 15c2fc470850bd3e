package kernels

import (
	"context"
	"math/rand/v2"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/feed"
	"github.com/blockagg/blockagg/internal/spillio"
)

// dealing runs an aggregation with a hand on each thread. Their records meet in the commons, or else in a depot:
//
//	input ─> hands ─ records, by hash ─┬─> commons ─────────┬─> output
//	                                   └─> piles ─> hands ──┘
type dealing struct {
	crew
	depot   *depot
	commons commons
	hands   []*hand

	commonGroups atomic.Int64
}

// newDealing returns nil if no more than one thread fits.
func newDealing(ctx context.Context, step *plan, in *feed.Source, wanted int) (*dealing, error) {
	r := &dealing{crew: crew{step: step, budget: step.newBudget(), feed: feed.Feed{Source: in}}}
	d, err := newDepot(step, r.budget, 2, wanted)
	if d == nil {
		return nil, err
	}
	if step.spills() {
		d.useDisk(&disk{Disk: spillio.Disk{Store: step.store()}})
	}
	// The commons can have the piles' memory, since one takes over from the other.
	r.commons = commons{plan: d.plan, sizes: &d.depotSizes, budget: r.budget.Sub(d.pilesLimit), seed: rand.Uint64()}
	if d.pin != nil {
		r.commons.budget = r.commons.budget.Pinned()
	}
	for r.depot = d; len(r.hands) < d.hands; {
		r.hands = append(r.hands, d.newHand(&r.commons, len(r.hands)))
	}
	r.begin(ctx, d.hands, r.coordinate, r.closeAll)
	return r, nil
}

func (r *dealing) coordinate() {
	r.onAllThreads(func(thread int) error { return r.work(r.hands[thread]) })
	r.feed.Release()

	r.mergeTables()
	r.onAllHands(func(h *hand) error { return h.settle(r.ctx) })
	r.onAllHands(func(h *hand) error { return r.commons.mind(r.ctx, h) })

	if r.depot.isOpen.Load() {
		r.drainPiles()
	} else {
		r.commonGroups.Store(r.commons.groups())
		r.onAllHands(r.drainCommons)
	}
}

func (r *dealing) closeAll() error {
	for _, h := range r.hands {
		h.close()
	}
	r.commons.close()
	return r.depot.close()
}

func (r *dealing) onAllHands(job func(*hand) error) {
	if r.ctx.Err() == nil {
		r.onAllThreads(func(thread int) error { return job(r.hands[thread]) })
	}
}

func (r *dealing) drainCommons(h *hand) error {
	h.close()
	for t := range r.commons.mindedBy(h) {
		if err := r.sendAll(t.next); err != nil {
			return err
		}
	}
	return nil
}

func (r *dealing) drainPiles() {
	r.onAllHands(func(h *hand) error {
		if err := r.commons.mind(r.ctx, h); err != nil {
			return err
		}
		return h.settle(r.ctx)
	})
	r.depot.endInput()
	r.onAllHands(r.drainHand)
	if r.ctx.Err() != nil {
		return
	}
	if last := r.depot.lastHand(); last != nil {
		r.failOn(r.drainHand(last))
	}
}

// work is one thread's part of the input.
func (r *dealing) work(h *hand) error {
	b := r.newBinder(r.step, h.budget)
	defer b.close()
	b.keepDictionaryDigests(h.budget)
	var entries *usedEntries
	return r.feed.Each(r.ctx, feed.Terms{Threads: r.size}, func(batch arrow.RecordBatch, start, n int) error {
		if hasRows, err := r.bind(b, batch, start, n); !hasRows {
			return err
		}
		if h.table == nil {
			if err := h.prepare(); err != nil {
				return err
			}
			entries = newUsedEntries(r.step, b, h.scratch)
		}
		if err := h.table.states.Check(b.values, n); err != nil {
			return err
		}
		r.rowsIn.Add(int64(n))
		err := r.take(h, b, entries, n)
		if err == nil && h.table.keys.Len() > 0 {
			r.noteMode(h.table.keys.Mode())
		}
		return err
	})
}

// take adds n bound rows.
func (r *dealing) take(h *hand, b *binder, entries *usedEntries, n int) error {
	if firsts, ok := entries.thin(n); ok {
		return h.addUnique(r.ctx, b.input, column.Window{N: len(firsts), Sel: firsts})
	}
	for start := 0; start < n; {
		w, end := b.span(start, n)
		if err := h.add(r.ctx, b.input, w); err != nil {
			return err
		}
		start = end
	}
	return nil
}

func (r *dealing) drainHand(h *hand) error {
	defer h.close()
	return r.sendAll(func(out *outlet) (arrow.RecordBatch, error) { return h.next(r.ctx, out) })
}

// sendAll passes batches to the reader until source gives nil.
func (r *dealing) sendAll(source func(*outlet) (arrow.RecordBatch, error)) error {
	out := outlet{Output: column.Output{Allocator: r.step.Allocator}}
	for {
		batch, err := source(&out)
		if batch == nil {
			return err
		}
		if err := r.send(batch); err != nil {
			return err
		}
	}
}

func (r *dealing) Stats() Stats {
	if r.output != nil && r.ctx.Err() == nil {
		r.failOn(r.depot.countGroups())
	}
	stats := r.depot.disk.report(r.stats())
	stats.Groups = r.commonGroups.Load() + r.depot.groups.Load()
	return stats
}
