package records

import (
	"bytes"
	"slices"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/simd"
)

// MostBits bounds the bits of a hash that choose a part. More parts' unfinished chunks would not stay in the cache.
const MostBits = 8

// Sink borrows a chunk of a part. If it has just one record, textBytes may be the size of that one's strings, and is otherwise 0.
type Sink func(part int, chunk []byte, textBytes int) error

// Writer gathers each part's records in a buffer that stays in the cache, and hands it on when it is full.
type Writer struct {
	shape       Shape
	routines    simd.Routines
	bufferBytes int

	bits int
	seed []uint64
	sink Sink

	formats [2]format // by kind: the widths so far
	format  format    // of the records in the buffers
	fixed   int       // their size without strings
	memory  []byte
	buffers []buffer

	fields       []field
	readers      []column.Reader
	sizes, nulls []uint64
	hashes       []uint32
	records      addresses
	copied       []int // of each column's long strings
}

// buffer is a chunk that is being filled.
type buffer struct {
	next, end uintptr
	records   int
}

// NewWriter returns a Writer whose chunks have about bufferBytes, unless one record is larger. Divide readies it.
func NewWriter(shape Shape, routines simd.Routines, bufferBytes int) *Writer {
	return &Writer{
		shape: shape, routines: routines, bufferBytes: shape.bufferBytes(bufferBytes),
		formats: [2]format{shape.newFormat(ofRows), shape.newFormat(ofGroups)},
		readers: make([]column.Reader, len(shape.Values)), copied: make([]int, len(shape.Key.Strings)),
	}
}

// bufferBytes is an odd number of cache lines, so that buffers that fill alike use different cache sets.
func (s Shape) bufferBytes(wanted int) int {
	const line = 64
	return (max(wanted, countBytes+1+s.fields(ofRows)+2*s.Widest())/line + 1 | 1) * line
}

// WriterBytes bounds the memory of a Writer, apart from the copy of a record that is larger than a buffer.
func (s Shape) WriterBytes(bufferBytes, bits int) int64 {
	bytes := int64(s.bufferBytes(bufferBytes))<<bits + column.PassRows*(4*8+4)
	for _, v := range s.Values {
		bytes += column.ReaderBytes(v.Width)
	}
	return bytes
}

// Divide makes an empty Writer send records to sink, in parts by so many bits of the hash with the given seed.
func (w *Writer) Divide(bits int, seed uint64, sink Sink) {
	w.bits, w.seed, w.sink, w.format = bits, simd.ExpandSeed(seed, w.shape.Key.Words), sink, nil
	if size := w.bufferBytes << bits; len(w.memory) < size {
		w.memory, w.buffers = make([]byte, size), make([]buffer, 1<<bits)
	}
	w.buffers = w.buffers[:1<<bits]
}

// WriteRows takes a pass of rows: their keys, and a window of the columns of Shape.Values.
func (w *Writer) WriteRows(keys *pass.Packed, values []*column.Column, window column.Window) error {
	w.begin(keys)
	for i, layout := range w.shape.Values {
		r := &w.readers[i]
		r.Seek(values[i], window)
		w.markNulls(r.Nulls, valueIsNull(i), keys.N)
		if layout.Width > 0 {
			w.fields = appendFields(w.fields, r.Values(), layout.Width)
		}
	}
	return w.write(ofRows, keys, nil, 0)
}

// WriteGroups takes a pass of groups: their keys, and their state at an offset in their rows.
func (w *Writer) WriteGroups(keys *pass.Packed, rows []pass.Row, offset int) error {
	w.begin(keys)
	return w.write(ofGroups, keys, rows, offset)
}

// Parts returns the part that each of a pass of keys would go to. It is valid until the next call of any method.
func (w *Writer) Parts(keys *pass.Packed) []uint32 {
	parts := w.hash(keys)
	for i, hash := range parts {
		parts[i] = uint32(uint64(hash) >> (32 - w.bits))
	}
	return parts
}

func (w *Writer) hash(keys *pass.Packed) []uint32 {
	hashes := column.Scratch(&w.hashes, keys.N)
	w.routines.Hash(hashes, keys.Words, keys.Stride, w.seed)
	return hashes
}

// begin lists the fields that every record has.
func (w *Writer) begin(keys *pass.Packed) {
	w.fields = append(w.fields[:0], field{}, field{})
	if keys.HasLong() {
		sizes := column.Scratch(&w.sizes, keys.N)
		clear(sizes)
		for _, long := range keys.Long {
			for n, i := range long.Rows {
				sizes[i] += uint64(long.Texts[n].Size)
			}
		}
		w.fields[textField] = wordField(sizes)
	}
	w.markNulls(keys.Nulls, keyIsNull, keys.N)
	for j := range w.shape.Key.Words {
		w.fields = append(w.fields, wordField(keys.Word(j)))
	}
}

