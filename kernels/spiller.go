package kernels

import (
	"context"
	"errors"
	"fmt"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/internal/spillio"
)

// spiller is a reducer's part in spilling.
type spiller struct {
	disk  *disk // nil if it does not spill
	round int
	parts []part // nil until it has spilled
	ctx   context.Context

	rowsInTable int
	bypass      bypass

	memory recycler
}

// chunkBytes is the size of a spilled batch. Up to three copies exist at once.
func (r *reducer) chunkBytes() int {
	return int(min(max(r.limit/32, 16<<10), 1<<20, int64(r.knobs.OutputBytes)))
}

func (r *reducer) spillTo(d *disk, round int) error {
	if r.disk, r.round = d, round; d == nil {
		return nil
	}
	return r.buffers.Charge(3 * int64(r.chunkBytes()))
}

// addOrSpill is table.add that makes room on the disk.
func (r *reducer) addOrSpill(in input, w column.Window) error {
	for done := 0; ; {
		if r.bypass.rowsLeft > 0 {
			if ok, err := r.addUngrouped(in, w.Slice(done, w.N)); ok || err != nil {
				return err
			}
		}
		err := r.table.add(in, w.Slice(done, w.N))
		limit, ok := errors.AsType[*LimitError](err)
		if !ok {
			r.rowsInTable += w.N - done
			return err
		}
		r.rowsInTable += limit.Taken
		limit.Taken += done
		if done = limit.Taken; r.disk == nil || r.keys.Len() == r.MaxGroups {
			return limit
		}
		// In the first round a lone group may go, since its merging can have more memory than this table.
		if n := r.keys.Len(); n == 0 || r.round == maxRounds ||
			n == 1 && r.round > 0 && r.hasGroup(in, w.Slice(done, done+1)) {
			return fault.New(ErrLimit, "%w in the memory limit of %d bytes", errGroupTooLarge, r.limit)
		}
		groups := r.keys.Len()
		if err := r.spill(); err != nil {
			return err
		}
		r.considerBypass(groups)
	}
}

// hasGroup reports whether the table has the key of a row. One that there is no room to copy is longer than any it has.
func (r *reducer) hasGroup(in input, row column.Window) bool {
	row, _ = r.copies.keys.Admit(in.keys, row)
	return row.N > 0 && r.keys.Lookup(in.keys, row)[0] != simd.NoGroup
}

// spill writes all groups to their parts, and leaves an empty table with the same hash.
func (r *reducer) spill() error {
	if err := r.writeParts(); err != nil {
		return err
	}
	r.table.close()
	fresh, err := newTable(r.plan, r.budget, r.seed)
	if err == nil {
		r.table = fresh
	}
	return err
}

func (r *reducer) writeParts() error {
	if r.keys.Len() == 0 {
		return nil
	}
	if r.parts == nil {
		r.parts = make([]part, 1<<partBits)
	}
	idsOf := r.keys.Part
	if len(r.bypass.homes) > 0 {
		idsOf = r.bypass.sort()
	}
	for i := range r.parts {
		r.parts[i].round = r.round
		for ids := range idsOf(i, partBits, r.batchRows(r.chunkBytes(), max(r.outputRows, column.PassRows))) {
			if err := r.spillGroups(&r.parts[i], ids); err != nil {
				return err
			}
		}
	}
	r.disk.spills.Add(1)
	return nil
}

func (r *reducer) spillGroups(to *part, ids []uint32) error {
	out := column.Output{Allocator: &r.memory}
	for len(ids) > 0 {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		g, arrays := r.copyGroups(&out, ids, true, r.chunkBytes())
		batch, err := out.Batch(r.disk.merge.in, len(g.IDs), arrays)
		if err != nil {
			return err
		}
		chunk, err := r.disk.append(batch)
		batch.Release()
		r.memory.reset()
		if err != nil {
			return err
		}
		to.chunks, ids = append(to.chunks, chunk), ids[len(g.IDs):]
	}
	return nil
}

// endInput leaves a reducer that has spilled with no groups: all are in parts that wait on the disk.
func (r *reducer) endInput() error {
	if r.parts == nil {
		return r.table.endInput()
	}
	if err := r.spill(); err != nil {
		return err
	}
	r.disk.push(r.parts...)
	r.parts = nil
	return nil
}

func (r *reducer) addChunks(chunks []spillio.Chunk) error {
	b := newBinder(r.table)
	var incoming recycler // apart from r.memory, which a spill uses in the middle of a chunk
	for _, chunk := range chunks {
		if err := r.ctx.Err(); err != nil {
			return err
		}
		batch, err := r.disk.log.Load(chunk, &incoming)
		if err != nil {
			return fmt.Errorf("reading spilled state: %w", err)
		}
		n := int(batch.NumRows())
		err = b.Bind(batch, 0, n)
		for start := 0; start < n && err == nil; start += column.PassRows {
			err = r.addOrSpill(b.input, column.Window{Start: start, N: min(column.PassRows, n-start)})
		}
		b.Release()
		batch.Release()
		incoming.reset()
		if err != nil {
			return withoutTaken(err)
		}
	}
	return nil
}
