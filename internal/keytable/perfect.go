package keytable

import (
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

const (
	// So many groups get a slot each in about one attempt of seven.
	mostPerfectGroups, perfectBits = 256, 14
	perfectAttempts                = 32
	// calmRows is how many rows must have brought no new group, which pays for the attempts.
	calmRows = 8 * column.PassRows
	// restRows follow attempts that failed. Some keys collide under all factors, such as the floats (1, 1) and (-1, -1).
	restRows = 64 * calmRows
	// leastPerfectLimit keeps the slots a small part of a memory limit.
	leastPerfectLimit = 256 << perfectBits
)

// perfect is a cache before the index of a table with few groups. Each key has a slot to itself, so one loop with no
// branch hashes, finds and compares a pass of keys. An empty slot leads to group 0, and so to a mismatch.
type perfect struct {
	slots   *[1 << perfectBits]uint8
	factors []uint64
	draws   uint64

	groups  int // that the table had when calm began
	calm    int // rows since then, or since the latest attempts
	isBuilt bool
}

// findPerfectly sets t.groups to the groups of the packed keys, if the cache has them all.
func (t *table) findPerfectly() bool {
	c, p := &t.perfect, t.packed
	if t.Len() != c.groups {
		c.groups, c.calm, c.isBuilt = t.Len(), 0, false
	}
	if c.groups == 0 || c.groups > mostPerfectGroups || t.loops.guess == nil || t.appended {
		return false
	}
	// The words alone do not tell long strings apart, nor a null that has only a tag from a zero.
	blocks, _, width := t.rows.Blocks()
	if len(blocks) > 1 || p.HasLong() || len(p.Nulls) > 0 || len(t.nullIDs) > 0 {
		return false
	}
	if !c.isBuilt {
		if c.calm += p.N; c.calm < calmRows {
			return false
		}
		if c.calm, c.isBuilt = 0, t.buildPerfect(); !c.isBuilt {
			c.calm = -restRows
			return false
		}
	}
	ids := column.Scratch(&t.ids, p.N)
	if c.isBuilt = t.loops.guess(ids, p.Words, p.Stride, c, &blocks[0][0], width); c.isBuilt {
		t.groups.Resolve(t.Routines, t.rows, ids)
	}
	return c.isBuilt
}

func (t *table) buildPerfect() bool {
	c := &t.perfect
	if c.slots == nil {
		const bytes = 1 << perfectBits
		if limit := t.Source.Limit(); limit > 0 && limit < leastPerfectLimit || !t.Source.Hold(bytes) || t.Source.Charge(bytes) != nil {
			return false
		}
		c.slots, c.factors = new([bytes]uint8), make([]uint64, t.words)
	}
	for range perfectAttempts {
		for j := range t.words {
			c.draws++
			c.factors[j] = simd.Mix(t.Seed+c.draws) | 1
		}
		if t.fillPerfect() {
			return true
		}
	}
	return false
}

// fillPerfect reports whether the factors give each group a slot of its own. Group 0 comes last, since its mark is that of an empty slot.
func (t *table) fillPerfect() bool {
	c := &t.perfect
	clear(c.slots[:])
	for id := t.Len() - 1; id >= 0; id-- {
		var hash uint64
		for j, word := range t.storedWords(uint32(id)) {
			hash += word * c.factors[j]
		}
		slot := &c.slots[hash>>(64-perfectBits)]
		if *slot != 0 {
			return false
		}
		*slot = uint8(id)
	}
	return true
}
