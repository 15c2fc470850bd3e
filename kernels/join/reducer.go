package join

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/blockstore"
	"github.com/blockagg/blockagg/kernels"
)

// reducer is a Partial step that hands its state on whenever it reaches its memory limit.
type reducer struct {
	ctx     context.Context
	partial *kernels.Aggregator
	out     sink
	polls   bool
	full    kernels.Stats // of the latest table that reached the limit, until latest is called
}

func (l *lane) newReducer(in *arrow.Schema, cfg kernels.Config, out sink) (*reducer, error) {
	cfg.Budget, cfg.MaxBytes, cfg.Spill, cfg.BatchRows = (*blockstore.Budget)(l.budget), l.maxBytes, kernels.Spill{}, 0
	partial, err := kernels.New(in, cfg)
	if err != nil {
		return nil, err
	}
	return &reducer{ctx: l.ctx, partial: partial, out: out}, nil
}

func (r *reducer) add(batch arrow.RecordBatch) error {
	for rest := batch; ; {
		err := r.partial.Add(r.ctx, rest)
		taken := batch.NumRows() - rest.NumRows()
		if rest != batch {
			rest.Release()
		}
		limit, ok := errors.AsType[*kernels.LimitError](err)
		if !ok {
			if err == nil && r.polls {
				err = r.send(r.partial.Poll)
			}
			return err
		}
		if r.full = r.partial.Stats(); r.full.RowsIn == 0 {
			return err
		}
		if err := r.drain(); err != nil {
			return err
		}
		if err := r.partial.Reset(); err != nil {
			return err
		}
		rest = batch.NewSlice(taken+int64(limit.Taken), batch.NumRows())
	}
}

// latest describes a table that filled up since the last call, or else the present one.
func (r *reducer) latest() (table kernels.Stats, full bool) {
	if table, r.full = r.full, (kernels.Stats{}); table.RowsIn > 0 {
		return table, true
	}
	return r.partial.Stats(), false
}

func (r *reducer) drain() error { return r.send(r.partial.Next) }

func (r *reducer) send(next func(context.Context) (arrow.RecordBatch, error)) error {
	for {
		state, err := next(r.ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if state == nil {
			return err
		}
		if err := r.out.consume(state); err != nil {
			return err
		}
	}
}
