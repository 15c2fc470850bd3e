package kernels

import (
	"math/rand/v2"
	"slices"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// leastSeenReduction is how often rows must have come, on average, for a full table to get a successor.
const leastSeenReduction = 3

// readsOnlyDistinct reports whether a row that comes again changes no aggregate.
func (p *plan) readsOnlyDistinct() bool {
	return !slices.ContainsFunc(p.aggs, func(agg pass.Agg) bool { return !countsDistinct(agg) && !agg.Distinct })
}

// seenRows is the route that drops rows which the worker has already sent, where only distinct
// values are read. It groups by every column that the query reads, and may let any row pass.
type seenRows struct {
	*worker
	byAll  *plan
	in     input
	seen   *table
	trial  trial
	gaveUp bool
}

// newSeenRows takes a worker with no memory limit.
func newSeenRows(w *worker) *seenRows {
	p := *w.local
	p.aggs, p.keyFields = nil, slices.Clone(p.keyFields)
	for _, position := range p.valuePositions {
		p.keyFields = append(p.keyFields, p.in.Field(position))
	}
	return &seenRows{worker: w, byAll: &p, trial: newTrial(&p), in: input{keys: slices.Concat(w.binder.keys, w.binder.values)}}
}

func (r *seenRows) take(n int) error {
	rows, err := r.drop(r.unfiltered(0, n))
	if err != nil {
		return err
	}
	return r.shuffler.send(r.binder.input, rows)
}

// drop returns those of the listed bound rows that may be new, in the list's memory.
func (r *seenRows) drop(rows []uint32) ([]uint32, error) {
	kept := rows[:0]
	for len(rows) > 0 && !r.gaveUp {
		w := windowOf(rows[:min(len(rows), column.PassRows)])
		ids, before, err := r.intern(w)
		if err != nil {
			return nil, err
		}
		if ids == nil {
			r.renew()
			continue
		}
		for i, id := range ids {
			if id >= before {
				kept = append(kept, rows[i])
			}
		}
		rows = rows[w.N:]
	}
	if len(kept) == 0 {
		return rows, nil
	}
	return append(kept, rows...), nil
}

// intern returns the ids of a window's rows, of which those below before are old. It returns none if there is no room.
func (r *seenRows) intern(w column.Window) (ids []uint32, before uint32, err error) {
	if r.seen == nil {
		r.seen, _ = newTable(r.byAll, r.budget, rand.Uint64())
	}
	if r.seen == nil {
		return nil, 0, nil // a column that cannot be a key may still be counted
	}
	t := r.seen
	if r.trial.rows > 0 && r.trial.outgrows(t.keys.Len(), t.keys.Bytes(), r.localBytes) || !t.copies.admitAll(r.in, w) {
		return nil, 0, nil
	}
	before, r.trial.rows = uint32(t.keys.Len()), r.trial.rows+int64(w.N)
	g, err := t.keys.Intern(r.in.keys, w)
	if err != nil {
		return nil, 0, err
	}
	return g.PerRow().IDs, before, nil
}

// renew drops a full table, and gives up unless that paid.
func (r *seenRows) renew() {
	r.gaveUp = r.trial.rows == 0 || !r.trial.tally(r.seen.keys.Len()).Reduces(leastSeenReduction)
	r.close()
}

func (*seenRows) finish() error { return nil }

func (r *seenRows) close() {
	r.seen.close()
	r.seen, r.trial.rows = nil, 0
}
