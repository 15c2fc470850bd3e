package kernels

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// pending counts the rows that output has yet to pass, departed ones included. If there are any, one is a live group.
func (t *table) pending() int { return t.keys.Len() - t.emitted }

// outputRowBytes bounds the fixed part of an output row: a value is at most twice as wide there as in its group's row.
func (t *table) outputRowBytes() int {
	return max(2*(t.keys.KeyBytes()+t.states.RowBytes()), 1)
}

// batchRows is the most rows, up to most, whose fixed parts fit in so many bytes.
func (t *table) batchRows(bytes, most int) int {
	return min(most, max(bytes/t.outputRowBytes(), 1))
}

// next returns a batch of the next groups, or nil, and frees them. It closes t with the last.
func (t *table) next(out *outlet) (batch arrow.RecordBatch, err error) {
	if t.pending() > 0 {
		n, arrays := t.emit(out)
		t.drain()
		batch, err = out.Batch(t.outputWith(t.states), n, arrays)
	}
	if t.pending() == 0 {
		t.close()
	}
	return batch, err
}

// nextAppended returns a batch of the pending groups of a table that has no index, which it recycles after the last.
func (t *table) nextAppended(out *outlet) (arrow.RecordBatch, error) {
	const mostKeptGroups = 1 << 17 // a short table keeps its blocks for the next rows
	n, arrays := t.emit(out)
	if t.keys.Len() > mostKeptGroups {
		t.drain()
	}
	if t.pending() == 0 {
		t.recycle()
	}
	return out.Batch(t.output, n, arrays)
}

// emit copies the next groups into arrays, discards them, and returns the number of rows that the arrays have.
func (t *table) emit(out *outlet) (int, []arrow.ArrayData) {
	first := t.emitted
	n, arrays := t.emitInPlace(out)
	t.discardRange(first, t.emitted)
	return n, arrays
}

// emitInPlace is emit for a table that will forget all its groups at once.
func (t *table) emitInPlace(out *outlet) (int, []arrow.ArrayData) {
	if t.emitsCounts() {
		g, next := t.upcoming(t.outputRows)
		t.emitted = next
		return 1, countColumn(&out.Output, int64(len(g.Rows)-len(t.keys.Nulls(0, g))))
	}
	bytes := t.knobs.OutputBytes
	g, end := t.upcoming(t.batchRows(bytes, t.outputRows))
	ids, best := g.IDs, out.shortlistFor(t)
	if best != nil {
		var err error
		ids, err = best.choose(t, ids)
		out.Fail(err)
		g = t.keys.Select(ids)
	}
	arrays := t.copyGroups(&out.Output, g, t.Step.writesState(), bytes)
	if t.emitted = end; len(g.Rows) < len(ids) {
		t.emitted = int(ids[len(g.Rows)])
	}
	if best != nil && out.Err() == nil {
		out.Fail(best.note(arrays[len(t.keyFields)+t.topAgg]))
	}
	return len(g.Rows), arrays
}

// copyGroups copies into arrays as many of the groups as fit in so many bytes, and at least one. It cuts g to those.
func (t *table) copyGroups(out *column.Output, g *pass.Groups, asState bool, bytes int) []arrow.ArrayData {
	t.keys.Measure(&t.sizes, g)
	t.states.Measure(&t.sizes, g, asState)
	t.sizes.Cut(g, int64(t.outputRowBytes()), int64(bytes))
	return append(t.keys.Emit(out, g), t.states.Emit(out, g, asState)...)
}

// discard frees what g's groups hold outside their rows.
func (t *table) discard(g *pass.Groups) {
	t.keys.Discard(g)
	t.states.Discard(g)
}

func (t *table) discardRange(first, end int) {
	for start := first; start < end; start += column.PassRows {
		t.discard(t.keys.Range(start, min(column.PassRows, end-start)))
	}
}

// discardAll empties a table of appended groups, none of them emitted, and keeps its blocks.
func (t *table) discardAll() {
	t.discardRange(0, t.keys.Len())
	t.recycle()
}

// drain frees what has been emitted.
func (t *table) drain() {
	t.keys.Drain(t.emitted)
	t.states.Drain(t.emitted)
}

// recycle readies a table of appended groups, all of them discarded, for more.
func (t *table) recycle() {
	t.keys.Clear()
	t.states.Clear()
	t.emitted = 0
}
