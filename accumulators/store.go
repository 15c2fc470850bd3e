package accumulators

import (
	"math/bits"
	"unsafe"

	"github.com/blockagg/blockagg/internal/blocks"
)

// store holds a set's variable-size state. Groups grow in any order but leave in the order
// of their ids, so each stripe of ids has an arena of its own, which empties when output has passed it.
type store struct {
	source *blocks.Source
	arenas []*blocks.Arena
}

// piece is a run of bytes in a store. It carries its address so that reading it costs no lookup.
//
// The collector does not see the address. That is sound because the arena keeps the
// block alive and in place until the piece is freed, and nothing reads it afterwards.
type piece struct {
	ref   blocks.Ref
	start address
}

// address takes 8 bytes on every platform, which keeps slots aligned.
type address uint64

func (a address) pointer() unsafe.Pointer {
	word := uintptr(a)
	return *(*unsafe.Pointer)(unsafe.Pointer(&word))
}

// valuesAt views n values from a.
func valuesAt[T any](a address, n int) []T { return unsafe.Slice((*T)(a.pointer()), n) }

// stripeOf puts the first 1,024 ids in one stripe, and then has two for each doubling:
// few enough that their unfilled blocks do not matter, and none with over a third of many groups.
func stripeOf(id uint32) int {
	const firstBits = 10
	size := bits.Len32(id)
	if size <= firstBits {
		return 0
	}
	return 2*(size-firstBits) - 1 + int(id>>(size-2)&1)
}

func (s *store) arenaOf(id uint32) *blocks.Arena {
	stripe := stripeOf(id)
	for len(s.arenas) <= stripe {
		s.arenas = append(s.arenas, s.source.NewArena())
	}
	return s.arenas[stripe]
}

// alloc gives a group size bytes, which must be a multiple of 8.
func (s *store) alloc(id uint32, size int) (piece, error) {
	ref, data, err := s.arenaOf(id).Alloc(size)
	return piece{ref, address(uintptr(unsafe.Pointer(unsafe.SliceData(data))))}, err
}

// need bounds what it takes to allocate so many bytes for the groups of a window's rows.
func (s *store) need(bytes int64, rows, groups int) int64 {
	if bytes == 0 || groups == 0 {
		return 0
	}
	s.arenaOf(uint32(groups - 1))
	// An arena takes a quarter more than it gives, and beyond that a reserve that only grows with the demand.
	shared, reserves, largest := bytes+bytes/4, int64(0), int64(0)
	for _, arena := range s.arenas {
		reserve := max(arena.Need(bytes)-shared, 0)
		reserves, largest = reserves+reserve, max(largest, reserve)
	}
	return shared + min(reserves, int64(rows)*largest)
}
