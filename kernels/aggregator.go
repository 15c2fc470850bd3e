package kernels

import (
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/blockstore"
	"github.com/blockagg/blockagg/internal/column"
)

// cancelRows is how many rows of a batch pass between looks at the context.
const cancelRows = 16 * column.PassRows

// Aggregator runs one aggregation on its caller's goroutine. It is not safe for concurrent use.
//
// A batch that is refused with [ErrInvalidInput] changes nothing, and a
// [LimitError] leaves the state whole. Any other failure, cancellation
// included, is returned by every call until Reset.
type Aggregator struct {
	reducer *reducer
	binder  binder
	rowsIn  int64
	ended   bool
	err     error
}

// New returns an Aggregator for batches of the given schema. It refuses what it
// cannot do, naming the column.
func New(in *arrow.Schema, cfg Config) (*Aggregator, error) {
	p, err := newPlan(in, cfg)
	if err != nil {
		return nil, err
	}
	a := new(Aggregator)
	if err := a.start(p); err != nil {
		return nil, err
	}
	return a, nil
}

func (a *Aggregator) start(p *plan) error {
	r, err := newReducer(p, blockstore.NewBudget(p.MaxBytes))
	if err != nil {
		return err
	}
	*a = Aggregator{reducer: r, binder: newBinder(r.table)}
	return nil
}

// Schema returns the schema of the output: the keys, then the results or the state.
func (a *Aggregator) Schema() *arrow.Schema { return a.reducer.schema }

// Add takes a batch's rows. It borrows the batch, except that it retains the
// dictionaries of the latest one.
func (a *Aggregator) Add(ctx context.Context, batch arrow.RecordBatch) error {
	defer runtime.KeepAlive(a)
	if err := a.usable(ctx); err != nil {
		return err
	}
	if a.ended {
		return ErrFinished
	}
	n, err := a.binder.Accept(batch)
	if err != nil || n == 0 {
		return err
	}
	if err := a.binder.bind(a.reducer.table, batch, 0, n); err != nil {
		return err
	}
	a.reducer.beginBatch()
	for start, checked := 0, 0; start < n; {
		if start-checked >= cancelRows {
			if checked = start; a.usable(ctx) != nil {
				return a.err
			}
		}
		taken, err := a.reducer.copyOn(a.binder.input, start, n-start)
		if taken == 0 && err == nil {
			taken = min(column.PassRows, n-start)
			err = a.reducer.add(a.binder.input, column.Window{Start: start, N: taken})
		}
		if err != nil {
			return a.stoppedAt(start, err)
		}
		start, a.rowsIn = start+taken, a.rowsIn+int64(taken)
	}
	return nil
}

// stoppedAt handles the error of the window that began at row start.
func (a *Aggregator) stoppedAt(start int, err error) error {
	limit, ok := errors.AsType[*LimitError](err)
	if !ok {
		return a.fail(err)
	}
	a.rowsIn += int64(limit.Taken)
	limit.Taken += start
	return limit
}

// Poll returns output that is ready before the input ends, which the caller owns, or nil.
//
// A Partial step whose table does not reduce its input hands rows on as state
// this way. Call Poll after each Add until it returns nil. A caller that never
// does loses nothing, and memory then follows the number of groups.
func (a *Aggregator) Poll(ctx context.Context) (arrow.RecordBatch, error) {
	defer runtime.KeepAlive(a)
	if err := a.usable(ctx); err != nil {
		return nil, err
	}
	if a.reducer.Step == Partial {
		a.reducer.allowHandingOn()
	}
	batch, err := a.reducer.poll()
	return batch, a.fail(err)
}

// Next ends the input and returns the next output batch, which the caller owns,
// or io.EOF. The memory of the groups that it returns is freed as it goes.
func (a *Aggregator) Next(ctx context.Context) (arrow.RecordBatch, error) {
	defer runtime.KeepAlive(a)
	if err := a.usable(ctx); err != nil {
		return nil, err
	}
	if !a.ended {
		a.ended = true
		a.binder.Release()
		if err := a.reducer.endInput(); err != nil {
			return nil, a.fail(err)
		}
	}
	batch, err := a.reducer.next()
	if batch == nil && err == nil {
		return nil, io.EOF
	}
	return batch, a.fail(err)
}

// Stats describes the work since New or Reset. It also works after Close.
func (a *Aggregator) Stats() Stats {
	r := a.reducer
	return Stats{
		RowsIn: a.rowsIn, Groups: int64(r.keys.Len()), RowsHandedOn: r.handedOn,
		Bytes: r.budget.Used(), PeakBytes: r.budget.Peak(), Tier: r.Tier, KeyMode: r.mode(),
	}
}

// Reset drops all state and any failure, leaving the Aggregator as New made it.
func (a *Aggregator) Reset() error {
	if errors.Is(a.err, ErrClosed) {
		return a.err
	}
	a.release()
	return a.fail(a.start(a.reducer.plan))
}

// Close frees all state. Batches that were returned stay valid. Closing again does nothing.
func (a *Aggregator) Close() error {
	a.release()
	a.err = ErrClosed
	return nil
}

func (a *Aggregator) usable(ctx context.Context) error {
	if a.err != nil {
		return a.err
	}
	return a.fail(ctx.Err())
}

// fail makes a non-nil err last, and frees the state, which can no longer be trusted.
func (a *Aggregator) fail(err error) error {
	if err != nil {
		a.err = err
		a.release()
	}
	return err
}

func (a *Aggregator) release() {
	a.binder.Release()
	a.reducer.close()
}
