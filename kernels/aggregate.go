package kernels

import (
	"context"
	"errors"
	"io"
	"runtime"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/fault"
)

// Aggregate runs a whole aggregation over in, on up to cfg.Threads goroutines.
//
// Work starts at the first call of the Reader's Next. Aggregate retains in and
// the batches that it is working on, and calls in from one goroutine at a time.
// Cancelling ctx, an error, or Close stops every goroutine; one that is inside
// in.Next stops when that returns.
func Aggregate(ctx context.Context, in array.RecordReader, cfg Config) (*Reader, error) {
	if in == nil {
		return nil, fault.New(ErrConfig, "the input is nil")
	}
	a, err := New(in.Schema(), cfg)
	if err != nil {
		return nil, err
	}
	r := &Reader{schema: a.Schema(), in: in, run: &serial{ctx: ctx, in: in, Aggregator: a}}
	if threads := threadsFor(a.reducer.plan); threads > 1 {
		a.release()
		run, err := newParallel(ctx, a.reducer.plan, in, threads)
		if err != nil {
			return nil, err
		}
		r.run = run
		runtime.AddCleanup(r, run.cancel, ErrClosed)
	}
	in.Retain()
	r.references.Store(1)
	return r, nil
}

// run is a way to carry an aggregation out.
type run interface {
	// next returns the next batch or io.EOF.
	next() (arrow.RecordBatch, error)
	Stats() Stats
	Close() error
}

// Reader is the output of [Aggregate]. It is an array.RecordReader: a batch is
// valid until the next call of Next, unless it is retained. Apart from Retain
// and Release, it is not safe for concurrent use.
type Reader struct {
	schema     *arrow.Schema
	in         array.RecordReader // nil once the run is over
	run        run
	batch      arrow.RecordBatch
	err        error
	references atomic.Int64
}

var _ array.RecordReader = (*Reader)(nil)

// Schema returns the schema of the output.
func (r *Reader) Schema() *arrow.Schema { return r.schema }

// Next moves to the next batch. It returns false at the end or on an error: see Err.
func (r *Reader) Next() bool {
	r.dropBatch()
	if r.in == nil {
		if r.err == nil {
			r.err = ErrClosed
		}
		return false
	}
	if r.batch, r.err = r.run.next(); r.err != nil {
		r.stop()
	}
	return r.err == nil
}

// RecordBatch returns the current batch.
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.batch }

// Record is RecordBatch under the older name that array.RecordReader still requires.
func (r *Reader) Record() arrow.RecordBatch { return r.batch }

// Err returns the error that ended the output early, if any.
func (r *Reader) Err() error {
	if r.err == io.EOF { //nolint:errorlint // An input's error that wraps io.EOF is a failure.
		return nil
	}
	return r.err
}

// Stats describes the work so far. It also works after Close.
func (r *Reader) Stats() Stats { return r.run.Stats() }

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
	r.dropBatch()
	r.stop()
	return nil
}

func (r *Reader) dropBatch() {
	if r.batch != nil {
		r.batch.Release()
		r.batch = nil
	}
}

func (r *Reader) stop() {
	if r.in != nil {
		_ = r.run.Close()
		r.in.Release()
		r.in = nil
	}
}

// read returns in's next batch, which it borrows, or nil at the end.
func read(in array.RecordReader) (batch arrow.RecordBatch, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fault.FromPanic("reading the input", recovered)
		}
	}()
	if in.Next() {
		if batch = in.RecordBatch(); batch == nil {
			return nil, fault.New(ErrInvalidInput, "the input gave a nil batch")
		}
		return batch, nil
	}
	// Some of arrow-go's readers report their ordinary end this way.
	if err := in.Err(); err != io.EOF { //nolint:errorlint // Only the bare value means the end.
		return nil, err
	}
	return nil, nil
}

// serial runs on the goroutine that reads the output.
type serial struct {
	*Aggregator
	ctx context.Context
	in  array.RecordReader // nil once it has ended
}

func (s *serial) next() (arrow.RecordBatch, error) {
	for s.in != nil {
		if ready, err := s.Poll(s.ctx); ready != nil || err != nil {
			return ready, err
		}
		batch, err := read(s.in)
		if batch != nil {
			err = s.Add(s.ctx, batch)
		} else {
			s.in = nil
		}
		if err != nil {
			return nil, withoutTaken(err)
		}
	}
	return s.Next(s.ctx)
}

// withoutTaken drops a count that means nothing to a caller who did not see the batch.
func withoutTaken(err error) error {
	if limit, ok := errors.AsType[*LimitError](err); ok {
		return &LimitError{reason: limit.reason}
	}
	return err
}
