package accumulators

import (
	"math"
	"math/bits"
	"slices"

	"github.com/blockagg/blockagg/internal/cast"
)

const (
	// mostCandidates bounds the copy that selection works on, so a huge group needs no memory beyond its chain.
	mostCandidates = 1 << 15
	// digitBits makes a histogram that fits in the nearest cache.
	digitBits = 11
)

// selector finds values by their position in a chain of ranks, and leaves the chain as it is.
type selector struct {
	candidates []uint64
	holds      *chain // the one of which they are all the ranks, or nil
	room       int64  // the bytes charged for candidates, which exist only once output needs them
}

// growth is the further room that a chain of so many bytes needs.
func (s *selector) growth(bytes int64) int64 { return max(min(bytes, 8*mostCandidates)-s.room, 0) }

// neighbours returns the ranks at positions k and k+1 of the sorted chain. The second is anything if there is none.
func (s *selector) neighbours(c *chains, ch *chain, id uint32, k int64) (low, high uint64) {
	if int64(cap(s.candidates)) < s.room/8 {
		s.candidates = make([]uint64, s.room/8)
	}
	n := ch.size() / 8
	if n <= mostCandidates {
		if s.holds != ch {
			s.candidates, s.holds = s.candidates[:n], ch
			c.read(cast.Bytes(s.candidates), ch, id)
		}
		return selectPair(s.candidates, int(k), math.MaxUint64)
	}
	// The candidates are the n ranks from least to least+span. Each histogram fixes one more digit of them.
	least, greatest := uint64(math.MaxUint64), uint64(0)
	for chunk := range c.backwards(ch, id) {
		c.touched = touch(chunk)
		for _, rank := range cast.Slice[uint64](chunk) {
			least, greatest = min(least, rank), max(greatest, rank)
		}
	}
	span := greatest - least
	s.holds = nil
	for n > mostCandidates && span > 0 {
		var counts [1 << digitBits]int64
		shift := max(bits.Len64(span)-digitBits, 0)
		for chunk := range c.backwards(ch, id) {
			for _, rank := range cast.Slice[uint64](chunk) {
				if offset := rank - least; offset <= span {
					counts[offset>>shift%(1<<digitBits)]++
				}
			}
		}
		digit := 0
		for ; k >= counts[digit]; digit++ {
			k -= counts[digit]
		}
		n, least = counts[digit], least+uint64(digit)<<shift
		span = min(1<<shift-1, greatest-least)
	}
	if span == 0 && k+1 < n {
		return least, least
	}
	beyond := s.collect(c, ch, id, least, span)
	if span == 0 {
		return least, beyond
	}
	return selectPair(s.candidates, int(k), beyond)
}

// collect copies the ranks from least to least+span, unless they are all equal, and returns the least one above them.
func (s *selector) collect(c *chains, ch *chain, id uint32, least, span uint64) uint64 {
	// Distances wrap, which puts the ranks below the range after those above it.
	candidates, past, nearest := s.candidates[:0], least+span+1, uint64(math.MaxUint64)
	for chunk := range c.backwards(ch, id) {
		for _, rank := range cast.Slice[uint64](chunk) {
			if nearest = min(nearest, rank-past); rank-least <= span && span > 0 {
				candidates = append(candidates, rank)
			}
		}
	}
	s.candidates = candidates
	return past + nearest
}

// selectPair returns what would be at k and k+1 if ranks were sorted and followed by beyond. It reorders ranks.
func selectPair(ranks []uint64, k int, beyond uint64) (low, high uint64) {
	const fewRanks = 8
	// Sorting takes over after too many poor pivots, so no input takes quadratic time.
	for tries := 2 * bits.Len(uint(len(ranks))); len(ranks) > fewRanks && tries > 0; tries-- {
		a, b, c := ranks[len(ranks)/4], ranks[len(ranks)/2], ranks[len(ranks)/4*3]
		pivot := max(min(a, b), min(max(a, b), c))
		below := partitionBelow(ranks, pivot)
		if k < below {
			ranks, beyond = ranks[:below], pivot
			continue
		}
		if below == 0 { // the pivot is the least, and may be most of what is left
			if below = partitionBelow(ranks, pivot+1); k+1 < below {
				return pivot, pivot
			} else if k < below {
				return pivot, leastOf(ranks[below:], beyond)
			}
		}
		ranks, k = ranks[below:], k-below
	}
	slices.Sort(ranks)
	return ranks[k], leastOf(ranks[k+1:], beyond)
}

// partitionBelow moves the ranks below pivot to the front and counts them. It has no branch to mispredict.
func partitionBelow(ranks []uint64, pivot uint64) int {
	below := 0
	for i, rank := range ranks {
		ranks[i], ranks[below] = ranks[below], rank
		_, isBelow := bits.Sub64(rank, pivot, 0)
		below += int(isBelow)
	}
	return below
}

func leastOf(ranks []uint64, least uint64) uint64 {
	for _, rank := range ranks {
		least = min(least, rank)
	}
	return least
}
