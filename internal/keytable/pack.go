package keytable

import (
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

const (
	// nullTag is the tag of the null key where nullByTag holds. No hash has it.
	nullTag = simd.MinHash - 1
	// hashMark tells a long string's hash, which stands in its first word until it has a place, from an arena reference.
	hashMark = 1 << 63
)

// pack makes t.packed the keys of a window.
func (t *table) pack(keys []*column.Column, w column.Window) {
	t.seek(keys, w)
	t.packWords(w.N)
	t.digest(true)
}

func (t *table) seek(keys []*column.Column, w column.Window) {
	for i, k := range t.columns {
		k.reader.Seek(keys[i], w)
	}
}

// packWords packs the n rows at which the readers stand, without the digests of long strings, whose first words are 0.
func (t *table) packWords(n int) {
	t.packed = &t.own
	if k := t.columns[0]; t.nullByTag && k.Kind.IsInteger() && len(k.reader.Nulls) == 0 {
		t.packed.Borrow(cast.Slice[uint64](k.reader.Values()))
		return
	}
	t.packed.Reset(n)
	for i, k := range t.strings {
		t.packStrings(k, &t.packed.Long[i])
	}
	for _, k := range t.columns {
		if !k.Kind.IsBytes() && k.Width >= 8 {
			t.packWide(k)
		}
	}
	for _, k := range t.narrow {
		t.packNarrow(k)
	}
	for j := t.valueWords; j < t.words; j++ {
		clear(t.packed.Word(j))
	}
	for _, k := range t.columns {
		k.hadNull = k.hadNull || len(k.reader.Nulls) > 0
		if len(k.reader.Nulls) > 0 && !k.Kind.IsBytes() {
			t.packNulls(k)
		}
	}
}

func (t *table) packWide(k *keyColumn) {
	values, count := cast.Slice[uint64](k.values()), k.Width/8
	switch dst := t.packed.Word(k.word); {
	case k.Kind == column.Float64:
		t.Routines.Canonical64(dst, values)
	case count == 1:
		copy(dst, values)
	case count == 2:
		high := t.packed.Word(k.word + 1)[:len(dst)]
		for i, pair := range cast.Slice[struct{ low, high uint64 }](cast.Bytes(values))[:len(dst)] {
			dst[i], high[i] = pair.low, pair.high
		}
	default:
		for j := range count {
			dst = t.packed.Word(k.word + j)
			for i := range dst {
				dst[i] = values[i*count+j]
			}
		}
	}
}

func (t *table) packNarrow(k *keyColumn) {
	values := k.reader.Values()
	if k.Kind == column.Float32 {
		canonical := column.Scratch(&k.rest, t.packed.N)
		t.Routines.Canonical32(canonical, cast.Slice[uint32](values))
		values = cast.Bytes(canonical)
	}
	t.Routines.Widen(t.packed.Word(k.word), values, k.Width, k.shift)
}

// packNulls wipes what lay beneath the nulls of a column of fixed width, and marks them.
func (t *table) packNulls(k *keyColumn) {
	nulls, count, keep := k.reader.Nulls, k.Width/8, uint64(0)
	if k.Width < 8 {
		count, keep = 1, ^((uint64(1)<<(8*k.Width) - 1) << k.shift)
	}
	for j := range count {
		word := t.packed.Word(k.word + j)
		for _, i := range nulls {
			word[i] &= keep
		}
	}
	if t.nullByTag {
		t.packed.Nulls = nulls
	} else {
		word := t.packed.Word(k.nullWord)
		for _, i := range nulls {
			word[i] |= k.nullBit
		}
	}
}

// hash returns the tags of the packed keys.
func (t *table) hash() []uint32 {
	hashes := column.Scratch(&t.hashes, t.packed.N)
	t.Routines.Hash(hashes, t.packed.Words, t.packed.Stride, t.seed)
	if t.Knobs.ConstantHash {
		for i := range hashes {
			hashes[i] = simd.MinHash
		}
	}
	for _, i := range t.packed.Nulls {
		hashes[i] = nullTag
	}
	return hashes
}
