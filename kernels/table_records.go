package kernels

import (
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/records"
	"github.com/blockagg/blockagg/internal/repeats"
)

// writeGroups makes a record of each group, and leaves the table as it is.
func (t *table) writeGroups(to *records.Writer) error {
	for start := 0; start < t.keys.Len(); start += column.PassRows {
		if err := t.write(to, t.keys.Range(start, min(column.PassRows, t.keys.Len()-start))); err != nil {
			return err
		}
	}
	return nil
}

// moveGroups is writeGroups that frees the groups as it goes. The table can then only be closed.
func (t *table) moveGroups(to *records.Writer) error {
	for t.pending() > 0 {
		g, next := t.upcoming(column.PassRows)
		if err := t.write(to, g); err != nil {
			return err
		}
		t.discardRange(t.emitted, next)
		t.emitted = next
		t.drain()
	}
	return nil
}

func (t *table) write(to *records.Writer, g *pass.Groups) error {
	return to.WriteGroups(t.keys.PackGroups(g), g.Rows, t.keys.KeyBytes())
}

// addFrame groups all of a frame or, at a limit, none of it.
func (t *table) addFrame(f *records.Frame, form *recordForm) error {
	g, err := t.internFrame(f)
	switch {
	case err != nil:
		return err
	case f.States != nil:
		return t.states.Absorb(g, f.States)
	}
	t.values = t.values[:0]
	for _, value := range form.valueOf {
		t.values = append(t.values, f.Values[value])
	}
	return t.states.Update(t.values, column.Window{N: f.Keys.N}, g)
}

// addKeys is addFrame without the state.
func (t *table) addKeys(f *records.Frame) error {
	_, err := t.internFrame(f)
	return err
}

// internFrame spoils the frame's keys, unless it refuses them.
func (t *table) internFrame(f *records.Frame) (*pass.Groups, error) {
	if t.limit == 0 {
		return t.keys.InternPacked(&f.Keys)
	}
	if t.source.Hold(t.keys.NeedPacked(&f.Keys)) {
		defer t.source.Settle()
		return t.keys.InternPacked(&f.Keys)
	}
	if f.Keys.N == 1 {
		if g := t.keys.FindPacked(&f.Keys); g != nil {
			return g, nil
		}
	}
	return nil, t.noRoom()
}

// forget empties a table of which no group has been discarded, and keeps its memory.
func (t *table) forget() {
	t.keys.Forget()
	t.emitted = 0
}

// suitsPiles reports whether the rest of the input is better kept as records than grouped at once. A record
// goes to main memory and back, which costs less than a large table's cache misses only if it is small, and
// if its key is so unlikely to come again that its group is not written out and read back as well.
func (t *table) suitsPiles(seen repeats.Tally) bool {
	const mostGroupBytes, leastTables, leastLimit = 64, 8, 32 << 20
	if t.knobs.AlwaysPile {
		return true
	}
	groupBytes := float64(t.keys.Bytes()) / float64(max(seen.Groups, 1))
	if limit := t.plan.limit(); groupBytes > mostGroupBytes || limit > 0 && limit < leastLimit {
		return false
	}
	return !seen.Within(float64(leastTables*t.cacheBytes()) / groupBytes)
}
