package blocks

import (
	"math"
	"sync/atomic"

	"github.com/blockagg/blockagg/internal/invariant"
)

// Budget counts the bytes that its sources hold, and refuses those past a limit.
// Before it refuses, it evicts any [Tenant] whose memory would make the room. It is safe for concurrent use.
type Budget struct {
	limit      int64
	parent     *Budget
	used, peak atomic.Int64

	// isPublic means that a user holds this budget or one above it, which can then outlive whatever is charged to it.
	isPublic bool
	house    *house   // nil unless this budget or one above it has a limit
	refusal  *refusal // nil unless it is a tenant's, or below that
	tenants  atomic.Int64
	isPinned bool  // what it holds counts as pinned in the budgets above
	pinned   int64 // under house.mu
}

// NewBudget returns a budget of limit bytes. A limit of 0 only counts.
func NewBudget(limit int64) *Budget { return (*Budget)(nil).Sub(limit) }

// Sub returns a budget of limit bytes whose use also counts against b, which may be nil.
func (b *Budget) Sub(limit int64) *Budget {
	sub := &Budget{limit: limit, parent: b}
	if b != nil {
		sub.isPublic, sub.house, sub.refusal = b.isPublic, b.house, b.refusal
	}
	if sub.house == nil && limit > 0 {
		sub.house = newHouse()
	}
	return sub
}

// PublicSub is Sub for a budget that is given to a user.
func (b *Budget) PublicSub(limit int64) *Budget {
	sub := b.Sub(limit)
	sub.isPublic = true
	return sub
}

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

// Lift removes b's own limit, and reports whether it had one. Only b's one user may call it, and no tenant may be below b.
func (b *Budget) Lift() bool {
	had := b.limit > 0
	b.limit = 0
	return had
}

// Used returns the bytes in use.
func (b *Budget) Used() int64 { return b.used.Load() }

// Peak returns the most bytes that were ever in use.
func (b *Budget) Peak() int64 { return b.peak.Load() }

func (b *Budget) reserve(n int64) bool {
	full := b.take(n)
	switch {
	case full == nil:
		return true
	case b.refusal != nil:
		// A tenant is inside its lock here, where waiting for another could deadlock. It makes room afterwards.
		b.refusal.by = full
		return false
	}
	return full.tenants.Load() > 0 && b.takeByEvicting(n)
}

// take charges b and every budget above it, or else none, and returns the one that has no room.
func (b *Budget) take(n int64) (full *Budget) {
	if b == nil {
		return nil
	}
	used := b.used.Load()
	for ; ; used = b.used.Load() {
		if b.limit > 0 && n > b.limit-used {
			return b
		}
		if b.used.CompareAndSwap(used, used+n) {
			break
		}
	}
	full = b.takeAbove(n)
	if full != nil {
		b.used.Add(-n)
		return full
	}
	for peak := b.peak.Load(); used+n > peak && !b.peak.CompareAndSwap(peak, used+n); {
		peak = b.peak.Load()
	}
	return nil
}

func (b *Budget) takeAbove(n int64) (full *Budget) {
	if !b.isPinned {
		return b.parent.take(n)
	}
	if !b.parent.pinExactly(n) {
		return b
	}
	full = b.parent.take(n)
	if full != nil {
		b.parent.unpin(n)
	}
	return full
}

func (b *Budget) release(n int64) {
	for ; b != nil; b = b.parent {
		if b.used.Add(-n) < 0 {
			// The tenant was dropped, and its lease has already given everything back.
			invariant.Check(b.refusal != nil, "a budget got back more than it gave")
			return
		}
		if b.isPinned {
			b.parent.unpin(n)
		}
	}
}

// Room returns what b could get now if every tenant were evicted. It must have a limit.
func (b *Budget) Room() int64 {
	room := b.Limit()
	for ; b != nil; b = b.parent {
		if b.limit == 0 {
			continue
		}
		var evictable int64
		if b.tenants.Load() > 0 {
			_, evictable = b.house.largest(b, nil)
		}
		room = min(room, b.limit-b.Used()+evictable)
	}
	return room
}

// Free returns what b could get now with no tenant evicted.
func (b *Budget) Free() int64 {
	free := int64(math.MaxInt64)
	for ; b != nil; b = b.parent {
		if b.limit > 0 {
			free = min(free, b.limit-b.Used())
		}
	}
	return free
}

// childToward returns the budget directly below b that is, or is above, the given one. It is nil if there is none.
func (b *Budget) childToward(below *Budget) *Budget {
	for below != nil && below.parent != b {
		below = below.parent
	}
	return below
}
