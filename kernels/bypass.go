package kernels

import (
	"iter"
	"slices"

	"github.com/blockagg/blockagg/internal/column"
)

const (
	// bypassRows is the most rows that wait to be sorted into parts: few enough to stay in cache,
	// and enough to give each part a batch that is worth writing.
	bypassRows = 1 << 18
	// bypassPatience is how many tables' worth of rows skip the index before it is tried again.
	bypassPatience = 16
)

// bypass lets rows go to disk ungrouped, after a full table that hardly reduced its rows.
// Merging will group them anyway, so indexing them first would be the same work twice.
type bypass struct {
	rowsLeft int     // 0 while the table has an index
	homes    []uint8 // the part of each appended row
	ids      []uint32
}

// considerBypass is for just after a spill of so many groups.
func (r *reducer) considerBypass(groups int) {
	rows := r.rowsInTable
	if r.rowsInTable = 0; r.round > 0 || r.limitsGroups() || rows > groups+groups/4 {
		return
	}
	if b := &r.bypass; b.homes == nil {
		size := int(min(bypassRows, max(r.limit/128, column.PassRows)))
		if r.buffers.Charge(5*int64(size)) != nil {
			return
		}
		b.homes, b.ids = make([]uint8, 0, size), make([]uint32, size)
	}
	r.bypass.rowsLeft = bypassPatience * min(groups, 1<<26)
}

// addUngrouped appends a window, or else ends the bypass and reports false.
func (r *reducer) addUngrouped(in input, w column.Window) (ok bool, err error) {
	b := &r.bypass
	for b.rowsLeft > 0 {
		if len(b.homes)+w.N <= cap(b.homes) {
			if ok, err = r.append(in, w); ok || err != nil {
				for _, hash := range r.keys.Hash(in.keys, w) {
					b.homes = append(b.homes, uint8(hash>>(32-partBits)))
				}
				break
			}
		}
		if len(b.homes) == 0 {
			break
		}
		if err := r.writeParts(); err != nil {
			return false, err
		}
		for start := 0; start < r.keys.Len(); start += column.PassRows {
			r.discard(r.keys.Select(column.Sequence(&r.ids, start, min(column.PassRows, r.keys.Len()-start))))
		}
		r.recycle()
	}
	if b.rowsLeft -= w.N; err == nil && (!ok || b.rowsLeft <= 0) {
		b.rowsLeft = 0
		err = r.spill() // leaves a table that can have an index
	}
	return ok, err
}

// sort returns a function like Keys.Part for the appended rows, and forgets them.
func (b *bypass) sort() func(part, bits, most int) iter.Seq[[]uint32] {
	var starts [1<<partBits + 1]int
	for _, home := range b.homes {
		starts[home+1]++
	}
	for part := range 1 << partBits {
		starts[part+1] += starts[part]
	}
	next := starts
	for id, home := range b.homes {
		b.ids[next[home]] = uint32(id)
		next[home]++
	}
	b.homes = b.homes[:0]
	return func(part, _, most int) iter.Seq[[]uint32] {
		return slices.Chunk(b.ids[starts[part]:starts[part+1]], most)
	}
}
