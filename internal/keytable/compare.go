package keytable

import (
	"bytes"
	"iter"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/simd"
)

// keyLoops is the per-row loops for one key width.
type keyLoops struct {
	// firstMismatch returns the first i whose row does not hold key i, or len(rows).
	firstMismatch func(rows []pass.Row, words []uint64, stride int) int
	// store copies the listed keys into their rows.
	store func(rows []pass.Row, words []uint64, stride int, fresh []uint32)
	// guess sets ids by the perfect hash, and reports whether all are right. It is nil for the widest keys.
	guess func(ids []uint32, words []uint64, stride int, c *perfect, first *byte, width int) bool
}

func loopsFor(words int) keyLoops {
	if words > 0 && words < len(loopsByWidth) {
		return loopsByWidth[words]
	}
	return keyLoops{
		firstMismatch: func(rows []pass.Row, keys []uint64, stride int) int {
			for i, row := range rows {
				for j := range words {
					if *pass.At[uint64](row, 8*j) != keys[j*stride+i] {
						return i
					}
				}
			}
			return len(rows)
		},
		store: func(rows []pass.Row, keys []uint64, stride int, fresh []uint32) {
			for _, i := range fresh {
				for j := range words {
					*pass.At[uint64](rows[i], 8*j) = keys[j*stride+int(i)]
				}
			}
		},
	}
}

// mismatches lists the packed keys that differ from their row in t.groups.
func (t *table) mismatches() []uint32 {
	rows, p := t.groups.Rows, t.packed
	for i := range p.Long {
		if len(p.Long[i].Rows) > 0 {
			t.adoptLong(&p.Long[i])
		}
	}
	unequal := column.Scratch(&t.unequal, len(rows))[:0]
	for i := 0; i < len(rows); i++ {
		if i += t.loops.firstMismatch(rows[i:], p.Words[i:], p.Stride); i < len(rows) {
			unequal = append(unequal, uint32(i))
		}
	}
	return unequal
}

// adoptLong gives each long string that equals its row's the row's reference,
// after which comparing words is comparing keys.
func (t *table) adoptLong(long *pass.Long) {
	rows, listed, offset := t.groups.Rows, long.Rows, 8*long.Word
	lo, texts := t.packed.Word(long.Word)[:len(rows)], long.Texts[:len(listed)]
	stored, same := column.Scratch(&t.stored, len(listed)), column.Scratch(&t.same, len(listed))
	arena := t.arena.Blocks()
	for n, i := range listed {
		words, text := pass.At[[2]uint64](rows[i], offset), texts[n]
		// Where the lengths differ, comparing words will find that.
		if words[1] == pass.LongMark|uint64(text.Size) {
			text.At = blocks.Ref(words[0]).Address(arena)
		}
		stored[n], lo[i] = text, words[0]
	}
	t.Routines.EqualStrings(same, stored, texts, long.Longest)
	for n := range unequalIn(same) {
		lo[listed[n]] = hashMark // which no reference has
	}
}

// unequalIn yields the places of the zeros in same.
func unequalIn(same []byte) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := 0; ; n++ {
			skipped := bytes.IndexByte(same[n:], 0)
			if n += skipped; skipped < 0 || !yield(n) {
				return
			}
		}
	}
}

func (t *table) longString(lo, hi uint64) []byte {
	return t.arena.Bytes(blocks.Ref(lo), pass.LongSize(hi))
}

// storeLong copies the long strings of the listed keys into the arena, and puts their references in the keys.
func (t *table) storeLong(keys []uint32) error {
	for s, k := range t.strings {
		lo, hi := t.packed.Word(k.word), t.packed.Word(k.word+1)
		for _, i := range keys {
			if !pass.IsLong(hi[i]) {
				continue
			}
			if size := pass.LongSize(hi[i]); int64(size) > column.MaxValueBytes {
				return fault.New(fault.ErrLimit, "column %q has a key of %d bytes, and the limit is %d", k.field.Name, size, column.MaxValueBytes)
			}
			ref, stored, err := t.arena.Alloc(pass.LongSize(hi[i]))
			if err != nil {
				return err
			}
			copy(stored, t.packed.Long[s].Text(i))
			lo[i], t.inArena, t.longBytesStored = uint64(ref), true, t.longBytesStored+int64(len(stored))
		}
	}
	return nil
}

func (t *table) storedWords(id uint32) []uint64 {
	return cast.Slice[uint64](t.rows.Row(int(id)))[:t.words]
}

// findExactly compares packed key i with every group that has its tag.
func (t *table) findExactly(i int, tag uint32) uint32 {
	t.candidates = t.index.candidates(t.candidates[:0], tag)
	for _, id := range t.candidates {
		if t.holds(t.storedWords(id), i) {
			return id
		}
	}
	return simd.NoGroup
}

// holds reports whether stored is packed key i.
func (t *table) holds(stored []uint64, i int) bool {
	p, strings := t.packed, t.packed.Long
	for j := 0; j < len(stored); j++ {
		if len(strings) > 0 && strings[0].Word == j {
			long, hi := &strings[0], p.Word(j + 1)[i]
			if strings = strings[1:]; pass.IsLong(hi) {
				if stored[j+1] != hi || !bytes.Equal(t.longString(stored[j], hi), long.Text(uint32(i))) {
					return false
				}
				continue
			}
		}
		if stored[j] != p.Words[j*p.Stride+i] {
			return false
		}
	}
	return true
}
