package sieve

import (
	"slices"

	"github.com/blockagg/blockagg/internal/fault"
)

// Union returns a filter that passes all that any of at least one passes. If they are partitioned,
// filter i holds the keys of partition i of the stable hash, and is asked only about those.
func Union(filters []*Filter, partitioned bool) (*Filter, error) {
	if slices.Contains(filters, nil) {
		return nil, nil
	}
	if len(filters) > MaxPartitions {
		return nil, fault.New(fault.ErrLimit, "there are %d filters, and the limit is %d", len(filters), MaxPartitions)
	}
	for _, f := range filters {
		if f.Keys == nil || !sameDomains(f.Columns, filters[0].Columns) {
			return nil, errUnlike
		}
	}
	held := slices.DeleteFunc(slices.Clone(filters), func(f *Filter) bool { return f.Keys.isEmpty() })
	if len(held) <= 1 {
		return append(held, filters[0])[0], nil
	}

	columns, k := held[0].Columns, &Keys{Ranges: slices.Clone(held[0].Keys.Ranges)}
	hashAlike := true
	for _, f := range held[1:] {
		for i, r := range f.Keys.Ranges {
			k.Ranges[i] = k.Ranges[i].union(r)
		}
		hashAlike = hashAlike && slices.Equal(f.Columns, columns)
	}
	if !hashAlike {
		// The hash of a uint64 is that of its low word, and only values that agree there may be hashed together.
		columns = slices.Clone(columns)
		for i, r := range k.Ranges {
			columns[i].Uint64 = false
			if slices.ContainsFunc(held, func(f *Filter) bool { return f.Columns[i].inside != columns[i].inside }) {
				columns[i].inside = ""
			}
			if columns[i].isInteger() && !r.NoValues && (!r.HasHigh || r.High > maxInt64) && !k.isSet() {
				return newKeysFilter(columns, k), nil
			}
		}
	}
	switch {
	case k.isSet() || k.joinBitmaps(columns, held):
	case partitioned:
		k.blooms = bloomForEach(filters)
	default:
		k.blooms = bloomOfAll(held)
	}
	return newKeysFilter(columns, k), nil
}

// joinBitmaps makes k exact if all the filters are, and a bitmap suits their keys.
func (k *Keys) joinBitmaps(columns []Column, filters []*Filter) bool {
	span, ok := k.integerSpan(columns)
	keys := 0
	for _, f := range filters {
		integers, n := f.integers()
		if ok = ok && (integers != nil || f.Keys.Ranges[0].NoValues); !ok {
			return false
		}
		if keys += n; keys > mostListed {
			return false
		}
	}
	if !bitmapSuits(span, keys, MaxTestBytes) {
		return false
	}
	joined, low := newBitmap(span), k.Ranges[0].Low.Word()
	for _, f := range filters {
		if integers, _ := f.integers(); integers != nil {
			for word := range integers {
				joined.set(word - low)
			}
		}
	}
	k.useBitmap(joined, span)
	return true
}

// mostListed bounds the keys that a merge visits one by one, since a range of a few bytes can stand for any number.
const mostListed = 1 << 24

// bitmapSuits allows a bitmap several times the size of a Bloom filter, since it is exact and needs no hash. The nearer a cache it fits, the sparser it may be.
func bitmapSuits(span uint64, keys, maxBytes int) bool {
	const secondLevelBits = 8 << 20
	return span < 8*uint64(maxBytes) && (span < cachedBits || span < secondLevelBits && span/512 < uint64(keys) || span/64 < uint64(keys))
}

// useBitmap keeps a bitmap unless the range says as much.
func (k *Keys) useBitmap(b bitmap, span uint64) {
	if uint64(b.count()) <= span {
		k.bitmap = b
	}
}

// bloomOfAll returns one Bloom filter, or nil if it would pass most keys.
func bloomOfAll(filters []*Filter) []bloom {
	var given []bloom
	listed := 0
	for _, f := range filters {
		if hashes, n := f.hashes(); hashes != nil {
			listed += n
		} else if len(f.Keys.blooms) == 1 {
			given = append(given, f.Keys.blooms[0])
		} else {
			return nil
		}
		if listed > mostListed {
			return nil
		}
	}
	all := orAll(append(given, newBloom(listed, MaxTestBytes)))
	for _, f := range filters {
		if hashes, _ := f.hashes(); hashes != nil {
			for hash := range hashes {
				all.add(hash)
			}
		}
	}
	if all.fill() > uselessFill {
		return nil
	}
	return []bloom{all}
}

// bloomForEach returns a Bloom filter for each partition, within the size limit together.
func bloomForEach(filters []*Filter) []bloom {
	blooms, share := make([]bloom, len(filters)), MaxTestBytes/len(filters)
	for i, f := range filters {
		switch hashes, n := f.hashes(); {
		case f.Keys.isEmpty():
			blooms[i] = newBloom(0, share)
		case hashes != nil && n <= mostListed/len(filters):
			blooms[i] = newBloom(n, share)
			for hash := range hashes {
				blooms[i].add(hash)
			}
		case len(f.Keys.blooms) == 1:
			blooms[i] = f.Keys.blooms[0]
			for 4*len(blooms[i]) > share {
				blooms[i] = blooms[i].halved()
			}
		default:
			blooms[i] = fullBloom()
		}
	}
	return blooms
}
