package accumulators

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/floatorder"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/simd"
)

// pairTextBytes is the most text that is copied for one call of the table. A longer string goes alone, uncopied.
const pairTextBytes = 32 << 10

// Types that a table compares only as bytes. Being no integers, they get no direct array, whose memory need would miss.
var (
	oneWord   = arrow.FixedWidthTypes.DayTimeInterval
	twoWords  = &arrow.Decimal128Type{Precision: 38}
	fourWords = &arrow.Decimal256Type{Precision: 76}
)

var integersByWidth = map[int]arrow.DataType{
	1: arrow.PrimitiveTypes.Int8, 2: arrow.PrimitiveTypes.Int16, 4: arrow.PrimitiveTypes.Int32, 8: arrow.PrimitiveTypes.Int64,
}

// pairs is the set of (group id, value) that an input has had. An id and a value
// of up to 8 bytes are packed into one key column; a longer value has a second.
// With no memory limit, an integer and its id are instead two integer keys, so that small ranges need no hashing.
type pairs struct {
	in         *input
	env        pass.Env // whose Source is the table's own, so that closing it frees the table
	memory     poolAllocator
	fields     []arrow.Field
	stateBytes int // of each pair
	asIntegers bool
	table      pass.Keys
	dropped    int   // how many pairs have been shed
	scratch    int64 // what an empty table counts
	failure    error

	columns      []*column.Column
	arrays       []*array.Data
	words, wides []uint64
	text         []byte
	texts        [][]byte
	fresh        []uint32
	counted      []bool
}

func newPairs(env pass.Env, in *input, stateBytes int) (*pairs, error) {
	s := &pairs{in: in, stateBytes: stateBytes, env: env, memory: poolAllocator{env.Source.NewPool()}}
	types := []arrow.DataType{oneWord}
	switch {
	case in.Kind.IsInteger() && env.Source.Limit() == 0:
		s.asIntegers, types = true, []arrow.DataType{arrow.PrimitiveTypes.Uint32, integersByWidth[in.Width]}
	case in.Kind.IsBytes():
		types = append(types, arrow.BinaryTypes.LargeBinary)
	case in.Width == 8:
		types[0] = twoWords
	case in.Width == 16:
		types = append(types, twoWords)
	case in.Width == 32:
		types = append(types, fourWords)
	}
	for _, typ := range types {
		field := arrow.Field{Name: in.field.Name, Type: typ}
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(nil), memory.NewBufferBytes(nil)}
		s.fields, s.columns = append(s.fields, field), append(s.columns, column.New(field, env.Routines))
		s.arrays = append(s.arrays, array.NewData(typ, column.PassRows, buffers, nil, 0, 0))
	}
	if s.open(); s.failure != nil {
		return nil, s.failure
	}
	if in.Kind.IsBytes() { // need reads the column before add has bound it
		if err := s.bind(1, 1, make([]byte, 16), nil); err != nil {
			return nil, err
		}
	}
	s.scratch = s.env.Source.Bytes()
	return s, env.Source.Charge(s.scratch + s.packingBytes())
}

// packingBytes bounds words, fresh and counted, and what a second key column takes.
func (s *pairs) packingBytes() int64 {
	const always = 2*wordListBytes + rowListBytes + column.PassRows + 1
	switch {
	case s.in.Kind.IsBytes():
		return always + wordListBytes + 8 + textListBytes + pairTextBytes
	case s.in.Width > 8:
		return always + int64(s.in.Width)*column.PassRows
	}
	return always
}

func (s *pairs) open() {
	s.env.Source = blocks.NewSource(blocks.Options{Allocator: s.memory, BlockBytes: s.env.Source.BlockBytes()})
	s.table, s.failure = s.env.NewKeys(s.env, s.fields, s.stateBytes)
	s.dropped = 0
}

func (s *pairs) clear() {
	s.env.Source.Close()
	s.open()
}

// bind points a key column at n values, or at their offsets and text.
func (s *pairs) bind(key, n int, values, text []byte) error {
	buffers := s.arrays[key].Buffers()
	buffers[1].Reset(values)
	buffers[2].Reset(text)
	return s.columns[key].Bind(s.arrays[key], 0, n)
}

// A pairVisitor takes some rows, the pair of each, and those of the rows whose pair is new.
type pairVisitor func(rows []uint32, found *pass.Groups, fresh []uint32) error

