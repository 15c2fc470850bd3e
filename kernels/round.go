package kernels

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/repeats"
	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/internal/spillio"
)

const (
	// partBits makes 32 parts, so one round handles 32 times the memory, and two 1,024 times.
	partBits = 5
	// maxRounds is more than any number of groups needs, and ends the search if keys do not part.
	maxRounds = 12
	// mostSplitRows is the most groups that are split at once: few enough to stay in
	// cache, and enough to give each part a chunk that is worth writing.
	mostSplitRows = 1 << 17
	// After a full table with fewer than leastSpillReduction rows a group, ungroupedPatience tables' worth
	// of rows go to disk ungrouped. Merging will group them anyway, so an index would be the same work twice.
	leastSpillReduction, ungroupedPatience = 1.25, 16
)

// round groups one input in a series of tables with the same hash, each of which but the last is spilled.
type round struct {
	plan   *plan
	disk   *disk
	tenant *blocks.Tenant
	number int
	share  int64
	seed   uint64

	parts         []part // nil until it has spilled
	ungroupedRows int    // still to be appended rather than indexed
	ended         bool

	// Of the present table, which is nil between an eviction and the next row:
	budget   *blocks.Budget
	table    *table
	rows     int64
	exchange *exchange
	memory   *recycler
}

// part is all the state of some keys, in the order in which it arrived.
type part struct {
	chunks []spillio.Chunk
	round  int // that will merge it
}

func newRound(p *plan, d *disk, tenant *blocks.Tenant, number int, share int64) *round {
	return &round{plan: p, disk: d, tenant: tenant, number: number, share: share, seed: rand.Uint64(), budget: tenant.Budget().Sub(share)}
}

// chunkBytes is the size of a spilled batch, for a table that can expect so much memory.
func chunkBytes(p *plan, memory int64) int {
	return int(min(max(memory/32, 8<<10), 1<<20, int64(p.knobs.OutputBytes)))
}

// open makes a table, with the buffers that spilling will need if it can expect so much memory.
func (r *round) open(memory int64) error {
	t, err := newTable(r.plan, r.budget, r.seed)
	if err != nil {
		return err
	}
	memory = min(cmp.Or(r.share, memory), memory)
	r.memory, err = newRecycler(t.source, chunkBytes(r.plan, memory))
	if err == nil {
		r.exchange, err = newExchange(t.source, partBits, int(min(max(memory/(20*exchangeRowBytes), column.PassRows), mostSplitRows)))
	}
	if err == nil && r.number > 0 {
		// The chunk that is being merged. It is counted with the table, so that merges that wait hold nothing.
		err = t.source.Charge(int64(r.memory.size))
	}
	if err != nil {
		t.close()
		return asNoRoom(err)
	}
	r.table = t
	return nil
}

func (r *round) closeTable() {
	r.table.close()
	r.table, r.rows, r.exchange, r.memory = nil, 0, nil, nil
	r.budget = r.tenant.Budget().Sub(r.share)
}

func (r *round) groups() int {
	if r.table == nil {
		return 0
	}
	return r.table.keys.Len()
}

// add takes a prefix of w, which may be empty if it has closed the table to change its kind.
func (r *round) add(ctx context.Context, in input, w column.Window) (int, error) {
	if r.ungroupedRows > 0 {
		return r.append(ctx, in, w.Head(column.PassRows))
	}
	taken, err := r.table.add(in, w)
	r.rows += int64(taken)
	return taken, err
}

func (r *round) append(ctx context.Context, in input, w column.Window) (int, error) {
	t := r.table
	if r.exchange.room() < w.N {
		if err := r.writeParts(ctx); err != nil {
			return 0, err
		}
		t.discardAll()
	}
	first := t.keys.Len()
	fitted, err := t.append(in, w)
	switch {
	case err != nil:
		return 0, err
	case !fitted && first > 0:
		return 0, t.noRoom()
	case !fitted:
		r.ungroupedRows = 0 // an indexed table can take a row at a time
		r.closeTable()
		return 0, nil
	}
	r.exchange.add(column.Sequence(&t.ids, first, w.N), t.keys.Hash(in.keys, w))
	if r.ungroupedRows > w.N {
		r.ungroupedRows -= w.N
		return w.N, nil
	}
	err = r.writeParts(ctx)
	r.ungroupedRows = 0
	r.closeTable()
	return w.N, err
}

