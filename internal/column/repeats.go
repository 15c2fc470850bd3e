package column

import (
	"encoding/binary"
	"math/bits"
)

// Values that lie end to end are compared as one text with itself, one value further on. So a run takes one sweep, however many rows it has.

// markAdjoining serves strings that lie end to end, from start on, a stretch of equal lengths at a time.
func markAdjoining[T int32 | int64](marks *Marks, text []byte, start T, ends []T) {
	for first := 0; ; {
		size := ends[first] - start
		last := first + evenSteps(ends[first:], size)
		markItems(marks, first, text[start:ends[last]], int(size))
		if last+1 == len(ends) {
			return
		}
		marks.Set(last)
		first, start = last+1, ends[last]
	}
}

// evenSteps counts the steps of the given size with which offsets begin.
func evenSteps[T int32 | int64](offsets []T, size T) int {
	o := offsets
	for len(o) > 4 && (o[1]-o[0]-size)|(o[2]-o[1]-size)|(o[3]-o[2]-size)|(o[4]-o[3]-size) == 0 {
		o = o[4:]
	}
	for len(o) > 1 && o[1]-o[0] == size {
		o = o[1:]
	}
	return len(offsets) - len(o)
}

// markItems serves items of one size, the first of which is the given row.
func markItems(marks *Marks, first int, data []byte, size int) {
	for size > 0 && len(data) > size {
		equal := commonPrefix(data, data[size:])
		if equal == len(data)-size {
			return
		}
		items := equal/size + 1
		first, data = first+items, data[items*size:]
		marks.Set(first - 1)
	}
}

// commonPrefix counts the bytes of b with which a, which is no shorter, begins too.
func commonPrefix(a, b []byte) int {
	difference := func(a, b []byte) uint64 { return binary.LittleEndian.Uint64(a) ^ binary.LittleEndian.Uint64(b) }
	a, n := a[:len(b)], 0
	for ; n <= len(b)-32; n += 32 {
		x, y := (*[32]byte)(a[n:n+32:n+32]), (*[32]byte)(b[n:n+32:n+32])
		if difference(x[:], y[:])|difference(x[8:], y[8:])|difference(x[16:], y[16:])|difference(x[24:], y[24:]) != 0 {
			break
		}
	}
	for ; n <= len(b)-8; n += 8 {
		if word := difference(a[n:n+8], b[n:n+8]); word != 0 {
			return n + bits.TrailingZeros64(word)/8
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
