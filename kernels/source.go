package kernels

import (
	"context"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/fault"
)

// source is the input of Aggregate, with a look ahead.
type source struct {
	in    array.RecordReader
	ahead []arrow.RecordBatch
	ended bool
	err   error // why it ended, if not normally
}

// next returns a batch, which the caller must release, or nil at the end.
func (s *source) next() (arrow.RecordBatch, error) {
	if len(s.ahead) == 0 {
		batch := s.read()
		return batch, s.err
	}
	batch := s.ahead[0]
	s.ahead[0], s.ahead = nil, s.ahead[1:]
	return batch, nil
}

// endsWithin reads ahead until it knows whether the input has at most about so many rows.
func (s *source) endsWithin(rows int64) bool {
	for rows >= 0 {
		batch := s.read()
		if batch == nil {
			return true
		}
		s.ahead = append(s.ahead, batch)
		rows -= max(batch.NumRows(), 64) // a batch costs as much as some rows, and empty ones must not pile up
	}
	return false
}

func (s *source) read() (batch arrow.RecordBatch) {
	if s.ended {
		return nil
	}
	defer func() {
		if recovered := recover(); recovered != nil {
			s.err = fault.FromPanic("reading the input", recovered)
		}
		s.ended = batch == nil
	}()
	if !s.in.Next() {
		// Some of arrow-go's readers report their ordinary end as an error.
		if err := s.in.Err(); err != io.EOF { //nolint:errorlint // Only the bare value means the end.
			s.err = err
		}
		return nil
	}
	if batch = s.in.RecordBatch(); batch == nil {
		s.err = fault.New(ErrInvalidInput, "the input gave a nil batch")
		return nil
	}
	batch.Retain()
	return batch
}

func (s *source) release() {
	for _, batch := range s.ahead {
		batch.Release()
	}
	s.ahead = nil
}

// feed shares a source among workers.
type feed struct {
	mu     sync.Mutex
	source *source
	batch  arrow.RecordBatch // retained while some of its rows are left
	taken  int
	whole  bool
}

// take returns a batch and a range of its rows, or nil at the end.
// The caller must release it.
func (f *feed) take(ctx context.Context) (batch arrow.RecordBatch, start, n int, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, 0, 0, err
	}
	if f.batch == nil {
		if f.batch, err = f.source.next(); f.batch == nil {
			return nil, 0, 0, err
		}
		f.taken = 0
	}
	batch, start = f.batch, f.taken
	if n = int(batch.NumRows()) - start; !f.whole {
		n = min(n, morselRows)
	}
	if f.taken += n; f.taken < int(batch.NumRows()) {
		batch.Retain()
	} else {
		f.batch = nil
	}
	return batch, start, n, nil
}

func (f *feed) release() {
	if f.batch != nil {
		f.batch.Release()
		f.batch = nil
	}
}
