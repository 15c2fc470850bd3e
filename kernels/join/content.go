package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/kernels"
)

// errFull says that a content that may go to disk has no room for more, and is unchanged.
var errFull = fault.New(kernels.ErrLimit, "its share of the memory limit is full")

// A reserver is called before a window is added to a table.
type reserver func(source *blocks.Source, table pass.Keys, columns []*column.Column, w column.Window) error

func reserveAll(source *blocks.Source, table pass.Keys, columns []*column.Column, w column.Window) error {
	if !source.Hold(table.Need(columns, w, w.N)) {
		return errFull
	}
	return nil
}

func reserveNothing(*blocks.Source, pass.Keys, []*column.Column, column.Window) error { return nil }

// A content is a dimension's rows in memory. Once it is sealed, any number of goroutines may read it.
type content struct {
	*terms
	source  *blocks.Source // of the store
	store   *store         // nil if there are no values
	index   *index
	rows    int
	reserve reserver
}

// newContent takes the fields of an intake. If it may spill, it can still be replayed after any ErrLimit.
func newContent(s settings, t *terms, fields []arrow.Field, maySpill bool) (*content, error) {
	c := &content{terms: t, source: s.newSource(), index: newIndex(s, fields[:len(t.keys)], t, maySpill), reserve: reserveNothing}
	if maySpill {
		c.reserve = reserveAll
	}
	if len(t.values) == 0 {
		return c, nil
	}
	var err error
	if c.store, err = newStore(s, c.source, fields[len(t.keys):], t); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// add is a taker.
func (c *content) add(columns []*column.Column, w column.Window) error {
	defer c.source.Settle()
	keys, values := columns[:len(c.keys)], columns[len(c.keys):]
	if c.holdsRows() && c.rows >= pass.MaxGroups-w.N {
		return fault.New(kernels.ErrLimit, "the limit is %d", pass.MaxGroups)
	}
	if err := c.index.prepare(keys, w, c.reserve); err != nil {
		return err
	}
	if c.store != nil {
		if err := c.store.prepare(values, w, c.reserve); err != nil {
			return err
		}
		if err := c.store.append(w); err != nil {
			return err
		}
	}
	c.rows += w.N
	return c.index.add(keys, w)
}

func (c *content) seal(ctx context.Context) error { return c.index.seal(ctx) }

// fansOut reports whether a fact row can come out more than once.
func (c *content) fansOut() bool { return c.kind.givesColumns() && c.index.chains.haveDuplicates() }

// replay gives take the rows of a content that may spill, and has not been sealed.
func (c *content) replay(ctx context.Context, s settings, take taker) (err error) {
	if c.index.source.Settle(); c.index.keys == nil {
		return nil
	}
	source := s.newSource()
	defer source.Close()
	var f *fetcher
	fields := fieldsAt(c.schema, c.values)
	for i := range fields {
		fields[i].Type = column.OutputType(fields[i].Type)
	}
	if c.store != nil {
		if f, err = c.store.newFetcher(source, count(len(fields))); err != nil {
			return err
		}
	}
	columns := newColumns(slices.Concat(c.index.keys.Fields(), fields), s.routines)
	var numbers []uint32
	for before, all := 0, c.index.keys.Len(); before < all; {
		var out column.Output
		n := min(column.PassRows, all-before)
		if f != nil {
			n = f.seek(column.Sequence(&numbers, before+1, n), outputBytes/2)
		}
		arrays, n := c.index.emit(&out, before, n)
		if f != nil {
			f.seek(numbers[:n], outputBytes/2)
		}
		for i, field := range fields {
			arrays = append(arrays, f.fetch(&out, i, field.Type))
		}
		if err := cmp.Or(ctx.Err(), out.Err()); err != nil {
			return err
		}
		if err := bindAll(columns, arrays, n); err != nil {
			return err
		}
		if err := take(columns, column.Window{N: n}); err != nil {
			return err
		}
		before += n
	}
	return nil
}

func (c *content) close() {
	c.source.Close()
	c.store.close()
	c.index.close()
}

// explainSize adds to an error of a limit that it was the dimension's.
func explainSize(err error, rows int) error {
	if errors.Is(err, kernels.ErrLimit) {
		return fmt.Errorf("the dimension side of the join does not fit, after %d rows: %w", rows, err)
	}
	return err
}
