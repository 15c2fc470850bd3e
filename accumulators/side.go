package accumulators

import (
	"math"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
)

// sideShift gives a side's blocks 1,024 entries: small, as a tiny aggregation pays for a whole one.
const (
	sideShift   = 10
	sideEntries = 1 << sideShift
)

// sideBlocks is what a set does with all its sides.
type sideBlocks interface {
	// need bounds the bytes that writing so many entries allocates, among so many groups.
	need(entries, groups int) int64
	freeBefore(id int)
	clear()
}

// side holds a T for each group. A block exists only once one of its entries has been written.
type side[T any] struct {
	pool    *blocks.Pool
	blocks  []*[sideEntries]T
	present int
	freed   int
}

func newSide[T any](s *set) *side[T] {
	created := &side[T]{pool: s.sidePool}
	s.sides = append(s.sides, created)
	return created
}

// unused reports whether every entry is zero.
func (s *side[T]) unused() bool { return s.present == 0 }

// find returns id's entry, or nil if it is zero and has no block.
func (s *side[T]) find(id uint32) *T {
	if block := int(id >> sideShift); block < len(s.blocks) && s.blocks[block] != nil {
		return &s.blocks[block][id%sideEntries]
	}
	return nil
}

// create returns id's entry after find has not.
func (s *side[T]) create(id uint32) (*T, error) {
	data, err := s.pool.Get(sideEntries * cast.SizeOf[T]())
	if err != nil {
		return nil, err
	}
	block := int(id >> sideShift)
	if block >= len(s.blocks) {
		s.blocks = append(s.blocks, make([]*[sideEntries]T, block+1-len(s.blocks))...)
	}
	s.blocks[block] = (*[sideEntries]T)(cast.Slice[T](data))
	s.present++
	return s.find(id), nil
}

func (s *side[T]) need(entries, groups int) int64 {
	missing := (groups-1)>>sideShift + 1 - s.present
	return int64(max(min(entries, missing), 0)) * int64(sideEntries*cast.SizeOf[T]())
}

func (s *side[T]) freeBefore(id int) {
	for ; s.freed < min(id>>sideShift, len(s.blocks)); s.freed++ {
		if block := s.blocks[s.freed]; block != nil {
			s.pool.Put(cast.Bytes(block[:]))
			s.blocks[s.freed] = nil
			s.present--
		}
	}
}

func (s *side[T]) clear() {
	s.freeBefore(math.MaxInt)
	s.blocks, s.freed = s.blocks[:0], 0
}
