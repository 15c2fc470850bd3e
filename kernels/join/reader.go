package join

import (
	"cmp"
	"context"
	"io"
	"runtime"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/kernels"
)

// Stats describes a query so far.
type Stats struct {
	// Stats is that of the last aggregation, except that RowsIn counts the fact rows,
	// and the bytes and spills cover the whole query.
	kernels.Stats
	// DimensionRows counts the rows that were read from the dimensions.
	DimensionRows int64
	// JoinRowsIn counts the rows, or rows of state, that reached the joins from the fact side, and JoinRowsOut those that left them and passed Where.
	JoinRowsIn, JoinRowsOut int64
	// RowsPreaggregated counts the fact rows that were aggregated before the join.
	RowsPreaggregated int64
	// Stopped says that PreaggAuto gave that up, as it did not pay.
	Stopped bool
	// Declined says why PreaggAuto never began, and is otherwise nil. If the rule declined, it wraps a preagg.Reason.
	Declined error
}

func newReader(ctx context.Context, p *plan, fact array.RecordReader) *Reader {
	r := &Reader{run: newRun(ctx, p, fact)}
	r.references.Store(1)
	r.cleanup = runtime.AddCleanup(r, func(dropped *run) { go dropped.Release() }, r.run)
	return r
}

// Reader is the output of a [Star]. It is an array.RecordReader: a batch is
// valid until the next call of Next, unless it is retained. Apart from Retain
// and Release, it is not safe for concurrent use.
type Reader struct {
	closed     bool
	run        *run
	out        array.RecordReader // nil until the dimensions have been read
	batch      arrow.RecordBatch
	err        error
	cleanup    runtime.Cleanup // releases the run if r is dropped
	references atomic.Int64
}

var _ array.RecordReader = (*Reader)(nil)

// Schema returns the schema of the output, which is the same for every Preagg.
func (r *Reader) Schema() *arrow.Schema { return r.run.schema }

// Next moves to the next batch. It returns false at the end or on an error: see Err.
func (r *Reader) Next() bool {
	defer runtime.KeepAlive(r)
	if r.closed {
		if r.err == nil {
			r.err = kernels.ErrClosed
		}
		return false
	}
	r.err = r.advance()
	if r.err != nil {
		_ = r.Close()
	}
	return r.err == nil
}

// advance returns io.EOF at the end.
func (r *Reader) advance() (err error) {
	if r.dropBatch(); r.out == nil {
		if r.out, err = r.run.start(); err != nil {
			return err
		}
	}
	standIns := &r.run.standIns
	if standIns.done == 0 && !r.out.Next() {
		return cmp.Or(r.run.explainLimit(r.out.Err()), io.EOF)
	}
	batch := r.out.RecordBatch()
	if standIns.fetchers != nil {
		if batch, err = standIns.restore(&column.Output{Allocator: r.run.allocator}, batch); err != nil {
			return err
		}
		defer batch.Release()
	}
	r.batch, err = r.run.decode(batch)
	return err
}

func (r *Reader) dropBatch() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

// RecordBatch returns the current batch.
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.batch }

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
		DimensionRows: run.dimensionRows.Load(), JoinRowsIn: run.joinRowsIn.Load(), JoinRowsOut: run.joinRowsOut.Load(),
		RowsPreaggregated: run.rowsGrouped.Load(), Stopped: run.stopped.Load(), Declined: run.declined,
	}
	stats.KeyMode = "none"
	stats.Tier, _ = run.Aggregation.Tier.Resolve() // the plan has checked it
	if grouping, ok := r.out.(*kernels.Reader); ok {
		stats.Stats = grouping.Stats()
	}
	spills, bytes := run.disk.Counts()
	stats.Spills, stats.SpilledBytes = stats.Spills+spills, stats.SpilledBytes+bytes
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
	if r.closed {
		return nil
	}
	r.closed = true
	r.cleanup.Stop()
	if r.dropBatch(); r.out != nil {
		r.out.Release()
	}
	r.run.Release()
	return nil
}
