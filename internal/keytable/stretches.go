package keytable

import (
	"math/bits"

	"github.com/blockagg/blockagg/internal/column"
)

// stretchTrials are the first rows of a pass that are tried before all are, so keys that seldom repeat cost a few nanoseconds a pass.
var stretchTrials = [...]int{9, 65}

const longestStretchWait = 15

// stretchFinder divides a pass into stretches of rows, in which no part of the key changes.
type stretchFinder struct {
	whole, part column.Marks // the rows after which the key changes, and one part of it
	ends        []uint32
	// Passes that pass the trials in vain are followed by some with no attempt: so many now, and after the next failure.
	wait, backoff int
}

// A marker marks in f.part where one part of a key changes in the first rows. It returns
// the shortest mean length at which stretches pay, as far as the parts up to this one tell.
type marker func(part, rows int) (shortest int)

// find returns where the stretches among n rows end, or nil if they are too short to pay.
func (f *stretchFinder) find(n, parts int, mark marker) []uint32 {
	if n < 2*shortestRun {
		return nil
	}
	if f.wait > 0 {
		f.wait--
		return nil
	}
	for _, rows := range stretchTrials {
		if rows < n && !f.areLong(rows, parts, mark, true) {
			return nil
		}
	}
	if !f.areLong(n, parts, mark, false) {
		f.wait, f.backoff = f.backoff, min(2*f.backoff+1, longestStretchWait)
		return nil
	}
	f.backoff = 0
	return append(f.whole.AppendTo(column.Scratch(&f.ends, n)[:0], 1), uint32(n))
}

// areLong reports whether the stretches of the first rows pay, and if so marks them in f.whole. A trial has a margin for chance.
func (f *stretchFinder) areLong(rows, parts int, mark marker, isTrial bool) bool {
	f.whole = column.Marks{}
	for part := range parts {
		most, found := rows/mark(part, rows), 1
		if isTrial {
			most += most/2 + 3
		}
		for i, word := range f.part[:(rows+63)/64] {
			f.whole[i], f.part[i] = f.whole[i]|word, 0
			found += bits.OnesCount64(f.whole[i])
		}
		if found > most {
			return false
		}
	}
	return true
}
