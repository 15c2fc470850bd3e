package accumulators

import (
	"cmp"
	"slices"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// tally is the cell of all folds of one input, and of the count of its values, so that one loop can update them.
type tally struct {
	set   *set
	in    *input
	folds []*fold
	count *slot // nil unless it is needed
	// countsNulls means that count holds the nulls, and the values are the rest of the set's rows.
	countsNulls bool

	watched bool  // somebody asks which groups have had no value
	witness *slot // starts with zeros in those groups alone
	mark    *slot // a byte that is the witness, where no other state can be

	sweeps []sweep
}

// sweep is the folds that one loop updates.
type sweep struct {
	key   foldKey
	loops scatterLoops
	folds []*fold
}

func (s *set) tallyOf(in *input) *tally {
	return share(s, "tally", in, func() *tally { return &tally{set: s, in: in} })
}

// valueCount returns the count of an input's values.
func (s *set) valueCount(in *input) counter {
	t := s.tallyOf(in)
	if t.count == nil {
		t.count = s.newSlot(8)
	}
	return t
}

func (t *tally) counts(dst []int64, g *pass.Groups) {
	if !t.countsNulls {
		pass.Gather(dst, g.Rows, t.count.offset)
		return
	}
	dst, rows, nulls := dst[:len(g.Rows)], t.set.rows.offset, t.count.offset
	for i, row := range g.Rows {
		dst[i] = *pass.At[int64](row, rows) - *pass.At[int64](row, nulls)
	}
}

// presenceOf returns a tally that knows which groups have had no value.
func (s *set) presenceOf(in *input) *tally {
	t := s.tallyOf(in)
	t.watched = true
	return t
}

// arrange chooses the loops, the witness and what to count, once all aggregates are planned.
func (t *tally) arrange() {
	slices.SortFunc(t.folds, func(a, b *fold) int { return cmp.Compare(a.key.ops, b.key.ops) })
	for _, f := range t.folds {
		if f.telltale {
			t.witness = f.slot
		}
		if !t.joinLastSweep(f) {
			t.sweeps = append(t.sweeps, sweep{f.key, scatters[f.key], []*fold{f}})
		}
	}
	if t.watched && t.witness == nil {
		t.addWitness()
	}
	t.countsNulls = t.set.rows != nil && t.count != nil && t.count != t.witness
}

// addWitness serves where no fold is one.
func (t *tally) addWitness() {
	if t.count == nil && len(t.sweeps) > 0 {
		t.mark = t.set.newSlot(1)
	} else {
		t.set.valueCount(t.in)
	}
	t.witness = cmp.Or(t.mark, t.count)
}

func (t *tally) joinLastSweep(f *fold) bool {
	if len(t.sweeps) == 0 {
		return false
	}
	last := &t.sweeps[len(t.sweeps)-1]
	key := foldKey{last.key.ops | f.key.ops, f.key.kind}
	loops, ok := scatters[key]
	if ok {
		*last = sweep{key, loops, append(last.folds, f)}
	}
	return ok
}

func (t *tally) update(g *pass.Groups, n int) error {
	if g.Ends != nil {
		t.updateRuns(g)
	} else {
		t.updateRows(g)
	}
	if len(t.folds) > 0 && t.folds[0].isSum96() {
		t.folds[0].keepRoom(g.Rows, n)
	}
	return nil
}

func (t *tally) updateRows(g *pass.Groups) {
	count, mark := t.count, t.mark
	if t.countsNulls {
		countListed(g.Rows, t.in.Nulls, count.offset)
		if count = nil; len(t.sweeps) == 0 {
			return
		}
	}
	rows := t.set.sink.divert(g.Rows, t.in.Nulls)
	if len(t.sweeps) == 0 {
		countRows(rows, count.offset)
		return
	}
	if count == nil && mark == nil {
		if count = t.set.rows.claim(); count != nil {
			countListed(g.Rows, t.in.Nulls, count.offset) // which the loop will miss
		}
	}
	at := &t.set.offsets
	for _, s := range t.sweeps {
		if t.standsInAsOtherKind() {
			s.loops = scatters[foldKey{s.key.ops, t.in.ValueKind()}]
		}
		for i, f := range s.folds {
			at.states[i] = f.offset
		}
		loop := s.loops.plain
		if count != nil {
			loop, at.count, count = s.loops.counting, count.offset, nil
		} else if mark != nil {
			loop, at.mark, mark = s.loops.marking, mark.offset, nil
		}
		loop(rows, t.in.Values(), at)
	}
}

func (t *tally) standsInAsOtherKind() bool { return t.in.standIn && t.in.ValueKind() != t.in.Kind }

// updateRuns puts neutral values in place of nulls, and diverts only the runs that have nothing else.
func (t *tally) updateRuns(g *pass.Groups) {
	counts := column.Scratch(&t.set.nullScratch, len(g.Ends))
	countValues(counts, g.Ends, t.in.Nulls)
	if t.count != nil {
		t.countRuns(g, counts)
	}
	empty := 0
	for run, count := range counts {
		counts[empty] = uint32(run)
		empty += int((count - 1) >> 31)
	}
	rows := t.set.sink.divert(g.Rows, counts[:empty])
	for _, f := range t.folds {
		loops := f.foldLoops
		if t.standsInAsOtherKind() {
			loops = folds[foldKey{f.key.ops, t.in.ValueKind()}]
		}
		loops.reduce(rows, f.offset, t.in.Filled(loops.neutral), g.Ends)
	}
	if t.mark != nil {
		for _, row := range rows {
			*pass.At[uint8](row, t.mark.offset) = 1
		}
	}
}

// countRuns takes the number of values in each run.
func (t *tally) countRuns(g *pass.Groups, values []uint32) {
	offset, start := t.count.offset, uint32(0)
	for run, row := range g.Rows[:len(values)] {
		count := values[run]
		if t.countsNulls {
			count, start = g.Ends[run]-start-count, g.Ends[run]
		}
		*pass.At[int64](row, offset) += int64(count)
	}
}

// countValues counts the rows of each run that are not among the ascending nulls. It finds all the ends
// there by binary search, a step at a time, so that no step waits for another or is mispredicted.
func countValues(counts, ends, nulls []uint32) {
	clear(counts)
	ends = ends[:len(counts)]
	for left := uint32(len(nulls)); left > 0; left /= 2 {
		step := left - left/2
		for run, passed := range counts {
			counts[run] = passed + step&uint32(int32(nulls[passed+step-1]-ends[run])>>31)
		}
	}
	var before uint32
	for run, passed := range counts {
		values := ends[run] - passed
		counts[run], before = values-before, values
	}
}

func (t *tally) absorb(rows, from []pass.Row, shift int) error {
	for _, f := range t.folds {
		f.absorb(rows, f.offset, from, f.offset+shift)
	}
	if t.count != nil {
		addCounts(rows, t.count.offset, from, shift)
	}
	if t.mark != nil {
		absorbOrUint8(rows, t.mark.offset, from, t.mark.offset+shift)
	}
	return nil
}

// absent lists which of the groups have had no value.
func (t *tally) absent(g *pass.Groups) []uint32 {
	nulls := column.Scratch(&t.set.nullScratch, len(g.Rows))
	switch t.witness.size {
	case 1:
		return zerosAt[uint8](nulls, g.Rows, t.witness.offset)
	case 4:
		return zerosAt[uint32](nulls, g.Rows, t.witness.offset)
	}
	return zerosAt[uint64](nulls, g.Rows, t.witness.offset)
}

func zerosAt[T uint8 | uint32 | uint64](list []uint32, rows []pass.Row, offset int) []uint32 {
	n := 0
	for i, row := range rows {
		list[n] = uint32(i)
		n += int(1 - min(*pass.At[T](row, offset), 1))
	}
	return list[:n]
}
