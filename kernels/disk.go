package kernels

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/blocks"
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
func (d *disk) load(ctx context.Context, p part, budget *blocks.Budget) (*reducer, error) {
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
