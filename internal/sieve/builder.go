package sieve

import (
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/keytype"
	"github.com/blockagg/blockagg/internal/stablehash"
)

// Builder makes the Keys filter of the rows that it is given. It holds at most about three times maxBytes.
type Builder struct {
	columns    []Column
	trackers   []tracker
	nullsEqual bool
	maxBytes   int
	parts      int

	// Hashes wait in pending, so that the filter is made at its right size. Past maxBytes of them they go to large.
	pending [][]uint64
	large   bloom
	window  windowedBitmap
	rows    int

	hasher   stablehash.Hasher
	narrower column.Narrower
	hashes   []uint64
	present  []uint32
}

// tracker follows one column's range.
type tracker struct {
	Values
	seen      Range
	distinct  map[Value]struct{} // nil once there are too many
	isOrdered bool
}

// NewBuilder returns a Builder for supported fields. Its Bloom filter has room for the keys of so many parts like it.
func NewBuilder(fields []arrow.Field, nullsEqual bool, maxBytes, parts int) *Builder {
	b := &Builder{nullsEqual: nullsEqual, maxBytes: maxBytes, parts: parts, trackers: make([]tracker, len(fields))}
	for i, field := range fields {
		b.columns = append(b.columns, ColumnOf(field.Type))
		b.trackers[i] = tracker{seen: Range{NoValues: true}, isOrdered: b.columns[i].Ordered(), distinct: map[Value]struct{}{}}
	}
	b.window.givenUp = len(fields) > 1 || !b.columns[0].isInteger()
	return b
}

// Add takes the rows of a window.
func (b *Builder) Add(keys []*column.Column, w column.Window) {
	if !b.nullsEqual {
		b.narrower.DropNulls(keys, w)
	}
	if w = b.narrower.Rest(w); w.N == 0 {
		return
	}
	for i, key := range keys {
		t := &b.trackers[i]
		t.Seek(key, w)
		present := column.Complement(&b.present, t.Nulls, w.N)
		if t.add(present); len(present) > 0 && !b.window.givenUp {
			b.window.add(t.seen, t.wordsOf(), present, b.maxBytes)
		}
	}
	hashes := column.Scratch(&b.hashes, w.N)
	b.hasher.Hash(hashes, keys, w)
	if b.rows += w.N; b.large == nil && b.rows > b.maxBytes/8 {
		b.large, b.pending = b.bloomOfPending(b.maxBytes), nil
	}
	if b.large != nil {
		b.large.add(hashes...)
		return
	}
	if last := len(b.pending) - 1; last >= 0 && len(b.pending[last]) < column.PassRows/2 {
		b.pending[last] = append(b.pending[last], hashes...)
	} else {
		b.pending = append(b.pending, slices.Clone(hashes))
	}
}

func (b *Builder) bloomOfPending(keys int) bloom {
	all := newBloom(keys, b.maxBytes)
	for _, hashes := range b.pending {
		all.add(hashes...)
	}
	return all
}

func (t *tracker) add(present []uint32) {
	part := Range{NoValues: len(present) == 0, Nulls: len(t.Nulls) > 0}
	if len(present) > 0 && t.isOrdered {
		least, greatest := t.Extremes(present)
		part.Low, part.High, part.HasLow, part.HasHigh = t.At(least), t.At(greatest), true, true
		t.collect(present)
	}
	t.seen = t.seen.union(part)
}

func (t *tracker) collect(rows []uint32) {
	for i := 0; i < len(rows) && t.distinct != nil; i++ {
		value := t.bytesAt(int(rows[i]), 0)
		if _, known := t.distinct[Value(value)]; known {
			continue
		}
		if len(value) > MaxValueBytes || len(t.distinct) == MaxSetValues {
			t.distinct = nil
		} else {
			t.distinct[Value(value)] = struct{}{}
		}
	}
}

// final returns the column's range within the limits of a filter.
func (t *tracker) final(c Column) Range {
	r := t.seen
	if r.NoValues || !t.isOrdered {
		return r
	}
	r.Values = slices.Sorted(maps.Keys(t.distinct))
	r.Low = cutDown(r.Low)
	r.High, r.HasHigh = cutUp(r.High)
	if c.Class == keytype.Float {
		if at := slices.Index(r.Values, negativeZero); at >= 0 {
			r.Values[at] = zero
		}
		r.Values = slices.Compact(r.Values)
		r.Low, r.High = withBothZeros(r.Low, r.High)
	}
	return r
}

func withBothZeros(low, high Value) (Value, Value) {
	if low == zero {
		low = negativeZero
	}
	if high == negativeZero {
		high = zero
	}
	return low, high
}

// Filter returns the filter of the rows so far.
func (b *Builder) Filter() *Filter {
	k := new(Keys)
	for i := range b.trackers {
		k.Ranges = append(k.Ranges, b.trackers[i].final(b.columns[i]))
	}
	span, isInteger := k.integerSpan(b.columns)
	switch {
	case k.isEmpty() || k.isSet() || len(k.Ranges) == 1 && k.Ranges[0].NoValues:
	case isInteger && !b.window.givenUp && bitmapSuits(span/uint64(b.parts), b.window.bits.count(), b.maxBytes):
		k.useBitmap(b.window.cut(k.Ranges[0].Low.Word(), span), span)
	default:
		all := slices.Clone(b.large)
		if all == nil {
			all = b.bloomOfPending(min(b.rows, b.maxBytes/b.parts) * b.parts)
		}
		if all = all.shrunk(goodFill / float64(b.parts)); all.fill() <= uselessFill {
			k.blooms = []bloom{all}
		}
	}
	return newKeysFilter(b.columns, k)
}

// windowedBitmap marks integers in a range that grows by doubling.
type windowedBitmap struct {
	givenUp bool
	first   uint64
	bits    bitmap
}

func (b *windowedBitmap) add(all Range, words []uint64, rows []uint32, maxBytes int) {
	span, ok := all.span()
	if !ok || span >= 8*uint64(maxBytes) {
		*b = windowedBitmap{givenUp: true}
		return
	}
	if low, size := all.Low.Word(), 32*uint64(len(b.bits)); low-b.first >= size || all.High.Word()-b.first >= size {
		// Whole words of margin, so that the bits move without shifting.
		first := (low - span/2) &^ 31
		wider := newBitmap(2*span + 64)
		for i, word := range b.bits {
			if word != 0 {
				wider[(b.first+32*uint64(i)-first)/32] = word
			}
		}
		b.first, b.bits = first, wider
	}
	for _, row := range rows {
		b.bits.set(words[row] - b.first)
	}
}

// cut returns the bits of a range, from bit 0.
func (b *windowedBitmap) cut(low, span uint64) bitmap {
	cut, from := newBitmap(span), low-b.first
	for i := range b.bits.each(from, from+span) {
		cut.set(i - from)
	}
	return cut
}
