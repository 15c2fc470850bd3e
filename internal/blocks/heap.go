package blocks

import (
	"math/bits"
	"slices"
	"sync"
	"unsafe"
)

// Blocks from 1 to 64 KiB pass from one source to the next, since for a small
// aggregation collecting them would cost as much as the grouping.
const leastReusedBits, mostReusedBits = 10, 16

// reusable[i] holds the first bytes of blocks whose capacity is 1<<i, which is what makes unsafe.Slice sound.
var reusable [mostReusedBits + 1]sync.Pool

// heapBlocks lists the blocks that a source has taken for reuse. They are few, as only a pool's first blocks are.
type heapBlocks [][]byte

func newHeapBlock(size int) []byte { return make([]byte, size, roundUp(size, cacheLine)) }

func (h *heapBlocks) get(size int) []byte {
	class := bits.Len(uint(size - 1))
	if class < leastReusedBits || class > mostReusedBits {
		return newHeapBlock(size)
	}
	var block []byte
	if first, ok := reusable[class].Get().(*byte); ok {
		block = unsafe.Slice(first, 1<<class)
		clear(block[:size])
	} else {
		block = make([]byte, 1<<class)
	}
	*h = append(*h, block)
	return block[:size:size]
}

func (h *heapBlocks) put(first *byte) {
	if i := slices.IndexFunc(*h, func(block []byte) bool { return &block[0] == first }); i >= 0 {
		reusable[bits.TrailingZeros(uint(len((*h)[i])))].Put(first)
		*h = slices.Delete(*h, i, i+1)
	}
}

func (h *heapBlocks) putAll() {
	for len(*h) > 0 {
		h.put(&(*h)[0][0])
	}
}
