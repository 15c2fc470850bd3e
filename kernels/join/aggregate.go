package join

import (
	"context"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/feed"
	"github.com/blockagg/blockagg/kernels"
)

// Stats describes a query so far.
type Stats struct {
	// Stats is that of the last aggregation, except that RowsIn counts the fact rows,
	// and Bytes and PeakBytes cover the whole query.
	kernels.Stats
	// DimensionRows counts the rows that were read from the dimension.
	DimensionRows int64
	// JoinRowsIn counts the rows, or rows of state, that reached the join from the fact side, and JoinRowsOut those that left it.
	JoinRowsIn, JoinRowsOut int64
	// RowsPreaggregated counts the fact rows that were aggregated before the join.
	RowsPreaggregated int64
	// Stopped says that PreaggAuto gave that up, as it did not pay.
	Stopped bool
	// Declined says why PreaggAuto never began, and is otherwise nil. If the rule declined, it wraps a preagg.Reason.
	Declined error
}

// Aggregate joins fact to dimension and aggregates the joined rows, on up to q.Aggregation.Threads goroutines.
//
// Work starts at the first call of the Reader's Next, which reads the dimension
// to its end before it touches fact. The dimension's rows must fit in memory;
// the aggregation can spill. Otherwise it behaves as kernels.Aggregate.
func Aggregate(ctx context.Context, fact, dimension array.RecordReader, q Query) (*Reader, error) {
	if fact == nil || dimension == nil {
		return nil, fault.New(kernels.ErrConfig, "an input is nil")
	}
	p, err := newPlan(fact.Schema(), dimension.Schema(), q)
	if err != nil {
		return nil, err
	}
	r := &Reader{fact: fact, dimension: dimension, run: &run{plan: p, ctx: ctx, factSchema: fact.Schema()}}
	r.run.facts.Source = feed.NewSource(fact)
	fact.Retain()
	dimension.Retain()
	r.references.Store(1)
	return r, nil
}

// Reader is the output of [Aggregate]. It is an array.RecordReader: a batch is
// valid until the next call of Next, unless it is retained. Apart from Retain
// and Release, it is not safe for concurrent use. It must be closed or released.
type Reader struct {
	fact, dimension array.RecordReader // nil once the run is over
	run             *run
	out             *kernels.Reader // nil until the table is built
	dimensionRows   int64
	err             error
	references      atomic.Int64
}

var _ array.RecordReader = (*Reader)(nil)

// Schema returns the schema of the output, which is the same for every Preagg.
func (r *Reader) Schema() *arrow.Schema { return r.run.schema }

// Next moves to the next batch. It returns false at the end or on an error: see Err.
func (r *Reader) Next() bool {
	if r.fact == nil {
		if r.err == nil {
			r.err = kernels.ErrClosed
		}
		return false
	}
	if r.out == nil {
		if r.dimensionRows, r.err = r.run.build(r.dimension); r.err == nil {
			r.out, r.err = r.run.aggregate()
		}
	}
	if r.err == nil && !r.out.Next() {
		if r.err = r.run.explainLimit(r.out.Err()); r.err == nil {
			r.err = io.EOF
		}
	}
	if r.err != nil {
		_ = r.Close()
	}
	return r.err == nil
}

// RecordBatch returns the current batch.
func (r *Reader) RecordBatch() arrow.RecordBatch {
	if r.out == nil {
		return nil
	}
	return r.out.RecordBatch()
}

// Record is RecordBatch under the older name that array.RecordReader still requires.
func (r *Reader) Record() arrow.RecordBatch { return r.RecordBatch() }

// Err returns the error that ended the output early, if any.
func (r *Reader) Err() error {
	if r.err == io.EOF { //nolint:errorlint // An input's error that wraps io.EOF is a failure.
		return nil
	}
	return r.err
}

// Stats describes the work so far. It also works after Close.
func (r *Reader) Stats() Stats {
	run := r.run
	stats := Stats{
		DimensionRows: r.dimensionRows, JoinRowsIn: run.joinRowsIn.Load(), JoinRowsOut: run.joinRowsOut.Load(),
		RowsPreaggregated: run.rowsGrouped.Load(), Stopped: run.stopped.Load(), Declined: run.declined,
	}
	stats.KeyMode = "none"
	stats.Tier, _ = run.Aggregation.Tier.Resolve() // the plan has checked it
	if r.out != nil {
		stats.Stats = r.out.Stats()
	}
	stats.RowsIn, stats.Bytes, stats.PeakBytes = run.rowsIn.Load(), run.budget.Used(), run.budget.Peak()
	return stats
}

// Retain adds a reference.
func (r *Reader) Retain() { r.references.Add(1) }

// Release drops a reference, and closes r with the last one.
func (r *Reader) Release() {
	if r.references.Add(-1) == 0 {
		_ = r.Close()
	}
}

// Close stops the work, waits for its goroutines and frees its memory. Closing again does nothing.
func (r *Reader) Close() error {
	if r.fact == nil {
		return nil
	}
	if r.out != nil {
		_ = r.out.Close()
	}
	r.run.close()
	r.fact.Release()
	r.dimension.Release()
	r.fact, r.dimension = nil, nil
	return nil
}