// canGiveWay reports whether spilling the table would help to add a row. In the first
// round even that row's own group may go, since its merging can have more memory than this table.
func (r *round) canGiveWay(in input, row column.Window) bool {
	groups := r.groups()
	if groups == 0 || r.number >= maxRounds {
		return false
	}
	if groups > 1 || r.number == 0 {
		return true
	}
	// A key that there is no room to copy is longer than any that the table has.
	row, _ = r.table.copies.keys.Admit(in.keys, row)
	return row.N == 0 || r.table.keys.Lookup(in.keys, row)[0] == simd.NoGroup
}

// spill writes all groups to their parts. The table can then only be closed.
func (r *round) spill(ctx context.Context) error {
	if r.groups() == 0 {
		return nil
	}
	if r.ungroupedRows > 0 {
		return r.writeParts(ctx)
	}
	for ids, hashes := range r.table.keys.Hashed() {
		if r.exchange.room() < len(ids) {
			if err := r.writeSplit(ctx); err != nil {
				return err
			}
		}
		r.exchange.add(ids, hashes)
	}
	err := r.writeParts(ctx)
	seen := repeats.Tally{Rows: r.rows, Groups: int64(r.groups())}
	if r.number == 0 && !r.plan.limitsGroups() && !seen.Reduces(leastSpillReduction) {
		r.ungroupedRows = ungroupedPatience * min(r.groups(), 1<<26)
	}
	return err
}

// writeParts writes the last of a table's groups.
func (r *round) writeParts(ctx context.Context) error {
	err := r.writeSplit(ctx)
	if err == nil {
		r.disk.CountSpill()
	}
	return err
}

// writeSplit writes the groups that are in the exchange.
func (r *round) writeSplit(ctx context.Context) error {
	if r.parts == nil {
		r.parts = make([]part, 1<<partBits)
	}
	for i, ids := range r.exchange.split() {
		for len(ids) > 0 {
			chunk, n, err := r.writeChunk(ctx, ids)
			if err != nil {
				return err
			}
			r.parts[i].chunks, ids = append(r.parts[i].chunks, chunk), ids[n:]
		}
	}
	return nil
}

// writeChunk writes the first n of some groups as state.
func (r *round) writeChunk(ctx context.Context, ids []uint32) (chunk spillio.Chunk, n int, err error) {
	if err := ctx.Err(); err != nil {
		return chunk, 0, err
	}
	defer r.memory.reset()
	t, out := r.table, column.Output{Allocator: r.memory}
	ids = ids[:t.batchRows(r.memory.size, min(len(ids), max(t.outputRows, column.PassRows)))]
	g := t.keys.Select(ids)
	arrays := t.copyGroups(&out, g, true, r.memory.size)
	batch, err := out.Batch(r.disk.merge.in, len(g.IDs), arrays)
	if err != nil {
		return chunk, 0, err
	}
	defer batch.Release()
	chunk, err = r.disk.Append(batch)
	return chunk, len(g.IDs), err
}

// end ends the input, and returns the parts that have been spilled.
func (r *round) end() []part {
	parts := slices.DeleteFunc(r.parts, func(p part) bool { return p.chunks == nil })
	for i := range parts {
		parts[i].round = r.number + 1
	}
	r.parts, r.ended = nil, true
	return parts
}

// next returns more of the groups that have not been spilled, or nil.
func (r *round) next(out *outlet) (arrow.RecordBatch, error) {
	if r.table == nil {
		return nil, nil
	}
	batch, err := r.table.next(out)
	if r.table.pending() == 0 {
		r.closeTable()
	}
	return batch, err
}

// shelve writes the groups that an ended round has yet to output. No two have the same key, so each
// chunk is a part, and however often the stage is evicted, it never needs that much memory again.
func (r *round) shelve(ctx context.Context) (parts []part, err error) {
	for t := r.table; t.pending() > 0; {
		chunk, n, err := r.writeChunk(ctx, column.Sequence(&t.ids, t.emitted, min(t.pending(), max(t.outputRows, column.PassRows))))
		if err != nil {
			return nil, err
		}
		t.emitted += n
		parts = append(parts, part{chunks: []spillio.Chunk{chunk}, round: max(r.number, 1)})
	}
	r.disk.CountSpill()
	return parts, nil
}
