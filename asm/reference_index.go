package asm

import (
	"slices"
	"unsafe"

	"github.com/blockagg/blockagg/internal/simd"
)

// The references that deal in addresses. Each address lies inside a segment or
// block that the caller keeps alive, and Go's heap objects do not move.

func bucketAt(segments []*byte, shift, mask int, hash uint32, step int) *simd.Bucket {
	first := unsafe.Pointer(segments[uint64(hash)>>(shift&63)])
	return (*simd.Bucket)(unsafe.Add(first, ((int(hash)+step)&mask)*simd.BucketBytes))
}

// match returns the id of the first of four slots that holds tag, or NoGroup.
// The slot is unpredictable, so this is written to compile to conditional moves.
func match(tags, ids *[4]uint32, tag uint32) uint32 {
	id, a, b, c, d := simd.NoGroup, ids[0], ids[1], ids[2], ids[3]
	if tags[3] == tag {
		id = d
	}
	if tags[2] == tag {
		id = c
	}
	if tags[1] == tag {
		id = b
	}
	if tags[0] == tag {
		id = a
	}
	return id
}

// probe returns the first id tagged with hash, or else NoGroup and the bucket
// with room at which the search ended, which is nil in a full segment.
func probe(segments []*byte, shift, mask int, hash uint32) (uint32, *simd.Bucket) {
	for step := 0; step <= mask; step++ {
		b := bucketAt(segments, shift, mask, hash, step)
		id := match((*[4]uint32)(b.Tags[:]), (*[4]uint32)(b.IDs[:]), hash)
		if id == simd.NoGroup {
			id = match((*[4]uint32)(b.Tags[4:]), (*[4]uint32)(b.IDs[4:]), hash)
		}
		if id != simd.NoGroup || b.Tags[simd.BucketSlots-1] == 0 {
			return id, b
		}
	}
	return simd.NoGroup, nil
}

// touchBuckets stands in for the prefetch that Go lacks: its loads are independent, so their misses overlap.
//
//go:noinline
func touchBuckets(hashes []uint32, segments []*byte, shift, mask int) (sum uint32) {
	for _, hash := range hashes {
		sum += bucketAt(segments, shift, mask, hash, 0).Tags[0]
	}
	return sum
}

func insertGo(ids, hashes []uint32, segments []*byte, shift, mask, prefetch int, fresh []uint32, next int) (done, end int) {
	touchBuckets(hashes[:prefetch], segments, shift, mask)
	end = next
	for i, hash := range hashes {
		// Most keys of a small table are in the first half of their home bucket.
		b := bucketAt(segments, shift, mask, hash, 0)
		id := match((*[4]uint32)(b.Tags[:]), (*[4]uint32)(b.IDs[:]), hash)
		if id == simd.NoGroup {
			if id, b = probe(segments, shift, mask, hash); b == nil {
				return i, end
			}
		}
		if id == simd.NoGroup {
			slot := slices.Index(b.Tags[:], 0)
			id, fresh[end-next] = uint32(end), uint32(i)
			b.Tags[slot], b.IDs[slot] = hash, id
			end++
		}
		ids[i] = id
	}
	return len(hashes), end
}

func findGo(ids, hashes []uint32, segments []*byte, shift, mask, prefetch int) {
	touchBuckets(hashes[:prefetch], segments, shift, mask)
	for i, hash := range hashes {
		ids[i], _ = probe(segments, shift, mask, hash)
	}
}

func address(block []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(block))) }

func resolveGo(rows []uintptr, ids []uint32, blocks [][]byte, shift, width int) {
	shift &= 31
	rows, inBlock := rows[:len(ids)], uint32(1)<<shift-1
	for i, id := range ids {
		rows[i] = address(blocks[id>>shift]) + uintptr(id&inBlock)*uintptr(width)
	}
}

func resolveFarGo(rows []uintptr, ids []uint32, blocks [][]byte, shift, width int) {
	resolveGo(rows, ids, blocks, shift, width)
	touchRows(unsafe.Slice((*unsafe.Pointer)(unsafe.Pointer(unsafe.SliceData(rows))), len(ids)), width)
}

// touchRows is touchBuckets for rows.
//
//go:noinline
func touchRows(rows []unsafe.Pointer, width int) (sum byte) {
	for _, row := range rows {
		sum += *(*byte)(row) + *(*byte)(unsafe.Add(row, width-1))
	}
	return sum
}

func resolveFlatGo(rows []uintptr, ids []uint32, block []byte, width int) {
	rows, first := rows[:len(ids)], address(block)
	for i, id := range ids {
		rows[i] = first + uintptr(id)*uintptr(width)
	}
}
