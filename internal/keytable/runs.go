package keytable

import (
	"slices"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

// shortestRun is the mean length from which reducing runs beats updating rows.
const shortestRun = 8

// runs serves keys whose neighbours are mostly equal. It looks at the columns as they are stored, and packs only a few rows.
type runs struct {
	stretchFinder
	// scattered lists the columns whose nulls do not end a stretch.
	scattered []*keyColumn
}

// collapseCells keeps one cell of the direct array for each run.
func (t *table) collapseCells(cells []uint32) (kept, ends []uint32) {
	r := &t.runs
	ends = r.find(len(cells), 1, func(_, rows int) int {
		t.Routines.Changes32(cast.Bytes(r.part[:]), cells[:rows])
		return shortestRun
	})
	if ends == nil {
		return cells, nil
	}
	for run, end := range ends {
		cells[run] = cells[end-1]
	}
	return cells[:len(ends)], ends
}

// findStretches returns where the stretches end among the n rows at which the readers stand, or nil if they would not pay.
func (t *table) findStretches(n int) []uint32 {
	r := &t.runs
	return r.find(n, len(t.columns), func(i, rows int) int {
		if i == 0 {
			r.scattered = r.scattered[:0]
		}
		k, scratch := t.columns[i], []uint32(nil)
		if len(k.reader.Nulls) > 0 {
			scratch = t.twoLists(n)
		}
		if k.reader.MarkChanges(&r.part, rows, scratch) {
			r.scattered = append(r.scattered, k)
		}
		return t.shortestStretch()
	})
}

// shortestStretch is the mean length from which stretches beat looking each row up. It leaves no more classes than rows.
func (t *table) shortestStretch() int {
	patterns := 1 << min(len(t.runs.scattered), 16)
	switch {
	case t.inArena: // long strings cost much more to look up than rows do to classify
		return max(4, 2*patterns)
	case patterns > 1:
		return 32 * patterns
	case t.Len() <= mostPerfectGroups:
		return 2 * shortestRun
	}
	return shortestRun
}

// twoLists returns room for 2n rows, in scratch that is free except while keys are packed.
func (t *table) twoLists(n int) []uint32 {
	return cast.Slice[uint32](cast.Bytes(column.Scratch(&t.longHashes, n)))
}

// internStretches looks up one row of each stretch, or one for each way in which its scattered columns are null.
func (t *table) internStretches(w column.Window, ends []uint32) error {
	r := &t.runs
	if len(r.scattered) == 0 && len(ends)*shortestRun <= w.N {
		last := column.Scratch(&t.missed, w.N)[:len(ends)]
		for run, end := range ends {
			last[run] = end - 1
		}
		err := t.internSome(w, last)
		t.groups.Ends = ends
		return err
	}
	classes, byClass := r.classify(column.Scratch(&t.cached, w.N), ends), t.twoLists(w.N)[:len(ends)<<len(r.scattered)]
	first := r.firstOfEach(column.Scratch(&t.missed, w.N), classes, byClass)
	if err := t.internSome(w, first); err != nil {
		return err
	}
	for at, id := range t.groups.IDs {
		byClass[classes[first[at]]] = id
	}
	ids := column.Scratch(&t.ids, w.N)
	t.Routines.Gather32(ids, byClass, classes)
	t.groups.Resolve(t.Routines, t.rows, ids)
	return nil
}

// classify numbers rows by their stretch, and then by which scattered columns are null. Rows of one class have one key.
func (r *runs) classify(classes, ends []uint32) []uint32 {
	start := uint32(0)
	for stretch, end := range ends {
		class, rows := uint32(stretch)<<len(r.scattered), classes[start:end]
		for i := range rows {
			rows[i] = class
		}
		start = end
	}
	for i, k := range r.scattered {
		bit := uint32(1) << i
		for _, row := range k.reader.Nulls {
			classes[row] |= bit
		}
	}
	return classes
}

// firstOfEach lists the first row of each class in order, so that groups still get their ids in the order of first sight.
func (r *runs) firstOfEach(list, classes, byClass []uint32) []uint32 {
	for i := range byClass {
		byClass[i] = simd.NoGroup
	}
	for row, class := range slices.Backward(classes) {
		byClass[class] = uint32(row)
	}
	var first column.Marks
	for _, row := range byClass {
		first[row/64%uint32(len(first))] |= uint64(^row>>31) << (row % 64)
	}
	return first.AppendTo(list[:0], 0)
}

// internSome sets t.groups to the groups of some ascending rows of the window at which the readers stand.
func (t *table) internSome(w column.Window, rows []uint32) error {
	picked := w.Pick(append(column.Scratch(&t.picked, w.N)[:0], rows...))
	for _, k := range t.columns {
		k.reader.Narrow(rows, picked)
	}
	t.packWords(len(rows))
	t.digest(true)
	return t.internPacked()
}
