package join

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/kernels"
)

// sink borrows a batch.
type sink func(arrow.RecordBatch) error

// consume lends to s a batch that it then releases.
func (s sink) consume(batch arrow.RecordBatch) error {
	defer batch.Release()
	return s(batch)
}

// lane is one thread's way from fact rows to the input of the last aggregation:
//
//	plain:            rows ─> join ─────────────> joined rows
//	pushed:           rows ─> before ─> join ───> joined state
//	once that stops:  rows ─> join ─> after ────> the same state
type lane struct {
	*run
	ctx      context.Context
	threads  int
	maxBytes int64 // of before or after
	out      sink

	prober        *Prober
	before, after *reducer
}

func (l *lane) start() (err error) {
	if l.pushed == nil {
		l.prober, err = l.table.newProber(l.rows)
		return err
	}
	if l.prober, err = l.table.newProber(l.pushed.state); err != nil {
		return err
	}
	l.before, err = l.newReducer(l.fact, l.pushed.Partial, func(state arrow.RecordBatch) error { return l.join(state, l.out) })
	return l.stopIfNoRoom(err)
}

// stopIfNoRoom lets auto go on without a table that the memory limit cannot start.
func (l *lane) stopIfNoRoom(err error) error {
	if l.Preagg == PreaggAuto && l.before == nil && errors.Is(err, kernels.ErrLimit) {
		return l.stopGrouping()
	}
	return err
}

func (l *lane) add(rows arrow.RecordBatch) error {
	l.rowsIn.Add(rows.NumRows())
	switch {
	case l.before != nil:
		return l.group(rows)
	case l.after != nil:
		return l.join(rows, l.after.add)
	}
	return l.join(rows, l.out)
}

func (l *lane) group(rows arrow.RecordBatch) error {
	l.rowsGrouped.Add(rows.NumRows())
	if err := l.before.add(rows); err != nil {
		return err
	}
	if table, full := l.before.latest(); l.pays(table, full) {
		return nil
	}
	if err := l.before.drain(); err != nil {
		return err
	}
	return l.stopGrouping()
}

func (l *lane) stopGrouping() (err error) {
	l.stopped.Store(true)
	l.close()
	if l.prober, err = l.table.newProber(l.rows); err != nil {
		return err
	}
	if l.after, err = l.newReducer(l.rows.schema, l.pushed.afterJoin, l.out); err == nil {
		l.after.polls = true
	}
	return err
}

func (l *lane) join(batch arrow.RecordBatch, to sink) error {
	l.joinRowsIn.Add(batch.NumRows())
	return l.prober.join(l.ctx, batch, func(joined arrow.RecordBatch) error {
		l.joinRowsOut.Add(joined.NumRows())
		if err := to.consume(joined); err != nil {
			return err
		}
		return l.ctx.Err()
	})
}

func (l *lane) finish() error {
	switch {
	case l.before != nil:
		return l.before.drain()
	case l.after != nil:
		return l.after.drain()
	}
	return nil
}

func (l *lane) close() {
	if l.prober != nil {
		_ = l.prober.Close()
	}
	for _, r := range []*reducer{l.before, l.after} {
		if r != nil {
			_ = r.partial.Close()
		}
	}
	l.prober, l.before, l.after = nil, nil, nil
}