func (w *Writer) markNulls(rows []uint32, bit uint64, n int) {
	if len(rows) == 0 {
		return
	}
	nulls := column.Scratch(&w.nulls, n)
	if w.fields[nullField].data == nil {
		clear(nulls)
		w.fields[nullField] = wordField(nulls)
	}
	for _, i := range rows {
		nulls[i] |= bit
	}
}

func (w *Writer) write(k kind, keys *pass.Packed, states []pass.Row, offset int) error {
	if err := w.widen(k); err != nil {
		return err
	}
	hashes := w.hash(keys)
	records, sizes := column.Scratch((*[]uintptr)(&w.records), keys.N), cast.Slice[uint64](w.fields[textField].data)
	clear(w.copied)

	for from := 0; from < keys.N; {
		to := from + w.place(records[from:], hashes[from:], sizes[min(from, len(sizes)):])
		w.fill(records[from:to], from, keys, states, offset)
		if from = to; to == keys.N {
			break
		}
		part := int(uint64(hashes[to]) >> (32 - w.bits))
		if w.buffers[part].records > 0 {
			if err := w.seal(part); err != nil {
				return err
			}
			continue
		}
		// The record is larger than a buffer.
		start := countBytes + len(w.format)
		chunk := make([]byte, start+w.fixed+int(sizes[to]))
		records[to] = addressOf(chunk[start:])
		w.fill(records[to:to+1], to, keys, states, offset)
		putHeader(chunk, 1, w.format)
		if err := w.sink(part, chunk, int(sizes[to])); err != nil {
			return err
		}
		from++
	}
	return nil
}

// widen makes the buffers take records of a kind, with fields that hold the pass's values.
func (w *Writer) widen(k kind) error {
	wanted := w.formats[k]
	for i, width := range wanted.widths() {
		if width < 8 {
			wanted.widths()[i] = max(width, w.fields[i].neededWidth())
		}
	}
	if bytes.Equal(wanted, w.format) {
		return nil
	}
	if err := w.Flush(); err != nil {
		return err
	}
	w.format = slices.Clone(wanted)
	w.fixed = w.shape.fixedBytes(wanted)
	for part := range w.buffers {
		w.empty(part)
	}
	return nil
}

// place gives records their addresses until one does not fit in its buffer, and returns how many did. sizes may be empty.
func (w *Writer) place(records addresses, hashes []uint32, sizes []uint64) int {
	buffers, shift, fixed := w.buffers, uint(32-w.bits)&63, uintptr(w.fixed)
	records = records[:len(hashes)]
	if len(sizes) == 0 {
		for i, hash := range hashes {
			b := &buffers[uint64(hash)>>shift]
			if b.next+fixed >= b.end {
				return i
			}
			records[i], b.next, b.records = b.next, b.next+fixed, b.records+1
		}
		return len(hashes)
	}
	for i, size := range sizes[:len(hashes)] {
		b := &buffers[uint64(hashes[i])>>shift]
		if size += uint64(fixed); size >= uint64(b.end-b.next) {
			return i
		}
		records[i], b.next, b.records = b.next, b.next+uintptr(size), b.records+1
	}
	return len(hashes)
}

// fill writes some records of the pass, which start with the given one.
func (w *Writer) fill(at addresses, first int, keys *pass.Packed, states []pass.Row, stateOffset int) {
	records, offset := at.rows(), 0
	for i, width := range w.format.widths() {
		w.fields[i].from(first).store(records, offset, width)
		offset += int(width)
	}
	if size := w.shape.StateBytes; states != nil && size > 0 {
		for i, record := range records {
			copy(bytesAt(record, offset, size), bytesAt(states[first+i], stateOffset, size))
		}
	}
	if w.fields[textField].data == nil {
		return
	}
	for c := range keys.Long {
		long, n := &keys.Long[c], w.copied[c]
		for ; n < len(long.Rows) && int(long.Rows[n]) < first+len(records); n++ {
			i, text := int(long.Rows[n])-first, long.Texts[n].Bytes()
			copy(bytesAt(records[i], w.fixed, len(text)), text)
			at[i] += uintptr(len(text))
		}
		w.copied[c] = n
	}
}

func (w *Writer) empty(part int) {
	start := addressOf(w.memory[part*w.bufferBytes:])
	w.buffers[part] = buffer{next: start + uintptr(countBytes+len(w.format)), end: start + uintptr(w.bufferBytes)}
}

func (w *Writer) seal(part int) error {
	b, chunk := w.buffers[part], w.memory[part*w.bufferBytes:]
	chunk = chunk[:b.next-addressOf(chunk)]
	putHeader(chunk, b.records, w.format)
	w.empty(part)
	return w.sink(part, chunk, 0)
}

// Flush hands on all the records that are in buffers.
func (w *Writer) Flush() error {
	for part := range w.buffers {
		if w.buffers[part].records == 0 {
			continue
		}
		if err := w.seal(part); err != nil {
			return err
		}
	}
	return nil
}
