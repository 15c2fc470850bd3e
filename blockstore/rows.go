package blockstore

import (
	"math"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/fault"
)

const maxRowBytes = 1 << 24

// Rows is a list of up to 2^31-1 fixed-width rows that start as zero bytes. A row's number never changes.
type Rows struct {
	source *blocks.Source
	rows   *blocks.Rows // nil once closed
	width  int
}

// NewRows returns an empty list whose rows have width bytes, from 1 to 16 MiB, and are aligned to 8.
func NewRows(width int, cfg Config) (*Rows, error) {
	if width < 1 || width > maxRowBytes {
		return nil, fault.New(ErrConfig, "a row has %d bytes, and must have from 1 to %d", width, maxRowBytes)
	}
	source := cfg.newSource()
	return &Rows{source, source.NewRows(width), width}, nil
}

// Len returns the number of rows, freed ones included, or 0 after Close.
func (r *Rows) Len() int {
	if r.rows == nil {
		return 0
	}
	return r.rows.Len()
}

// Grow appends n rows. After an error there are as many rows as before.
func (r *Rows) Grow(n int) error {
	switch {
	case r.rows == nil:
		return ErrClosed
	case n < 0:
		return fault.New(ErrConfig, "a list cannot grow by %d rows", n)
	case n > math.MaxInt32-r.Len():
		return fault.New(ErrLimit, "a list holds at most %d rows", math.MaxInt32)
	}
	return r.rows.Grow(n)
}

// Row returns row i, which is valid until the next Grow, or nil if there is none or it has been freed.
func (r *Rows) Row(i int) []byte {
	if r.rows == nil || !r.rows.Has(i) {
		return nil
	}
	return r.rows.Row(i)[:r.width:r.width]
}

// FreeBefore frees each block that holds only rows before row i, so that memory falls as a list is drained.
func (r *Rows) FreeBefore(i int) {
	if r.rows != nil {
		r.rows.FreeBefore(i)
	}
}

// Close frees all rows. Closing again does nothing.
func (r *Rows) Close() error {
	r.source.Close()
	r.rows = nil
	return nil
}
