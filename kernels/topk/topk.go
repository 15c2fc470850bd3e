// Package topk is ORDER BY with LIMIT over a stream of Arrow batches.
//
// A [Sorter] keeps the best rows so far. Once it has as many as the limit, the
// worst of them is its bound, and each pass of 1,024 rows narrows in steps:
//
//	test the first column against the bound -> encode sort keys -> test whole keys -> copy the rows
//
// A kept row is one run of bytes: its sort key, its place in the input, which
// keeps ties stable, and its values. When there are twice as many as the limit,
// the worse half is dropped and the bound tightens. So memory follows the limit,
// and no input batch is retained. With no limit, every row is kept and sorted.
//
// Errors are those of package kernels.
package topk

import (
	"cmp"
	"context"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/dispatch"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/internal/sortkey"
	"github.com/blockagg/blockagg/kernels"
)

const (
	defaultBatchRows = 8192
	outputBytes      = 16 << 20
)

// Config describes a sort.
type Config struct {
	// Keys names the columns to sort by. Rows that tie on all of them keep the order of the input.
	Keys []string
	// Order says how each of Keys is sorted. Those that it does not reach ascend, with nulls last.
	Order []kernels.Order
	// Limit is the most rows to return, as in new(10). nil returns all, and 0 none.
	Limit *int

	// Allocator, if set, supplies the kept values and the output, which must then
	// be released. A panic in it becomes an error. The default is the Go heap.
	Allocator memory.Allocator
	// BatchRows is the most rows in an output batch; 0 means 8,192.
	// A batch is also cut at about 16 MiB, unless one row is larger.
	BatchRows int
	// Tier is the CPU tier; the zero value is the best for this CPU.
	Tier dispatch.Tier
}

// Sorter runs one sort on its caller's goroutine. It is not safe for concurrent use.
//
// A batch that is refused with [kernels.ErrInvalidInput] changes nothing. Any
// other failure, cancellation included, is returned by every later call.
type Sorter struct {
	binder    *column.Binder // the keys, then every column
	keyCount  int
	selector  *selector
	bound     bound
	cells     *cells
	kept      kept
	batchRows int
	ended     bool
	err       error
}

// New returns a Sorter for batches of the given schema. It refuses, by name, a
// key whose type has no order and a column that it cannot copy.
func New(in *arrow.Schema, cfg Config) (*Sorter, error) {
	limit := math.MaxInt
	if cfg.Limit != nil {
		limit = *cfg.Limit
	}
	switch {
	case len(cfg.Keys) == 0:
		return nil, fault.New(kernels.ErrConfig, "there is nothing to sort by: give keys")
	case limit < 0 || cfg.BatchRows < 0:
		return nil, fault.New(kernels.ErrConfig, "Limit and BatchRows cannot be negative")
	}
	routines, err := cfg.Tier.Routines()
	if err != nil {
		return nil, fault.New(kernels.ErrConfig, "%w", err)
	}
	positions, keyFields, err := column.FindAll(in, cfg.Keys)
	if err != nil {
		return nil, err
	}
	orders := make([]sortkey.Order, len(cfg.Order))
	for i, order := range cfg.Order {
		orders[i] = sortkey.Order(order)
	}
	encoder, err := sortkey.New(keyFields, orders, false)
	if err != nil {
		return nil, err
	}
	cells, err := newCells(in)
	if err != nil {
		return nil, err
	}
	for i := range in.NumFields() {
		positions = append(positions, i)
	}
	return &Sorter{
		binder:    column.NewBinder(in, positions, simd.Handle(routines).Routines()),
		keyCount:  len(keyFields),
		selector:  &selector{encoder: encoder, first: encoder.NewBound(), limit: limit},
		bound:     newBound(positions[:len(keyFields)], keyFields, orders),
		cells:     cells,
		kept:      kept{memory: column.Output{Allocator: cfg.Allocator}},
		batchRows: cmp.Or(cfg.BatchRows, defaultBatchRows),
	}, nil
}

// Schema returns the schema of the output. It is that of the input, except that
// dictionaries have int32 indices and run-end encoded columns have their value type.
func (s *Sorter) Schema() *arrow.Schema { return s.cells.schema }

// Add takes a batch's rows. It only borrows the batch.
func (s *Sorter) Add(ctx context.Context, batch arrow.RecordBatch) error {
	if err := s.usable(ctx); err != nil {
		return err
	}
	if s.ended {
		return kernels.ErrFinished
	}
	n, err := s.binder.Accept(batch)
	if err != nil || n == 0 {
		return err
	}
	defer s.binder.Release()
	if err := s.binder.Bind(batch, 0, n); err != nil {
		return err
	}
	for start := 0; start < n && s.selector.limit > 0; start += column.PassRows {
		if err := s.addPass(ctx, column.Window{Start: start, N: min(column.PassRows, n-start)}); err != nil {
			return s.fail(err)
		}
	}
	return nil
}

func (s *Sorter) addPass(ctx context.Context, w column.Window) error {
	w, keys := s.selector.choose(s.binder.Columns[:s.keyCount], w)
	if w.N > 0 {
		if err := s.kept.add(keys, s.cells, s.binder.Columns[s.keyCount:], w); err != nil {
			return err
		}
	}
	limit, held := s.selector.limit, len(s.kept.rows)
	if held/2 >= limit || held >= limit && s.selector.bound == nil {
		if err := s.kept.trim(ctx, limit); err != nil {
			return err
		}
		s.selector.tighten(s.kept.rows[limit-1].key())
		s.bound.tighten(s.cells, s.kept.rows[limit-1])
	}
	return ctx.Err()
}

// Next ends the input and returns the next batch in order, which the caller owns, or io.EOF.
func (s *Sorter) Next(ctx context.Context) (arrow.RecordBatch, error) {
	if err := s.usable(ctx); err != nil {
		return nil, err
	}
	if !s.ended {
		s.ended = true
		if err := s.kept.keepBest(ctx, s.selector.limit); err != nil {
			return nil, s.fail(err)
		}
	}
	rows := s.kept.take(s.batchRows, outputBytes)
	if len(rows) == 0 {
		s.kept.release()
		return nil, io.EOF
	}
	batch, err := s.cells.build(&column.Output{Allocator: s.kept.memory.Allocator}, rows)
	return batch, s.fail(err)
}

// Close frees all rows. Batches that were returned stay valid. Closing again does nothing.
func (s *Sorter) Close() error {
	s.kept.release()
	s.err = kernels.ErrClosed
	return nil
}

func (s *Sorter) usable(ctx context.Context) error {
	if s.err != nil {
		return s.err
	}
	return s.fail(ctx.Err())
}

// fail makes a non-nil err last, and frees the rows, which can no longer be trusted.
func (s *Sorter) fail(err error) error {
	if err != nil {
		s.err = err
		s.kept.release()
	}
	return err
}
