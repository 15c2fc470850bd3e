package topk

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// Below fewRows, comparing costs less than counting 256 buckets.
	fewRows = 48
	// cancelRows is the fewest rows whose sorting is worth a look at the context.
	cancelRows = 4096
)

// sortFirst moves the n first rows to the front, in order. It stops early if ctx ends.
func sortFirst(ctx context.Context, rows []row, n int) {
	loadWords(rows, 0)
	radixSort(ctx, rows, n, 0)
}

// radixSort sorts rows that are equal before the offset from which their words were loaded.
func radixSort(ctx context.Context, rows []row, n, offset int) {
	if len(rows) < fewRows {
		slices.SortFunc(rows, compareRows)
		return
	}
	if len(rows) >= cancelRows && ctx.Err() != nil {
		return
	}
	differing := differingBits(rows)
	for ; differing == 0; differing = differingBits(rows) {
		offset += 8
		loadWords(rows, offset)
	}
	start := 0
	for _, end := range distribute(rows, max(bits.Len64(differing)-8, 0)) {
		if end-start > 1 && start < n {
			radixSort(ctx, rows[start:end], n-start, offset)
		}
		start = end
	}
}

func compareRows(a, b row) int {
	if a.word != b.word {
		return cmp.Compare(a.word, b.word)
	}
	return bytes.Compare(a.data, b.data)
}

func loadWords(rows []row, offset int) {
	for i := range rows {
		rest := rows[i].data[offset:]
		if len(rest) < 8 {
			var padded [8]byte
			copy(padded[:], rest)
			rest = padded[:]
		}
		rows[i].word = binary.BigEndian.Uint64(rest)
	}
}

func differingBits(rows []row) (differing uint64) {
	for i := range rows {
		differing |= rows[i].word ^ rows[0].word
	}
	return differing
}

// distribute orders rows, in place, by the 8 bits of their words from shift up, and returns where each bucket ends.
func distribute(rows []row, shift int) (ends [256]int) {
	for i := range rows {
		ends[byte(rows[i].word>>shift)]++
	}
	var next [256]int
	for bucket := 1; bucket < len(ends); bucket++ {
		next[bucket] = ends[bucket-1]
		ends[bucket] += ends[bucket-1]
	}
	for bucket := range ends {
		for i := next[bucket]; i < ends[bucket]; i = next[bucket] {
			home := byte(rows[i].word >> shift)
			rows[i], rows[next[home]] = rows[next[home]], rows[i]
			next[home]++
		}
	}
	return ends
}
