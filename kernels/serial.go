package kernels

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/feed"
)

// serial runs on the goroutine that reads the output.
type serial struct {
	*Aggregator
	ctx    context.Context
	source *feed.Source
	// rest is a sorted batch that met the memory limit, of which taken rows have been added.
	rest  arrow.RecordBatch
	taken int64
}

func (s *serial) next() (arrow.RecordBatch, error) {
	for !s.ended {
		if ready, err := s.Poll(s.ctx); ready != nil || err != nil {
			return ready, err
		}
		if s.rest != nil {
			if err := s.resume(); err != nil {
				return nil, err
			}
			continue
		}
		batch, err := s.source.Next()
		if err != nil {
			return nil, err
		}
		if batch == nil {
			break
		}
		err = s.Add(s.ctx, batch)
		if taken, ok := s.canResume(err); ok {
			s.rest, s.taken = batch, taken
			continue
		}
		batch.Release()
		if err != nil {
			return nil, withoutTaken(err)
		}
	}
	return s.Next(s.ctx)
}

// canResume reports whether err is a limit that the output of finished groups may lift, and the rows taken before it.
func (s *serial) canResume(err error) (taken int64, ok bool) {
	limit, ok := errors.AsType[*LimitError](err)
	if !ok || s.sorter == nil || len(s.sorter.finished) == 0 {
		return 0, false
	}
	return int64(limit.Taken), true
}

// resume adds more of s.rest: a morsel, since Add checks all that it is given.
func (s *serial) resume() error {
	part := s.rest.NewSlice(s.taken, min(s.taken+morselRows, s.rest.NumRows()))
	defer part.Release()
	err := s.Add(s.ctx, part)
	if taken, ok := s.canResume(err); ok {
		s.taken += taken
		return nil
	}
	if s.taken += part.NumRows(); s.taken == s.rest.NumRows() {
		s.dropRest()
	}
	return withoutTaken(err)
}

func (s *serial) dropRest() {
	if s.rest != nil {
		s.rest.Release()
		s.rest = nil
	}
}

func (s *serial) Close() error {
	s.dropRest()
	return s.Aggregator.Close()
}

// withoutTaken drops a count that means nothing to a caller who did not see the batch.
func withoutTaken(err error) error {
	if limit, ok := errors.AsType[*LimitError](err); ok {
		return &LimitError{reason: limit.reason}
	}
	return err
}
