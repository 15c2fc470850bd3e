package blocks

import "sync/atomic"

// Budget counts the bytes that its sources hold, and refuses those past a limit.
// It is safe for concurrent use.
type Budget struct {
	limit      int64
	parent     *Budget
	used, peak atomic.Int64
}

// NewBudget returns a budget of limit bytes. A limit of 0 only counts.
func NewBudget(limit int64) *Budget { return &Budget{limit: limit} }

// Sub returns a budget of limit bytes whose use also counts against b, which may be nil.
func (b *Budget) Sub(limit int64) *Budget { return &Budget{limit: limit, parent: b} }

// Limit returns the tightest limit of b and the budgets above it, or 0 if none has one.
func (b *Budget) Limit() int64 {
	var tightest int64
	for ; b != nil; b = b.parent {
		if b.limit > 0 && (tightest == 0 || b.limit < tightest) {
			tightest = b.limit
		}
	}
	return tightest
}

// Used returns the bytes in use.
func (b *Budget) Used() int64 { return b.used.Load() }

// Peak returns the most bytes that were ever in use.
func (b *Budget) Peak() int64 { return b.peak.Load() }

func (b *Budget) reserve(n int64) bool {
	if b == nil {
		return true
	}
	used := b.used.Load()
	for ; ; used = b.used.Load() {
		if b.limit > 0 && n > b.limit-used {
			return false
		}
		if b.used.CompareAndSwap(used, used+n) {
			break
		}
	}
	if !b.parent.reserve(n) {
		b.used.Add(-n)
		return false
	}
	for peak := b.peak.Load(); used+n > peak && !b.peak.CompareAndSwap(peak, used+n); {
		peak = b.peak.Load()
	}
	return true
}

func (b *Budget) release(n int64) {
	for ; b != nil; b = b.parent {
		b.used.Add(-n)
	}
}
