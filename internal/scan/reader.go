package scan

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/recode"
	"github.com/blockagg/blockagg/kernels/dynfilter"
)

// A Reader is an array.RecordReader over several files. Each of its threads
// decodes one batch ahead, so memory does not follow the size of a file or a row
// group. With one thread or after KeepOrder, batches come in the order of the files and their rows.
type Reader struct {
	schema, declared *arrow.Schema
	threads          int
	filtering        *filtering // nil without filters

	parts    []part
	claiming sync.Mutex
	nextPart int
	lanes    chan *lane // of the parts claimed, in order; nil unless order is kept

	totalBytes int64 // or unknownSize
	doneBytes  atomic.Int64

	ctx     context.Context
	stop    context.CancelCauseFunc
	start   sync.Once
	batches chan arrow.RecordBatch
	current arrow.RecordBatch
	err     error
	refs    atomic.Int64
}

type part struct {
	file  *File
	index int
}

// NewReader prepares to read the given columns, which must have one type in all
// files, dictionary encoding aside. Decoding starts at the first Next and ends
// at the last Release.
func NewReader(ctx context.Context, files []*File, columns []Column, threads int) (*Reader, error) {
	declared, read := make([]arrow.Field, len(columns)), make([]arrow.Field, len(columns))
	for i, want := range columns {
		var err error
		if declared[i], read[i], err = settleColumn(files, want); err != nil {
			return nil, err
		}
	}
	r := &Reader{
		schema:   arrow.NewSchema(read, nil),
		declared: arrow.NewSchema(declared, nil),
		threads:  threads,
		batches:  make(chan arrow.RecordBatch),
	}
	for _, file := range files {
		for index := range file.layout.parts() {
			r.parts = append(r.parts, part{file, index})
		}
		if file.size == unknownSize || r.totalBytes == unknownSize {
			r.totalBytes = unknownSize
		} else {
			r.totalBytes += file.size
		}
	}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	r.refs.Store(1)
	return r, nil
}

// KeepOrder makes batches come in order on any number of threads, each of which
// may then decode a few batches ahead. It must come before Next.
func (r *Reader) KeepOrder() {
	if r.threads > 1 {
		r.lanes = make(chan *lane, r.threads)
	}
}

// Schema is the schema of the batches.
func (r *Reader) Schema() *arrow.Schema { return r.schema }

// Declared is Schema with the files' own types for the columns that are read as codes.
func (r *Reader) Declared() *arrow.Schema { return r.declared }

// Progress estimates the bytes of input consumed. The total is -1 when unknown.
// Any goroutine may call it.
func (r *Reader) Progress() (done, total int64) { return r.doneBytes.Load(), r.totalBytes }

// Next waits for a batch, and reports false at the end or on an error.
func (r *Reader) Next() bool {
	r.start.Do(r.startThreads)
	r.releaseCurrent()
	select {
	case r.current = <-r.batches:
	case <-r.ctx.Done():
	}
	if r.current == nil {
		if r.err = context.Cause(r.ctx); r.err == nil && r.totalBytes != unknownSize {
			r.doneBytes.Store(r.totalBytes) // the shares were rounded down
		}
	}
	return r.current != nil
}

// RecordBatch returns the batch that Next found. It is valid until the next call to Next.
func (r *Reader) RecordBatch() arrow.RecordBatch { return r.current }

// Record is the older name of RecordBatch, which array.RecordReader still requires.
func (r *Reader) Record() arrow.RecordBatch { return r.current }

// Err returns what stopped Next early.
func (r *Reader) Err() error { return r.err }

// Retain adds a reference.
func (r *Reader) Retain() { r.refs.Add(1) }

// Release drops a reference. The last one stops the threads without waiting for
// them, because one may be blocked on a pipe.
func (r *Reader) Release() {
	if r.refs.Add(-1) == 0 {
		r.stop(errors.New("the reader was released"))
		r.releaseCurrent()
	}
}

func (r *Reader) releaseCurrent() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}

func (r *Reader) startThreads() {
	var running sync.WaitGroup
	for range min(r.threads, len(r.parts)) {
		running.Go(r.decodeParts)
	}
	go func() {
		running.Wait()
		if r.lanes == nil {
			close(r.batches)
		} else {
			close(r.lanes)
		}
	}()
	if r.lanes != nil {
		go r.joinLanes()
	}
}

// decodeParts takes parts until none is left, keeping a file open while they come from it.
func (r *Reader) decodeParts() {
	var file *File
	var opened decoder
	closeFile := func() {
		if opened != nil {
			opened.close()
			file, opened = nil, nil
		}
	}
	defer closeFile()

	var consumer *dynfilter.Consumer
	if r.filtering != nil {
		var err error
		if consumer, err = dynfilter.NewConsumer(r.schema, r.filtering.cfg); err != nil {
			r.stop(err)
			return
		}
		defer func() { _ = consumer.Close() }()
	}

	for r.ctx.Err() == nil {
		p, out := r.claim()
		if out == nil {
			return
		}
		err := p.file.attempt(func() (err error) {
			if file != p.file {
				closeFile()
				if opened, err = p.file.layout.open(p.file.locate(r.schema), r.filtering); err != nil {
					return err
				}
				file = p.file
			}
			return opened.decode(p.index, r.emitter(file, consumer, out.batches))
		})
		if err != nil {
			r.finish(out, p.file.describe(err))
			return
		}
		r.finish(out, nil)
	}
}

func (r *Reader) emitter(file *File, consumer *dynfilter.Consumer, batches chan<- arrow.RecordBatch) emitFunc {
	return func(columns []arrow.Array, rows int64, share float64) error {
		if columns == nil && rows == 0 {
			r.advance(file, share)
			return r.ctx.Err()
		}
		if err := validate(r.schema, columns); err != nil {
			return err
		}
		batch, err := recode.Batch(r.schema, columns, rows)
		if err == nil && consumer != nil {
			batch, err = r.filtering.apply(consumer, batch)
		}
		if err != nil {
			return err
		}
		if consumer != nil && batch.NumRows() == 0 {
			batch.Release()
			r.advance(file, share)
			return nil
		}
		select {
		case batches <- batch:
			r.advance(file, share)
			return nil
		case <-r.ctx.Done():
			batch.Release()
			return r.ctx.Err()
		}
	}
}

func (r *Reader) advance(file *File, share float64) {
	r.doneBytes.Add(int64(share * float64(file.size)))
}
