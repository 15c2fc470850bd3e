package join

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/blockstore"
	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/feed"
	"github.com/blockagg/blockagg/internal/spillio"
	"github.com/blockagg/blockagg/kernels"
)

// run is the joined rows or state of a query, as the input of its last aggregation. That
// reads it as a RecordReader on one thread, and as a feed.Shared on several.
type run struct {
	*plan
	ctx        context.Context
	references atomic.Int64

	factInput     array.RecordReader // retained, as are the dimensions
	facts         feed.Feed
	fact          *arrow.Schema // of the columns that are read
	factPositions []int
	disk          spillio.Disk
	standIns      standIns
	// weighs says that state is to carry the number of its rows.
	weighs bool
	// lanesWant is the memory that all lanes' tables would have alone, or 0 with no limit. lanesPin is what others leave of it.
	lanesWant int64
	lanesPin  *blocks.Pin

	dimensionRows, rowsIn, rowsGrouped, joinRowsIn, joinRowsOut atomic.Int64
	stopped                                                     atomic.Bool

	// Of the one lane that Next runs:
	lane    *lane
	current arrow.RecordBatch
	err     error
}

var _ feed.Shared = (*run)(nil)

// newRun returns one with a reference.
func newRun(ctx context.Context, p *plan, fact array.RecordReader) *run {
	r := &run{plan: p, ctx: ctx, factInput: fact, facts: feed.Feed{Source: feed.NewSource(fact)}, disk: spillio.Disk{Store: spillio.Handle(p.Aggregation.Spill)}}
	for _, column := range p.factRefs {
		r.factPositions = append(r.factPositions, column.Position)
	}
	r.fact = arrow.NewSchema(fieldsAt(fact.Schema(), r.factPositions), nil)
	fact.Retain()
	for _, d := range p.dimensions {
		d.rows.Retain()
	}
	r.disk.Retain()
	r.Retain()
	return r
}

// start reads the dimensions, and returns the reader of the result.
func (r *run) start() (array.RecordReader, error) {
	if err := r.readDimensions(); err != nil {
		return nil, err
	}
	if !r.groups {
		r.Retain()
		return r, nil
	}
	if err := r.useStandIns(); err != nil {
		return nil, err
	}
	if r.Preagg == PreaggAuto && r.pushed != nil {
		if r.hasSpilled() {
			r.pushed, r.declined = nil, errSpilled
		} else {
			r.weighs = slices.ContainsFunc(r.dimensions, func(d *dimension) bool { return d.content.fansOut() })
		}
	}
	out, err := r.aggregate()
	if err != nil {
		return nil, err
	}
	return out, nil
}

// aggregate starts the last step, in the memory that the dimensions have left.
func (r *run) aggregate() (*kernels.Reader, error) {
	cfg := r.Aggregation
	if r.pushed != nil {
		cfg = r.pushed.Final
	}
	cfg.Budget, cfg.MaxBytes = (*blockstore.Budget)(r.budget), 0
	if limit := r.budget.Limit(); limit > 0 {
		// A quarter is for the probers, and another for the tables before them.
		quarter := max((limit-r.budget.Used()-r.roomForParts())/4, 1)
		cfg.MaxBytes = 3 * quarter
		if r.pushed != nil {
			cfg.MaxBytes, r.lanesWant, r.lanesPin = 2*quarter, quarter, r.budget.Pin(quarter)
		}
	}
	out, err := kernels.Aggregate(r.ctx, r, cfg)
	if errors.Is(err, kernels.ErrLimit) {
		err = fault.New(kernels.ErrLimit, "the dimension side of the join leaves no room to aggregate in the memory limit of %d bytes", r.budget.Limit())
	}
	return out, err
}

// explainLimit names the query's limit, since a step knows only its own share of that.
func (r *run) explainLimit(err error) error {
	if limit := r.budget.Limit(); r.groups && limit > 0 && r.Aggregation.MaxGroups == 0 && errors.Is(err, kernels.ErrLimit) {
		return fmt.Errorf("the join and its aggregation share %d bytes: %w", limit, err)
	}
	return err
}

// laneBytes is the limit of each lane's table, or 0. However little others leave, it is enough to start one.
func (r *run) laneBytes(threads int) int64 {
	if r.lanesPin == nil {
		return 0
	}
	const least = 1 << 20
	return max(r.lanesPin.Bytes()/int64(threads), min(r.lanesWant/int64(threads), least), 1)
}

// Share runs one lane.
func (r *run) Share(ctx context.Context, terms feed.Terms, visit func(arrow.RecordBatch) error) error {
	l, err := r.newLane(ctx, terms.Threads)
	if err != nil {
		return err
	}
	defer l.close()
	err = r.facts.Each(ctx, terms, func(batch arrow.RecordBatch, start, n int) error {
		if err := l.offer(batch, start, n); err != nil {
			return err
		}
		return l.lend(visit)
	})
	if err != nil {
		return err
	}
	l.end()
	return l.lend(visit)
}

func (r *run) Schema() *arrow.Schema {
	if r.pushed != nil {
		return r.schemaOf(r.pushed.joined.refs, r.pushed.joined.names)
	}
	return r.schemaOf(r.outputs, r.names)
}

func (r *run) Next() bool {
	r.dropCurrent()
	if r.lane == nil && r.err == nil {
		r.lane, r.err = r.newLane(r.ctx, 1)
	}
	for r.err == nil {
		r.current, r.err = r.lane.next()
		if r.current != nil || r.err != nil || r.lane.lastRows {
			break
		}
		var more bool
		more, r.err = r.facts.Once(r.ctx, r.lane.offer)
		if !more {
			r.lane.end()
		}
	}
	if r.current == nil && r.lane != nil {
		r.lane.close() // the aggregation can use its memory to finish
	}
	return r.current != nil
}

func (r *run) dropCurrent() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}

func (r *run) RecordBatch() arrow.RecordBatch { return r.current }
func (r *run) Record() arrow.RecordBatch      { return r.current }
func (r *run) Err() error                     { return r.err }

func (r *run) Retain() { r.references.Add(1) }

// Release frees all with the last reference. The Reader has one, and the last aggregation another.
func (r *run) Release() {
	if r.references.Add(-1) > 0 {
		return
	}
	r.dropCurrent()
	if r.lane != nil {
		r.lane.close()
	}
	if r.standIns.source != nil {
		r.standIns.source.Close()
	}
	r.lanesPin.Close()
	r.facts.Release()
	r.factInput.Release()
	for _, d := range r.dimensions {
		d.close()
	}
	_ = r.disk.Release() // the answer does not depend on it
}
