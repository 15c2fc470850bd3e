package kernels

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/blockstore"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/internal/spillio"
)

// Spill says where state goes when memory runs out. Package spill makes one; the zero value never spills.
type Spill spillio.Handle

const (
	// partBits makes 32 parts, so one round handles 32 times the memory, and two 1,024 times.
	partBits = 5
	// maxRounds is more than any number of groups needs, and ends the search if keys do not part.
	maxRounds = 12
)

// errGroupTooLarge is a limit that spilling cannot help with.
var errGroupTooLarge = errors.New("one group does not fit")

// disk is what all tables of one aggregation have spilled.
type disk struct {
	store spillio.Handle
	// merge is the plan that turns spilled state into the aggregation's output.
	merge *plan

	mu    sync.Mutex
	log   spillio.Log // nil until the first spill
	parts []part      // waiting to be merged

	spills, bytes atomic.Int64
}

// part is all the state of some keys, in the order in which it arrived.
type part struct {
	chunks []spillio.Chunk
	round  int
}

// newDisk returns nil if tables like t do not spill.
func newDisk(t *table) (*disk, error) {
	if !t.spills() {
		return nil, nil
	}
	cfg := t.Config
	cfg.Keys, cfg.IsKey, cfg.Step = nil, nil, Final
	if t.Step.writesState() {
		cfg.Step = Intermediate
	}
	for _, key := range t.keyFields {
		cfg.Keys = append(cfg.Keys, key.Name)
	}
	merge, err := newPlan(arrow.NewSchema(slices.Concat(t.keys.Fields(), t.states.Fields(true)), nil), cfg)
	return &disk{store: spillio.Handle(t.Spill), merge: merge}, err
}

func (d *disk) append(batch arrow.RecordBatch) (chunk spillio.Chunk, err error) {
	d.mu.Lock()
	if d.log == nil {
		d.log, err = d.store.Create()
	}
	log := d.log
	d.mu.Unlock()
	if err == nil {
		chunk, err = log.Append(batch)
	}
	if err != nil {
		return chunk, fmt.Errorf("spilling: %w", err)
	}
	d.bytes.Add(chunk.Size)
	return chunk, nil
}

func (d *disk) push(parts ...part) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, p := range parts {
		if len(p.chunks) > 0 {
			d.parts = append(d.parts, p)
		}
	}
}

func (d *disk) pop() (p part, ok bool) {
	if d == nil {
		return p, false
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.parts) == 0 {
		return p, false
	}
	p, d.parts = d.parts[len(d.parts)-1], d.parts[:len(d.parts)-1]
	return p, true
}

func (d *disk) close() error {
	if d == nil || d.log == nil {
		return nil
	}
	err := d.log.Close()
	if d.log, d.parts = nil, nil; err != nil {
		return fmt.Errorf("closing the spill file: %w", err)
	}
	return nil
}

func (d *disk) report(stats Stats) Stats {
	if d != nil {
		stats.Spills, stats.SpilledBytes = d.spills.Load(), d.bytes.Load()
	}
	return stats
}

// load merges a part, and returns a reducer whose input has ended. If the part
// did not fit, that has no groups, and smaller parts are waiting. After an error the part is as it was.
func (d *disk) load(ctx context.Context, p part, budget *blockstore.Budget) (*reducer, error) {
	r, err := newReducer(d.merge, budget)
	if err != nil {
		return nil, err
	}
	if err = r.spillTo(d, p.round+1); err == nil {
		r.ctx = ctx
		err = r.addChunks(p.chunks)
	}
	if err == nil {
		err = r.endInput()
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// spiller is a reducer's part in spilling.
type spiller struct {
	disk  *disk // nil if it does not spill
	round int
	parts []part // nil until it has spilled
	ctx   context.Context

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
		err := r.table.add(in, w.Slice(done, w.N))
		limit, ok := errors.AsType[*LimitError](err)
		if !ok {
			return err
		}
		limit.Taken += done
		if done = limit.Taken; r.disk == nil || r.keys.Len() == r.MaxGroups {
			return limit
		}
		// In the first round a lone group may go, since its merging can have more memory than this table.
		if n := r.keys.Len(); n == 0 || r.round == maxRounds ||
			n == 1 && r.round > 0 && r.keys.Lookup(in.keys, w.Slice(done, done+1))[0] != simd.NoGroup {
			return fault.New(ErrLimit, "%w in the memory limit of %d bytes", errGroupTooLarge, r.limit)
		}
		if err := r.spill(); err != nil {
			return err
		}
	}
}

// spill writes all groups to their parts, and leaves an empty table with the same hash.
func (r *reducer) spill() error {
	if r.parts == nil {
		r.parts = make([]part, 1<<partBits)
	}
	for i := range r.parts {
		r.parts[i].round = r.round
		for ids := range r.keys.Part(i, partBits, r.batchRows(r.chunkBytes(), max(r.outputRows, column.PassRows))) {
			if err := r.spillGroups(&r.parts[i], ids); err != nil {
				return err
			}
		}
	}
	r.disk.spills.Add(1)
	r.table.close()
	fresh, err := newTable(r.plan, r.budget, r.seed)
	if err == nil {
		r.table = fresh
	}
	return err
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
