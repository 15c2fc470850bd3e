package sieve

import (
	"math/bits"
	"slices"

	"github.com/blockagg/blockagg/internal/simd"
)

const (
	blockWords = simd.BloomBlockWords
	blockBytes = 4 * blockWords
	// goodFill is the share of bits that 12 bits a key set, and lets about 1 absent key in 200 pass.
	goodFill = 0.49
	// uselessFill lets about a third pass.
	uselessFill = 0.87
)

// bloom is a power of two of blocks. The low half of a hash chooses a block, by masking, and
// the high half one bit in each of its words. So halving it is an OR, and doubling it a copy.
type bloom []uint32

// newBloom has room for so many keys within a size in bytes.
func newBloom(keys, maxBytes int) bloom {
	const keysPerBlock = 8 * blockBytes / 12
	blocks := 1 << bits.Len(uint(max(keys-1, 0)/keysPerBlock))
	return make(bloom, blockWords*min(blocks, 1<<(bits.Len(uint(max(maxBytes/blockBytes, 1)))-1)))
}

func fullBloom() bloom { return slices.Repeat(bloom{^uint32(0)}, blockWords) }

func (b bloom) mask() uint32 { return uint32(len(b)/blockWords - 1) }

func (b bloom) add(hashes ...uint64) {
	const shift = simd.BloomShift
	mask, salts := b.mask(), simd.BloomSalts
	for _, hash := range hashes {
		block, high := (*[blockWords]uint32)(b[int(uint32(hash)&mask)*blockWords:]), uint32(hash>>32)
		// Unrolled, so that the cache misses of several keys overlap.
		for i := 0; i < blockWords; i += 4 {
			block[i] |= 1 << (high * salts[i] >> shift)
			block[i+1] |= 1 << (high * salts[i+1] >> shift)
			block[i+2] |= 1 << (high * salts[i+2] >> shift)
			block[i+3] |= 1 << (high * salts[i+3] >> shift)
		}
	}
}

func (b bloom) fill() float64 {
	set := 0
	for _, word := range b {
		set += bits.OnesCount32(word)
	}
	return float64(set) / float64(32*len(b))
}

func (b bloom) halved() bloom {
	half := slices.Clone(b[:len(b)/2])
	half.or(b[len(b)/2:])
	return half
}

// or adds the keys of a filter of the same size.
func (b bloom) or(other bloom) {
	for i, word := range other {
		b[i] |= word
	}
}

// orAll returns a new filter with the keys of all. It takes the small ones first, so that each is read once.
func orAll(blooms []bloom) bloom {
	slices.SortFunc(blooms, func(a, b bloom) int { return len(a) - len(b) })
	all := make(bloom, blockWords)
	for _, b := range blooms {
		if len(all) < len(b) {
			all = slices.Repeat(all, len(b)/len(all))
		}
		all.or(b)
	}
	return all
}

// shrunk halves b for as long as at most the given share of its bits is set.
func (b bloom) shrunk(fill float64) bloom {
	for len(b) > blockWords {
		half := b.halved()
		if half.fill() > fill {
			break
		}
		b = half
	}
	return b
}
