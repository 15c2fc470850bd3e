package answer

import (
	"bytes"
	"iter"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/blockagg/blockagg/bench/internal/offheap"
)

// index finds a stored record by its key, with linear probing. A Go map would
// put millions of keys on the heap, and take most of the benchmark's time.
type index struct {
	aggs   int
	blocks [][]byte
	slots  []uint64 // 0, or (block number + 1) << 32 | offset in the block
	arena  offheap.Arena

	pending []probe
	touched uint64 // keeps the warming loads from being optimised away
}

// A probe is a record on its way to a slot.
type probe struct {
	offset int
	home   uint64
}

func (x *index) store(block []byte) {
	stored := x.arena.Allocate(len(block))
	copy(stored, block)
	x.blocks = append(x.blocks, stored)
}

// build indexes the stored records. It returns one whose key is repeated, if there is one.
func (x *index) build(records int) (repeated record) {
	x.slots = arrow.GetData[uint64](x.arena.Allocate(arrow.Uint64SizeBytes << bits.Len(uint(2*records))))
	for number, block := range x.blocks {
		for offset, slot := range x.locate(block) {
			if *slot != 0 {
				return block[offset:]
			}
			*slot = uint64(number+1)<<32 | uint64(offset)
		}
	}
	return nil
}

func (x *index) at(slot uint64) record { return x.blocks[slot>>32-1][uint32(slot):] }

// locate yields each record's offset in block, with the slot that holds its key or would.
func (x *index) locate(block []byte) iter.Seq2[int, *uint64] {
	return func(yield func(int, *uint64) bool) {
		mask := uint64(len(x.slots) - 1)
		x.pending = x.pending[:0]
		for offset := 0; offset < len(block); offset += record(block[offset:]).size(x.aggs) {
			x.pending = append(x.pending, probe{offset, xxh3.Hash(record(block[offset:]).key()) & mask})
		}
		x.warm()
		for _, p := range x.pending {
			key, i := record(block[p.offset:]).key(), p.home
			for x.slots[i] != 0 && !bytes.Equal(x.at(x.slots[i]).key(), key) {
				i = (i + 1) & mask
			}
			if !yield(p.offset, &x.slots[i]) {
				return
			}
		}
	}
}

// warm reads ahead in loops short enough for their cache misses to overlap.
func (x *index) warm() {
	for _, p := range x.pending {
		x.touched += x.slots[p.home]
	}
	for _, p := range x.pending {
		if slot := x.slots[p.home]; slot != 0 {
			x.touched += uint64(x.at(slot).mark())
		}
	}
}
