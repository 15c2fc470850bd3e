package join

import (
	"cmp"
	"context"
	"errors"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/keytable"
	"github.com/blockagg/blockagg/internal/parquet/pool"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/kernels"
)

// An index finds the first row that has a key, and from each row the next. Rows are numbered from 1.
//
// Whether integers are dense shows only at the end, so they wait, a row each, until the seal. So do the keys of a
// table that may go to disk. Others are hashed as they come, as are all where only the distinct keys are wanted.
type index struct {
	settings
	fields    []arrow.Field
	holdsRows bool
	mustWait  bool

	// keys are those that wait, or the hashed ones, with a chain each if it holds rows. It is nil if there are none, or they are dense.
	keys       pass.Keys
	source     *blocks.Source // of those
	areWaiting bool
	integers   *integerRange // nil unless they may be dense
	dense      *dense
	chains     chains

	sizes pass.Sizes
}

func newIndex(s settings, fields []arrow.Field, t *terms, maySpill bool) *index {
	x := &index{settings: s, fields: fields, holdsRows: t.holdsRows(), mustWait: maySpill, source: s.newSource(), chains: newChains(s)}
	if len(fields) == 1 && !t.nullsEqual && column.LayoutOf(fields[0].Type).Kind.IsInteger() {
		x.integers = &integerRange{low: math.MaxInt64, high: math.MinInt64, ascends: true}
	}
	return x
}

func (x *index) newKeys(source *blocks.Source, hasChains bool) (pass.Keys, error) {
	if hasChains {
		return keytable.New(x.newEnv(source), x.fields, cast.SizeOf[chain]())
	}
	return keytable.New(x.newEnv(source), x.fields, 0)
}

// prepare readies a window for add. It changes no row.
func (x *index) prepare(keys []*column.Column, w column.Window, reserve reserver) (err error) {
	if x.integers != nil && !x.integers.widen(keys[0], w) {
		x.integers = nil
	}
	if x.keys == nil {
		waits := x.holdsRows && (x.mustWait || x.integers != nil)
		created, err := x.newKeys(x.source, x.holdsRows && !waits)
		if err != nil {
			return err
		}
		x.keys, x.areWaiting = created, waits
	}
	return reserve(x.source, x.keys, keys, w)
}

func (x *index) add(keys []*column.Column, w column.Window) (err error) {
	defer x.source.Settle() // the table's caches set room aside
	if !x.areWaiting {
		return x.hash(x.keys, keys, w)
	}
	_, err = x.keys.Append(keys, w)
	return err
}

func (x *index) hash(table pass.Keys, keys []*column.Column, w column.Window) error {
	g, err := table.Intern(keys, w)
	if err != nil || !x.holdsRows {
		return err
	}
	return x.chains.extend(g.PerRow().Rows, table.KeyBytes())
}

// emit copies up to n stored keys from the given one, and returns how many.
func (x *index) emit(out *column.Output, first, n int) ([]arrow.ArrayData, int) {
	g := x.keys.Range(first, n)
	x.keys.Measure(&x.sizes, g)
	x.sizes.Cut(g, 0, column.PassBytes(x.budget.Limit()))
	return x.keys.Emit(out, g), len(g.Rows)
}

// eachPass lends visit the stored keys, with the number of those before them.
func (x *index) eachPass(ctx context.Context, visit func(keys []*column.Column, before, n int) error) error {
	keys, out := newColumns(x.keys.Fields(), x.routines), column.Output{Allocator: pool.Allocator}
	for before := 0; before < x.keys.Len(); out.Release() {
		arrays, n := x.emit(&out, before, min(column.PassRows, x.keys.Len()-before))
		if err := cmp.Or(ctx.Err(), out.Err()); err != nil {
			return err
		}
		if err := bindAll(keys, arrays, n); err != nil {
			return err
		}
		if err := visit(keys, before, n); err != nil {
			return err
		}
		before += n
	}
	return nil
}

func newColumns(fields []arrow.Field, routines simd.Routines) []*column.Column {
	columns := make([]*column.Column, len(fields))
	for i, field := range fields {
		columns[i] = column.New(field, routines)
	}
	return columns
}

func bindAll(columns []*column.Column, arrays []arrow.ArrayData, n int) error {
	for i, data := range arrays {
		if err := columns[i].Bind(data, 0, n); err != nil {
			return err
		}
	}
	return nil
}

// seal ends the input. If it fails in a table that may go to disk, the keys are still there.
func (x *index) seal(ctx context.Context) error {
	if x.keys == nil {
		return nil
	}
	if x.integers != nil && (x.areWaiting || !x.holdsRows) && x.integers.isDense(x.keys.Len(), x.budget.Limit()) {
		if err := x.sealWith(func() error { return x.makeDense(ctx) }); !errors.Is(err, kernels.ErrLimit) {
			return err
		}
	}
	if !x.areWaiting {
		return nil
	}
	return x.sealWith(func() error { return x.hashWaiting(ctx) })
}

// sealWith frees what was stored once build has made something better, in the memory of the chains.
func (x *index) sealWith(build func() error) error {
	if err := build(); err != nil {
		x.chains.source.Close()
		x.chains = newChains(x.settings)
		return err
	}
	x.source.Close()
	return nil
}

func (x *index) hashWaiting(ctx context.Context) error {
	defer x.chains.source.Settle()
	hashed, err := x.newKeys(x.chains.source, true)
	if err != nil {
		return err
	}
	err = x.eachPass(ctx, func(keys []*column.Column, before, n int) error {
		if !x.mustWait {
			x.keys.Drain(before)
		}
		return x.hash(hashed, keys, column.Window{N: n})
	})
	if err == nil {
		x.keys = hashed
	}
	return err
}

// distinct counts the keys of a sealed index.
func (x *index) distinct() int {
	switch {
	case x.dense != nil:
		return x.dense.keys
	case x.keys != nil:
		return x.keys.Len()
	}
	return 0
}

func (x *index) close() {
	x.source.Close()
	x.chains.source.Close()
}

// A finder looks keys up in a sealed index, for one goroutine.
type finder struct {
	*index
	view    pass.View // nil unless the keys are hashed
	words   integerReader
	firsts  []uint32
	present []uint32
}

func (x *index) newFinder(source *blocks.Source, keys []arrow.Field) (f *finder, err error) {
	if f = (&finder{index: x}); x.keys != nil {
		f.view, err = x.keys.View(source, keys)
	}
	return f, err
}

// find returns a cursor for each key of a pass, which is its row if no key has two. Where only distinct keys are held, any other number means one.
func (f *finder) find(keys []*column.Column, w column.Window) []uint32 {
	firsts := column.Scratch(&f.firsts, w.N)
	switch {
	case f.dense != nil:
		f.dense.find(firsts, f.words.read(keys[0], w), f.routines)
		for _, row := range f.words.Nulls {
			firsts[row] = 0
		}
	case f.view == nil || f.keys.Len() == 0:
		clear(firsts)
	default:
		f.findHashed(firsts, f.view.Lookup(keys, w))
	}
	return firsts
}

func (f *finder) findHashed(firsts, ids []uint32) {
	present := column.Scratch(&f.present, len(ids))
	for i, id := range ids {
		firsts[i], present[i] = ^uint32(int32(id)>>31), uint32(max(int32(id), 0)) // any row serves for an absent key
	}
	if f.holdsRows {
		offset := f.keys.KeyBytes()
		for i, row := range f.view.Select(present).Rows {
			firsts[i] &= pass.At[chain](row, offset).first
		}
	}
}
