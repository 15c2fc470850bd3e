package asm

import (
	"math/bits"
	"unsafe"

	"github.com/blockagg/blockagg/internal/simd"
)

// The references that deal in addresses. Each address lies inside a segment or
// block that the caller keeps alive, and Go's heap objects do not move.

func bucketAt(segments []*byte, shift, mask int, hash uint32, step int) *simd.Bucket {
	first := unsafe.Pointer(segments[uint64(hash)>>(shift&63)])
	return (*simd.Bucket)(unsafe.Add(first, ((int(hash)+step)&mask)*simd.BucketBytes))
}

// slotOf returns the first slot that holds tag, or BucketSlots. It has no
// branch, as the slot is unpredictable: a difference of zero borrows on subtraction.
func slotOf(b *simd.Bucket, tag uint32) int {
	t := &b.Tags
	return bits.TrailingZeros64(1<<simd.BucketSlots |
		(uint64(t[0]^tag)-1)>>63 | (uint64(t[1]^tag)-1)>>63<<1 | (uint64(t[2]^tag)-1)>>63<<2 | (uint64(t[3]^tag)-1)>>63<<3 |
		(uint64(t[4]^tag)-1)>>63<<4 | (uint64(t[5]^tag)-1)>>63<<5 | (uint64(t[6]^tag)-1)>>63<<6 | (uint64(t[7]^tag)-1)>>63<<7)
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
		for step := 0; ; step++ {
			if step > mask {
				return i, end
			}
			b := bucketAt(segments, shift, mask, hash, step)
			if slot := slotOf(b, hash); slot < simd.BucketSlots {
				ids[i] = b.IDs[slot]
				break
			}
			if slot := slotOf(b, 0); slot < simd.BucketSlots {
				b.Tags[slot], b.IDs[slot] = hash, uint32(end)
				ids[i], fresh[end-next] = uint32(end), uint32(i)
				end++
				break
			}
		}
	}
	return len(hashes), end
}

func findGo(ids, hashes []uint32, segments []*byte, shift, mask, prefetch int) {
	touchBuckets(hashes[:prefetch], segments, shift, mask)
	for i, hash := range hashes {
		ids[i] = simd.NoGroup
		for step := 0; step <= mask; step++ {
			b := bucketAt(segments, shift, mask, hash, step)
			if slot := slotOf(b, hash); slot < simd.BucketSlots {
				ids[i] = b.IDs[slot]
				break
			}
			if b.Tags[simd.BucketSlots-1] == 0 {
				break
			}
		}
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
