package kernels

import (
	"slices"

	_ "github.com/blockagg/blockagg/accumulators" // sets pass.NewStates
	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/invariant"
	"github.com/blockagg/blockagg/internal/keytable"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/simd"
)

// table joins keys and state in one set of rows: it takes windows of input, and then gives its groups back in order.
type table struct {
	*plan
	source     *blocks.Source
	keys       pass.Keys
	states     pass.States
	copies     copies
	budget     *blocks.Budget
	limit      int64 // of the budget
	outputRows int
	emitted    int
	departed   departed

	ids    []uint32
	sizes  pass.Sizes
	values []*column.Column // of a frame
}

func newTable(p *plan, budget *blocks.Budget, seed uint64) (*table, error) {
	env := p.newEnv(budget, seed)
	source := env.Source
	t := &table{plan: p, source: source, budget: budget, limit: budget.Limit()}
	if err := t.compose(env); err != nil {
		source.Close()
		return nil, asNoRoom(err)
	}
	return t, nil
}

// newEnv has a new Source, which the caller must close.
func (p *plan) newEnv(budget *blocks.Budget, seed uint64) pass.Env {
	source := blocks.NewSource(blocks.Options{Allocator: p.Allocator, Budget: budget, BlockBytes: p.knobs.BlockBytes, Sparse: p.sparse})
	return pass.Env{
		Routines: p.routines, Source: source, Seed: seed, TextSeed: p.textSeed, Knobs: p.knobs,
		NewKeys: keytable.New, ResultsOnly: !p.Step.writesState() && !p.spills() && !p.timeline.overlaps(),
	}
}

func (t *table) compose(env pass.Env) (err error) {
	t.states, err = pass.NewStates(env, t.in, t.aggs, t.Step.readsState())
	if err != nil {
		return err
	}
	t.keys, err = keytable.New(env, t.keyFields, t.states.RowBytes())
	if err != nil {
		return err
	}
	t.states.Place(t.keys.KeyBytes())
	t.copies = newCopies(t.plan, t.states, t.source)
	t.outputRows = t.BatchRows
	if t.limit == 0 {
		return nil
	}
	// Output takes lists of ids, addresses, sizes and sums. Those of a pass's length are already counted.
	const listBytes = 48
	t.outputRows = int(min(int64(t.BatchRows), max(t.limit/(32*listBytes), column.PassRows)))
	return t.source.Charge(int64(listBytes * max(t.outputRows-column.PassRows, 0)))
}

func (t *table) close() {
	if t != nil {
		t.source.Close()
	}
}

// add groups a window of any length, and returns how many rows it took: at a limit, those before the first that does not fit.
func (t *table) add(in input, w column.Window) (taken int, err error) {
	invariant.Check(t.emitted == 0, "a table takes rows after output has begun")
	for taken < w.N {
		part := w.Slice(taken, taken+t.passRows(w.N-taken))
		if t.copies != (copies{}) { // the call would be a fiftieth of a small batch
			if part, err = t.copies.admit(in, part); err != nil {
				return taken, err
			}
		}
		if part.N > 0 && !t.reserve(in, part, part.N) {
			part = t.affordable(in, part)
		}
		if part.N == 0 {
			return taken, t.noRoom()
		}
		g, err := t.keys.Intern(in.keys, part)
		if err := t.settle(t.update(in, part, g, err)); err != nil {
			return taken, err
		}
		taken += part.N
	}
	return taken, nil
}

const shortPass = 256

// passRows is how many of n rows to take next. Once each row touches pages of its
// own, a long pass pushes its first rows out of the cache and TLB before it updates them.
func (t *table) passRows(n int) int {
	if n < shortPass+shortPass/2 || t.budget.Used() < 2*simd.FarBytes {
		return min(n, column.PassRows)
	}
	return shortPass
}

// append makes each row of a pass a group of its own, if all fit.
func (t *table) append(in input, w column.Window) (bool, error) {
	if !t.copies.admitAll(in, w) || !t.reserve(in, w, w.N) {
		return false, nil
	}
	g, err := t.keys.Append(in.keys, w)
	return true, t.settle(t.update(in, w, g, err))
}

func (t *table) update(in input, w column.Window, g *pass.Groups, err error) error {
	switch {
	case err != nil:
	case in.standIns:
		err = t.states.UpdateFromRows(in.values, w, g)
	default:
		err = t.states.Update(in.values, w, g)
	}
	invariant.Check(t.keys.Len() <= max(t.MaxGroups, 1), "a table is past MaxGroups")
	return err
}

// settle ends a pass, which had the given error.
func (t *table) settle(err error) error {
	if t.limit > 0 {
		t.source.Settle()
	}
	return err
}

// reserve sets aside all that a window could need if it made so many groups, so that it cannot stop half way.
func (t *table) reserve(in input, w column.Window, groups int) bool {
	if groups > t.MaxGroups-t.keys.Len() || t.knobs.SpillGroups > 0 && t.spills() && t.keys.Len()+groups > t.knobs.SpillGroups {
		return false
	}
	return t.limit == 0 || t.source.Hold(t.keys.Need(in.keys, w, groups)+t.states.Need(in.values, w, t.keys.Len()+groups))
}

// affordable reserves for and returns a prefix of w, which is empty only if the first row does not fit.
func (t *table) affordable(in input, w column.Window) column.Window {
	return pass.Affordable(w, t.keys.Lookup(in.keys, w), t.MaxGroups-t.keys.Len(), func(w column.Window, groups int) bool {
		return t.reserve(in, w, groups)
	})
}

// standIns is pass.States.StandIns for any step: state stands in for itself.
func (t *table) standIns() (places []int, ok bool) {
	if !t.Step.readsState() {
		return t.states.StandIns()
	}
	for _, part := range t.states.Fields(true) {
		places = append(places, slices.Index(t.valuePositions, t.in.FieldIndices(part.Name)[0]))
	}
	return places, true
}

// noRoom says which limit t has met.
func (t *table) noRoom() error {
	switch t.keys.Len() {
	case t.MaxGroups:
		return tooManyGroups(t.MaxGroups)
	case 0:
		return outOfMemory("the memory limit of %d bytes has no room for even one group", t.limit)
	}
	return outOfMemory("the memory limit of %d bytes is reached", t.limit)
}

// endInput creates the one group that an aggregation without keys has even with no rows.
func (t *table) endInput() error {
	if len(t.keyFields) > 0 {
		return nil
	}
	_, err := t.keys.Intern(nil, column.Window{})
	return err
}
