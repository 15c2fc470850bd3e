package blocks

import "math/bits"

// firstRows is the size at which the first block starts. It grows fourfold until it is full.
const firstRows = 32

// Rows is a list of fixed-width rows that start as zero bytes. A row's number
// never changes. Its address changes only while the first block is still growing.
type Rows struct {
	pool         *Pool
	blocks       [][]byte
	width, shift int
	length       int
	capacity     int
	freed        int // leading blocks that are gone
}

// NewRows returns an empty list whose rows have width bytes, rounded up to a multiple of 8.
func (s *Source) NewRows(width int) *Rows {
	width = roundUp(max(width, 1), 8)
	return &Rows{pool: s.NewPool(), width: width, shift: bits.Len(uint(max(s.BlockBytes()/width, 1))) - 1}
}

// Len returns the number of rows, freed ones included.
func (r *Rows) Len() int { return r.length }

// Row returns row i, which must exist and not be freed.
func (r *Rows) Row(i int) []byte {
	return r.blocks[i>>r.shift][i&(1<<r.shift-1)*r.width:][:r.width:r.width]
}

// Has reports whether row i exists and is not freed.
func (r *Rows) Has(i int) bool { return i >= r.freed<<r.shift && i < r.length }

// Blocks returns what a batch routine needs to find rows: row i is the width
// bytes at i%(1<<shift)*width in blocks[i>>shift]. It is valid until the next change to r.
func (r *Rows) Blocks() (blocks [][]byte, shift, width int) { return r.blocks, r.shift, r.width }

// firstCapacity is the size of a first block that is to hold n rows.
func (r *Rows) firstCapacity(n int) int {
	return min(1<<(bits.Len(uint(max(n, firstRows)-1))|1), 1<<r.shift)
}

// Need returns the most bytes that Grow(n) would allocate.
func (r *Rows) Need(n int) int64 {
	want, have, rows := r.length+n, r.capacity, 0
	if want > have && have < 1<<r.shift {
		have = r.firstCapacity(want)
		rows = have
	}
	if want > have {
		rows += roundUp(want-have, 1<<r.shift)
	}
	return int64(rows) * int64(r.width)
}

// Grow appends n rows. After an error there are as many rows as before.
func (r *Rows) Grow(n int) error {
	want := r.length + max(n, 0)
	if want > r.capacity && r.capacity < 1<<r.shift {
		capacity := r.firstCapacity(want)
		block, err := r.pool.Get(capacity * r.width)
		if err != nil {
			return err
		}
		if r.capacity > 0 {
			copy(block, r.blocks[0])
			r.pool.Put(r.blocks[0])
		}
		r.blocks, r.capacity = append(r.blocks[:0], block), capacity
	}
	for want > r.capacity {
		block, err := r.pool.Get(r.width << r.shift)
		if err != nil {
			return err
		}
		r.blocks, r.capacity = append(r.blocks, block), r.capacity+1<<r.shift
	}
	r.length = want
	return nil
}

// FreeBefore frees each block that holds only rows before row i.
func (r *Rows) FreeBefore(i int) {
	for ; r.freed < min(i, r.length)>>r.shift; r.freed++ {
		r.pool.Put(r.blocks[r.freed])
		r.blocks[r.freed] = nil
	}
}

// Clear removes all rows, and keeps the blocks that are left for new ones.
func (r *Rows) Clear() {
	gone := r.freed << r.shift
	r.blocks, r.capacity, r.freed = r.blocks[r.freed:], r.capacity-gone, 0
	dirty := int64(r.length-gone) * int64(r.width)
	for _, block := range r.blocks {
		n := min(dirty, int64(len(block)))
		clear(block[:n])
		dirty -= n
	}
	r.length = 0
}
