package accumulators

import (
	"encoding/binary"
	"math/bits"

	"github.com/blockagg/blockagg/internal/pass"
)

// sum96 is twice an exact sum of integers of up to 32 bits, plus one. It is a signed word, and an
// int32 that counts units of 2^61, which 2^59 rows cannot overflow. A row touches only the word.
type sum96 [12]byte

const (
	unitBits = 61
	unitMask = 1<<unitBits - 1
	// safeGrowth can be added to a word that is within 2^62 of zero, with room left for a pass.
	safeGrowth = 3 << 60
)

func (s *sum96) low() int64  { return int64(binary.LittleEndian.Uint64(s[:])) }
func (s *sum96) high() int32 { return int32(binary.LittleEndian.Uint32(s[8:])) }

func (s *sum96) set(low int64, high int32) {
	binary.LittleEndian.PutUint64(s[:], uint64(low))
	binary.LittleEndian.PutUint32(s[8:], uint32(high))
}

// add relies on [fold.keepRoom].
func (s *sum96) add(v int64) { binary.LittleEndian.PutUint64(s[:], uint64((s.low()|1)+2*v)) }

// absorb leaves the word below 2^62.
func (s *sum96) absorb(t *sum96) {
	a, b := s.low(), t.low()
	s.set(a&unitMask+b&unitMask-a&b&1, s.high()+t.high()+int32(a>>unitBits+b>>unitBits))
}

func (s *sum96) value() int128 {
	low, high := s.low()>>1, int64(s.high())
	lo, carry := bits.Add64(uint64(high<<(unitBits-1)), uint64(low), 0)
	return int128{lo, high>>(65-unitBits) + low>>63 + int64(carry)}
}

func (f *fold) isSum96() bool { return f.size == len(sum96{}) }

// keepRoom follows a pass of n values. A test in the loop that adds them slows whole queries by about a tenth, so
// none is made until all values together could have filled a word. That takes 400 million of 32 bits.
func (f *fold) keepRoom(rows []pass.Row, n int) {
	if f.growth = min(f.growth+int64(n)<<(8*len(f.neutral)+1), safeGrowth); f.growth < safeGrowth {
		return
	}
	for _, row := range rows {
		s := pass.At[sum96](row, f.offset)
		if low := s.low(); low^low<<1 < 0 {
			s.set(low&unitMask, s.high()+int32(low>>unitBits))
		}
	}
}
