package accumulators

import "github.com/blockagg/blockagg/internal/blocks"

// poolAllocator lets one Source draw on another, and so on its budget and on what it has set aside.
type poolAllocator struct{ pool *blocks.Pool }

// Allocate reports failure by panicking, as Arrow's allocators do. The Source that called turns that into an error.
func (a poolAllocator) Allocate(size int) []byte {
	block, err := a.pool.Get(size)
	if err != nil {
		panic(err)
	}
	return block
}

func (a poolAllocator) Reallocate(size int, old []byte) []byte {
	block := a.Allocate(size)
	copy(block, old)
	a.Free(old)
	return block
}

// AllocatesZeros spares the Source that calls from clearing each block again.
func (poolAllocator) AllocatesZeros() {}

func (a poolAllocator) Free(block []byte) { a.pool.Put(block) }