// add adds the pairs of the listed rows of in, which ascend, in one or more steps.
func (s *pairs) add(in *input, ids, rows []uint32, visit pairVisitor) error {
	if s.failure != nil {
		return s.failure
	}
	if s.table.Len() > pass.MaxGroups-len(rows) {
		return fault.New(fault.ErrLimit, "column %q: one table counts at most %d distinct values over all its groups", s.in.field.Name, pass.MaxGroups)
	}
	for len(rows) > 0 {
		n, err := s.pack(in, ids, rows)
		if err != nil {
			return err
		}
		before := s.table.Len()
		g, err := s.table.Intern(s.columns, column.Window{N: n})
		if err != nil {
			return err
		}
		if err := visit(rows[:n], g, s.appendFresh(column.Scratch(&s.fresh, n)[:0], rows[:n], g, before)); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// pack binds the key columns to the pairs of the first rows, and returns how many it took.
func (s *pairs) pack(in *input, ids, rows []uint32) (n int, err error) {
	n = len(rows)
	words := column.Scratch(&s.words, 2*n)
	switch {
	case s.asIntegers:
		owners, values := cast.Bytes(ids), in.Values()
		if int(rows[n-1]) != n-1 {
			owners, values = cast.Bytes(words[:n]), cast.Bytes(words[n:])
			moversOf(4).pick(owners, cast.Bytes(ids), rows)
			moversOf(in.Width).pick(values, in.Values(), rows)
		}
		return n, errors.Join(s.bind(0, n, owners, nil), s.bind(1, n, values, nil))
	case in.Kind.IsBytes():
		n, err = s.packTexts(in, rows)
	case in.Width > 8:
		wides := column.Scratch(&s.wides, n*in.Width/8)
		moversOf(in.Width).pick(cast.Bytes(wides), in.Values(), rows)
		err = s.bind(1, n, cast.Bytes(wides), nil)
	case in.Width == 8:
		keyBits(words, in, rows, 2)
		for k, i := range rows {
			words[2*k+1] = uint64(ids[i])
		}
		return n, s.bind(0, n, cast.Bytes(words), nil)
	default:
		keyBits(words, in, rows, 1)
		for k, i := range rows {
			words[k] |= uint64(ids[i]) << 32
		}
		return n, s.bind(0, n, cast.Bytes(words), nil)
	}
	if err != nil {
		return 0, err
	}
	for k, i := range rows[:n] {
		words[k] = uint64(ids[i])
	}
	return n, s.bind(0, n, cast.Bytes(words), nil)
}

func (s *pairs) packTexts(in *input, rows []uint32) (int, error) {
	texts, offsets := column.Scratch(&s.texts, len(rows)), column.Scratch(&s.wides, len(rows)+1)
	in.Strings(texts, rows)
	if offsets[0], offsets[1] = 0, uint64(len(texts[0])); len(texts[0]) > pairTextBytes {
		return 1, s.bind(1, 1, cast.Bytes(offsets), texts[0])
	}
	n, size := 0, 0
	for ; n < len(texts) && len(texts[n]) <= pairTextBytes-size; n++ {
		size += len(texts[n])
		offsets[n+1] = uint64(size)
	}
	if size > len(s.text) {
		s.text = make([]byte, min(2*size, pairTextBytes))
	}
	for k, text := range texts[:n] {
		copy(s.text[offsets[k]:], text)
	}
	return n, s.bind(1, n, cast.Bytes(offsets), s.text[:size])
}

// appendFresh appends the first row of each pair whose id is at least before.
func (s *pairs) appendFresh(fresh, rows []uint32, g *pass.Groups, before int) []uint32 {
	switch added := s.table.Len() - before; added {
	case 0:
		return fresh
	case len(rows):
		return append(fresh, rows...)
	}
	// Old pairs share place 0, which starts as counted, so that the loop needs no branch.
	counted, k := column.Scratch(&s.counted, len(rows)+1), len(fresh)
	clear(counted)
	counted[0], fresh = true, fresh[:k+len(rows)]
	for j, id := range g.PerRow().IDs {
		place := max(int(id)-before+1, 0)
		if fresh[k] = rows[j]; !counted[place] {
			k++
		}
		counted[place] = true
	}
	return fresh[:k]
}

// largestShared is the size past which an arena gives a string a block of exactly its size.
func (s *pairs) largestShared() int { return max(s.env.Source.BlockBytes()/8, simd.InlineString) }

// need bounds the bytes that adding so much input allocates. So many of its bytes are in strings past largestShared.
func (s *pairs) need(input load, large int64) int64 {
	if s.failure != nil {
		return 0
	}
	bytes := s.table.Need(s.columns, column.Window{}, input.values) + large
	if shared := input.longBytes - large; s.in.Kind.IsBytes() && shared > 0 {
		// The bounds of Arena.Need for the table's arena, whose next block is 2 KiB or at most twice one that it has.
		full := int64(s.env.Source.BlockBytes())
		next := min(max(2*(s.env.Source.Bytes()-s.scratch), 2<<10), full)
		bytes += min(4*shared+next, shared+shared/4+3*full)
	}
	return bytes
}

// shed frees the given share of the pairs. None can be added afterwards, until clear.
func (s *pairs) shed(share float64) {
	if s.failure != nil || share == 0 {
		return
	}
	if share >= 1 {
		if s.table.Len() > 0 {
			s.clear()
		}
		return
	}
	end := int(share * float64(s.table.Len()))
	for at := s.dropped; at < end && s.in.Kind.IsBytes(); at += column.PassRows {
		s.table.Discard(s.table.Range(at, min(end-at, column.PassRows)))
	}
	if end > s.dropped {
		s.table.Drain(end)
		s.dropped = end
	}
}

// keyBits widens the listed values to words that are equal if the values are as keys. Adding 0 turns -0 into +0.
func keyBits(dst []uint64, in *input, rows []uint32, stride int) {
	switch data := in.Values(); {
	case in.Kind == column.Float64:
		for k, values := 0, cast.Slice[float64](data); k < len(rows); k++ {
			dst[k*stride] = floatorder.Rank64(values[rows[k]] + 0)
		}
	case in.Kind == column.Float32:
		for k, values := 0, cast.Slice[float32](data); k < len(rows); k++ {
			dst[k*stride] = uint64(floatorder.Rank32(values[rows[k]] + 0))
		}
	case in.Width == 1:
		widenBits[uint8](dst, data, rows, stride)
	case in.Width == 2:
		widenBits[uint16](dst, data, rows, stride)
	case in.Width == 4:
		widenBits[uint32](dst, data, rows, stride)
	default:
		widenBits[uint64](dst, data, rows, stride)
	}
}

func widenBits[T uint8 | uint16 | uint32 | uint64](dst []uint64, data []byte, rows []uint32, stride int) {
	values := cast.Slice[T](data)
	for k, i := range rows {
		dst[k*stride] = uint64(values[i])
	}
}
