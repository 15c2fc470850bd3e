package sieve

import (
	"iter"
	"slices"

	"github.com/blockagg/blockagg/internal/stablehash"
)

// cachedBits is the size of a bitmap that stays in the nearest cache, and so beats any other test.
const cachedBits = 1 << 18

// Keys passes the rows that may equal one of a set of keys. With one column, its Range
// alone says whether null passes, and is the set if it has Values.
type Keys struct {
	Ranges []Range
	// bitmap has a bit for each integer of a lone column's range.
	bitmap bitmap
	// blooms is one filter of all the columns' hash, or one for each partition of that hash.
	blooms []bloom

	// What follows is derived from the above, so that applying a filter costs no set-up.
	setHashes []uint64 // in order
	setBitmap bitmap
	blocks    bloom // all of blooms, or a filter of setHashes
	firsts    []uint32
}

func (k *Keys) isEmpty() bool {
	return slices.ContainsFunc(k.Ranges, func(r Range) bool { return r.NoValues && !r.Nulls })
}

func (k *Keys) isSet() bool { return len(k.Ranges) == 1 && k.Ranges[0].Values != nil }

func newKeysFilter(columns []Column, k *Keys) *Filter {
	switch r := k.Ranges[0]; {
	case k.isSet():
		if span, ok := k.integerSpan(columns); ok && span < cachedBits {
			k.setBitmap = newBitmap(span)
			for _, value := range r.Values {
				k.setBitmap.set(value.Word() - r.Low.Word())
			}
			break
		}
		for _, value := range r.Values {
			k.setHashes = append(k.setHashes, value.hash(columns[0]))
		}
		slices.Sort(k.setHashes)
		k.blocks = newBloom(2*len(r.Values), MaxTestBytes)
		k.blocks.add(k.setHashes...)
	case len(k.blooms) == 1:
		k.blocks = k.blooms[0]
	case len(k.blooms) > 1:
		k.blocks = slices.Concat(k.blooms...)
		for i, at := 0, 0; i < len(k.blooms); i++ {
			k.firsts, k.blooms[i] = append(k.firsts, uint32(at/blockWords)), k.blocks[at:][:len(k.blooms[i])]
			at += len(k.blooms[i])
		}
	}
	return &Filter{Columns: columns, Keys: k}
}

// integerSpan returns how far a lone integer column reaches past its least value.
func (k *Keys) integerSpan(columns []Column) (uint64, bool) {
	if len(columns) != 1 || !columns[0].isInteger() {
		return 0, false
	}
	return k.Ranges[0].span()
}

// integers yields, as words, all that passes a filter of a lone integer column, with their number.
// It returns nil if they cannot be listed.
func (f *Filter) integers() (iter.Seq[uint64], int) {
	span, ok := f.Keys.integerSpan(f.Columns)
	r := f.Keys.Ranges[0]
	switch {
	case ok && r.Values != nil:
		return func(yield func(uint64) bool) {
			for _, value := range r.Values {
				if !yield(value.Word()) {
					return
				}
			}
		}, len(r.Values)
	case !ok || f.Keys.blooms != nil || span >= 8*MaxTestBytes:
		return nil, 0
	case f.Keys.bitmap == nil:
		return func(yield func(uint64) bool) {
			for i, low := uint64(0), r.Low.Word(); i <= span; i++ {
				if !yield(low + i) {
					return
				}
			}
		}, int(span) + 1
	}
	return func(yield func(uint64) bool) {
		low := r.Low.Word()
		for i := range f.Keys.bitmap.each(0, span) {
			if !yield(low + i) {
				return
			}
		}
	}, f.Keys.bitmap.count()
}

// hashes is integers for the hashes of any exact filter of one column.
func (f *Filter) hashes() (iter.Seq[uint64], int) {
	if f.Keys.setHashes != nil || len(f.Columns) == 1 && f.Keys.Ranges[0].NoValues {
		return slices.Values(f.Keys.setHashes), len(f.Keys.setHashes)
	}
	integers, n := f.integers()
	if integers == nil {
		return nil, 0
	}
	return func(yield func(uint64) bool) {
		for word := range integers {
			if !yield(stablehash.OfInteger(word)) {
				return
			}
		}
	}, n
}
