package column

import (
	"encoding/binary"
	"unsafe"
)

// Complement lists in buffer the numbers below n that are not in the ascending list.
func Complement(buffer *[]uint32, list []uint32, n int) []uint32 {
	rest, next, k := Scratch(buffer, n), uint32(0), 0
	for _, skipped := range list {
		for ; next < skipped; next++ {
			rest[k] = next
			k++
		}
		next++
	}
	for ; int(next) < n; next++ {
		rest[k] = next
		k++
	}
	return rest[:k]
}

// Sequence lists in buffer the n numbers from first.
func Sequence(buffer *[]uint32, first, n int) []uint32 {
	list := Scratch(buffer, n)
	const both = 1<<32 | 1 // a word holds two numbers, of which the first is its low half
	i, pair := 0, uint64(uint32(first))*both+1<<32
	for ; i+8 <= len(list); i, pair = i+8, pair+8*both {
		to := (*[32]byte)(unsafe.Pointer(&list[i]))
		binary.LittleEndian.PutUint64(to[:], pair)
		binary.LittleEndian.PutUint64(to[8:], pair+2*both)
		binary.LittleEndian.PutUint64(to[16:], pair+4*both)
		binary.LittleEndian.PutUint64(to[24:], pair+6*both)
	}
	for ; i < len(list); i++ {
		list[i] = uint32(first + i)
	}
	return list
}

// Without removes from an ascending list, in place, the numbers in another.
func Without(list, unwanted []uint32) []uint32 {
	if len(unwanted) == 0 {
		return list
	}
	kept := list[:0]
	for _, i := range list {
		for len(unwanted) > 0 && unwanted[0] < i {
			unwanted = unwanted[1:]
		}
		if len(unwanted) == 0 || unwanted[0] != i {
			kept = append(kept, i)
		}
	}
	return kept
}

// Union lists in buffer the numbers below n that are in either ascending list. a may be what buffer last held.
func Union(buffer *[]uint32, a, b []uint32, n int) []uint32 {
	if len(b) == 0 {
		return a
	}
	// Merging from the back into the far end leaves a intact until it has been read.
	merged := Scratch(buffer, 2*n)
	k, i, j := len(merged), len(a)-1, len(b)-1
	for i >= 0 && j >= 0 {
		x, y := a[i], b[j]
		k--
		merged[k] = max(x, y)
		if x >= y {
			i--
		}
		if y >= x {
			j--
		}
	}
	rest := a[:i+1]
	if j >= 0 {
		rest = b[:j+1]
	}
	first := copy(merged, rest)
	return merged[:first+copy(merged[first:], merged[k:])]
}
