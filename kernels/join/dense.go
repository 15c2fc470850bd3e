package join

import (
	"cmp"
	"context"
	"math/bits"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

// mostSpan keeps a dense index under 512 MiB.
const mostSpan = 1 << 31

// An integerReader presents integers of any width as words.
type integerReader struct {
	column.Reader
	widened []uint64
}

func (r *integerReader) read(c *column.Column, w column.Window) []uint64 {
	if r.Seek(c, w); c.Width == 8 {
		return cast.Slice[uint64](r.Values())
	}
	words := column.Scratch(&r.widened, w.N)
	column.WidenIntegers(words, r.Values(), c.Kind)
	return words
}

// An integerRange follows the keys of a table.
type integerRange struct {
	low, high int64
	ascends   bool // each was above all before it
	reader    integerReader
}

// widen takes in a window that has no null, and reports whether the keys could still be dense.
func (r *integerRange) widen(c *column.Column, w column.Window) bool {
	low, high, rises := r.low, r.high, 0
	for _, word := range r.reader.read(c, w) {
		if int64(word) > high {
			rises++
		}
		low, high = min(low, int64(word)), max(high, int64(word))
	}
	r.low, r.high, r.ascends = low, high, r.ascends && rises == w.N
	return r.span() < mostSpan
}

func (r *integerRange) span() uint64 { return uint64(r.high - r.low) }

// isDense reports whether a dense index would be small, or about the size of a hash table of so many keys.
func (r *integerRange) isDense(keys int, limit int64) bool {
	const small, bytesPerKey = 1 << 20, 48
	return int64(r.span()/4) <= max(bytesPerKey*int64(keys), min(cmp.Or(limit/64, small), small))
}

// dense finds integers with no hashing. It has a bit for each in their range, so it stays in cache even where a condition has left few of them.
type dense struct {
	low, size uint64
	keys      int
	// cells have the bits of 32 integers, and above those, how many keys come before. The bit at size is clear.
	cells []uint64
	// firsts has the first row, or the cursor of the rows, of each key by its rank, from 1. It is nil if that is the rank, or no row is held.
	firsts []uint32
}

func (x *index) makeDense(ctx context.Context) error {
	d, pool := &dense{low: uint64(x.integers.low), size: x.integers.span() + 1}, x.chains.source.NewPool()
	block, err := pool.Get(8 * int(d.size/32+1))
	if err != nil {
		return err
	}
	d.cells = cast.Slice[uint64](block)
	err = x.eachPass(ctx, func(keys []*column.Column, _, n int) error {
		d.mark(x.integers.reader.read(keys[0], column.Window{N: n}))
		return nil
	})
	switch d.keys = d.rank(); {
	case err != nil || !x.holdsRows || x.integers.ascends:
	case d.keys == x.keys.Len():
		err = x.numberByRank(ctx, d)
	default:
		err = x.listByRank(ctx, d)
	}
	if err == nil {
		x.dense, x.keys = d, nil
	}
	return err
}

func (d *dense) mark(keys []uint64) {
	cells, low := d.cells, d.low
	for _, key := range keys {
		cells[(key-low)/32] |= 1 << ((key - low) % 32)
	}
}

// rank fills in the cells' counts, and returns the number of keys.
func (d *dense) rank() (keys int) {
	for i, cell := range d.cells {
		d.cells[i] = cell | uint64(keys)<<32
		keys += bits.OnesCount64(cell)
	}
	return keys
}

// numberByRank serves keys that are all different.
func (x *index) numberByRank(ctx context.Context, d *dense) error {
	block, err := x.chains.source.NewPool().Get(4 * (d.keys + 1))
	if err != nil {
		return err
	}
	firsts, ranks := cast.Slice[uint32](block), make([]uint32, column.PassRows)
	err = x.eachPass(ctx, func(keys []*column.Column, before, n int) error {
		d.find(ranks[:n], x.integers.reader.read(keys[0], column.Window{N: n}), x.routines)
		for i, rank := range ranks[:n] {
			firsts[rank] = uint32(before + i + 1)
		}
		return nil
	})
	d.firsts = firsts
	return err
}

// listByRank is a counting sort of the rows.
func (x *index) listByRank(ctx context.Context, d *dense) error {
	pool := x.chains.source.NewPool()
	places, err := pool.Get(4 * (d.keys + 2))
	if err != nil {
		return err
	}
	block, err := pool.Get(4 * (x.keys.Len() + 1))
	if err != nil {
		return err
	}
	// Each key has the entry after its own, which moves from the start of its rows to that of the next key's.
	firsts, listed, ranks := cast.Slice[uint32](places), cast.Slice[uint32](block), make([]uint32, column.PassRows)
	next := firsts[1:]
	err = x.eachPass(ctx, func(keys []*column.Column, _, n int) error {
		d.find(ranks[:n], x.integers.reader.read(keys[0], column.Window{N: n}), x.routines)
		for _, rank := range ranks[:n] {
			next[rank]++
		}
		return nil
	})
	if err != nil {
		return err
	}
	for rank, start := 0, uint32(1); rank < len(next); rank++ {
		next[rank], start = start, start+next[rank]
	}
	err = x.eachPass(ctx, func(keys []*column.Column, before, n int) error {
		d.find(ranks[:n], x.integers.reader.read(keys[0], column.Window{N: n}), x.routines)
		for i, rank := range ranks[:n] {
			listed[next[rank]] = uint32(before + i + 1)
			next[rank]++
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, end := range next[1:] {
		listed[end-1] |= lastListed
	}
	d.firsts, x.chains.listed = firsts, listed
	return nil
}

// find sets firsts to the first row of each key, or 0.
func (d *dense) find(firsts []uint32, keys []uint64, routines simd.Routines) {
	if uint64(d.keys) == d.size {
		d.rankWithoutGaps(firsts, keys)
	} else {
		d.rankByCells(firsts, keys)
	}
	if d.firsts != nil {
		routines.Gather32(firsts, d.firsts, firsts)
	}
}

func (d *dense) rankWithoutGaps(ranks []uint32, keys []uint64) {
	low, size := d.low, d.size
	for i, key := range keys[:len(ranks)] {
		_, isInside := bits.Sub64(key-low, size, 0)
		ranks[i] = uint32(key-low+1) & -uint32(isInside)
	}
}

func (d *dense) rankByCells(ranks []uint32, keys []uint64) {
	cells, low, size := d.cells, d.low, d.size
	for i, key := range keys[:len(ranks)] {
		at := min(key-low, size)
		cell := cells[at/32]
		upTo := uint32(cell) << (31 - at%32)
		ranks[i] = (uint32(cell>>32) + uint32(bits.OnesCount32(upTo))) & uint32(int32(upTo)>>31)
	}
}
