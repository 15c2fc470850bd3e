package topk

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/blockagg/blockagg/internal/column"
)

const arrivalBytes = 8

// row is a sort key, a big-endian number of arrival, and cells. Two rows
// differ before their cells begin, so comparing all their bytes orders them.
type row struct {
	data    []byte
	cellsAt int
	word    uint64 // the bytes of data that a sort is looking at
}

func (r row) key() []byte   { return r.data[:r.cellsAt-arrivalBytes] }
func (r row) cells() []byte { return r.data[r.cellsAt:] }

// kept holds copies of the rows that may be in the result.
type kept struct {
	rows    []row
	memory  column.Output // owns the rows' bytes
	arrived uint64
	sizes   []int
}

// add copies the rows of a window, which have the given keys.
func (k *kept) add(keys [][]byte, c *cells, columns []*column.Column, w column.Window) error {
	sizes := column.Scratch(&k.sizes, w.N)
	for i, key := range keys {
		sizes[i] = len(key) + arrivalBytes
	}
	c.seek(columns, w, sizes)
	total := 0
	for _, size := range sizes {
		total += size
	}
	block, before := k.memory.Buffer(total).Bytes(), len(k.rows)
	if cap(k.rows)-before < w.N {
		k.rows = slices.Grow(k.rows, max(w.N, before)) // append alone would copy a long list five times over
	}
	for i, key := range keys {
		data := binary.BigEndian.AppendUint64(append(block[:0:sizes[i]], key...), k.arrived)
		k.rows, block = append(k.rows, row{data: data, cellsAt: len(data)}), block[sizes[i]:]
		k.arrived++
	}
	c.appendTo(k.rows[before:])
	return k.memory.Err()
}

// keepBest sorts the rows and forgets all but the first n.
func (k *kept) keepBest(ctx context.Context, n int) error {
	n = min(n, len(k.rows))
	sortFirst(ctx, k.rows, n)
	clear(k.rows[n:])
	k.rows = k.rows[:n]
	return ctx.Err()
}

// trim is keepBest, and frees the memory of the other rows by moving the best.
func (k *kept) trim(ctx context.Context, n int) error {
	before := len(k.rows)
	if err := k.keepBest(ctx, n); err != nil || len(k.rows) == before {
		return err
	}
	old := k.memory
	defer old.Release()
	k.memory = column.Output{Allocator: old.Allocator}
	for rows := range slices.Chunk(k.rows, column.PassRows) {
		total := 0
		for _, r := range rows {
			total += len(r.data)
		}
		block := k.memory.Buffer(total).Bytes()
		for i := range rows {
			size := copy(block, rows[i].data)
			rows[i].data, block = block[:size], block[size:]
		}
	}
	return k.memory.Err()
}

// take removes the first rows, as many as fit both limits, and at least one if there is one.
func (k *kept) take(maxRows, maxBytes int) []row {
	n := 0
	for ; n < min(maxRows, len(k.rows)); n++ {
		if maxBytes -= len(k.rows[n].cells()); maxBytes < 0 && n > 0 {
			break
		}
	}
	taken := k.rows[:n]
	k.rows = k.rows[n:]
	return taken
}

func (k *kept) release() {
	k.memory.Release()
	k.rows = nil
}
