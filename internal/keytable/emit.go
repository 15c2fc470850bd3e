package keytable

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/simd"
)

func (t *table) Measure(all *pass.Sizes, g *pass.Groups) {
	for _, k := range t.columns {
		if len(g.Rows) > k.mostRows {
			all.Of(g)[k.mostRows] += int64(t.Knobs.OutputBytes) // which cuts the batch there
		}
		if k.nullBytes > 0 {
			sizes := all.Of(g)
			for i, row := range g.Rows {
				if !pass.IsLong(*pass.At[uint64](row, 8*k.word+8)) {
					sizes[i] += k.nullBytes
				}
			}
		}
	}
	if !t.inArena {
		return
	}
	sizes := all.Of(g)
	for _, k := range t.strings {
		for i, row := range g.Rows {
			if hi := *pass.At[uint64](row, 8*k.word+8); pass.IsLong(hi) {
				sizes[i] += max(int64(pass.LongSize(hi)), k.nullBytes)
			}
		}
	}
}

func (t *table) Discard(g *pass.Groups) {
	if !t.inArena {
		return
	}
	for _, k := range t.strings {
		for _, row := range g.Rows {
			if s := pass.At[[2]uint64](row, 8*k.word); pass.IsLong(s[1]) {
				t.arena.Free(blocks.Ref(s[0]), pass.LongSize(s[1]))
			}
		}
	}
}

func (t *table) Emit(out *column.Output, g *pass.Groups) []arrow.ArrayData {
	arrays := make([]arrow.ArrayData, len(t.columns))
	for i := range arrays {
		arrays[i] = t.EmitColumn(out, i, g)
	}
	return arrays
}

func (t *table) EmitColumn(out *column.Output, key int, g *pass.Groups) arrow.ArrayData {
	k := t.columns[key]
	if typ, ok := k.field.Type.(*arrow.DictionaryType); ok {
		return t.emitDictionary(out, k, typ, g)
	}
	return t.emitValues(out, k, k.field.Type, g)
}

func (t *table) Nulls(key int, g *pass.Groups) []uint32 { return t.nullsOf(t.columns[key], g) }

func (t *table) Texts(key int, g *pass.Groups) [][]byte { return t.textsOf(t.columns[key], g.Rows) }

// nullsOf lists in t.nulls the groups whose value of k is null.
func (t *table) nullsOf(k *keyColumn, g *pass.Groups) []uint32 {
	switch {
	case !k.hadNull:
		t.nulls = t.nulls[:0]
	case k.Kind.IsBytes():
		t.nulls = rowsWith(&t.nulls, g.Rows, 8*k.word+8, ^uint64(0), 0)
	case t.nullByTag:
		t.nulls = slices.DeleteFunc(rowsWith(&t.nulls, g.Rows, 0, ^uint64(0), 0), func(i uint32) bool {
			_, isNull := slices.BinarySearch(t.nullIDs, g.IDs[i])
			return !isNull
		})
	default:
		t.nulls = rowsWith(&t.nulls, g.Rows, 8*k.nullWord, k.nullBit, k.nullBit)
	}
	return t.nulls
}

// rowsWith lists, with no branch, the rows whose word at an offset has the given bits under a mask.
func rowsWith(scratch *[]uint32, rows []pass.Row, offset int, mask, bits uint64) []uint32 {
	list, n := column.Scratch(scratch, len(rows)), 0
	for i, row := range rows {
		if list[n] = uint32(i); *pass.At[uint64](row, offset)&mask == bits {
			n++
		}
	}
	return list[:n]
}

func (t *table) emitValues(out *column.Output, k *keyColumn, typ arrow.DataType, g *pass.Groups) *array.Data {
	n, nulls := len(g.Rows), t.nullsOf(k, g)
	switch plain := column.IsPlain(typ); {
	case k.Kind == column.Bytes && plain:
		return emitStrings[int32](t, out, k, typ, g.Rows, nulls)
	case k.Kind == column.LargeBytes && plain:
		return emitStrings[int64](t, out, k, typ, g.Rows, nulls)
	case k.Kind.IsBytes():
		return out.FromStrings(typ, t.textsOf(k, g.Rows), nulls)
	case k.Kind != column.Bool && plain, k.binaryBytes == k.Width && typ.ID() == arrow.FIXED_SIZE_BINARY:
		buffer := out.Buffer(n * k.Width)
		k.unpack(buffer.Bytes(), g.Rows)
		return out.Array(typ, n, nulls, buffer)
	}
	values := make([]byte, n*k.Width)
	k.unpack(values, g.Rows)
	if k.binaryBytes == 0 {
		return out.FromFixed(typ, values, nulls)
	}
	texts := make([][]byte, n)
	for i := range texts {
		texts[i] = values[i*k.Width:][:k.binaryBytes]
	}
	return out.FromStrings(typ, texts, nulls)
}

// textsOf returns k's string in each row.
func (t *table) textsOf(k *keyColumn, rows []pass.Row) [][]byte {
	texts, short := make([][]byte, len(rows)), make([]byte, 16*len(rows))
	for i, row := range rows {
		s := pass.At[[2]uint64](row, 8*k.word)
		if pass.IsLong(s[1]) {
			texts[i] = t.longString(s[0], s[1])
			continue
		}
		binary.LittleEndian.PutUint64(short[16*i:], s[0])
		binary.LittleEndian.PutUint64(short[16*i+8:], s[1])
		texts[i] = short[16*i:][:max(s[1]>>56, 1)-1]
	}
	return texts
}

// unpack copies k's fixed-width value in each row to values.
func (k *keyColumn) unpack(values []byte, rows []pass.Row) {
	switch offset := 8 * k.word; k.Width {
	case 1:
		unpack(values, rows, offset, k.shift)
	case 2:
		unpack(cast.Slice[uint16](values), rows, offset, k.shift)
	case 4:
		unpack(cast.Slice[uint32](values), rows, offset, k.shift)
	case 8:
		pass.Gather(cast.Slice[uint64](values), rows, offset)
	case 16:
		pass.Gather(cast.Slice[[2]uint64](values), rows, offset)
	case 24:
		pass.Gather(cast.Slice[[3]uint64](values), rows, offset)
	default:
		pass.Gather(cast.Slice[[4]uint64](values), rows, offset)
	}
}

func unpack[T uint8 | uint16 | uint32](dst []T, rows []pass.Row, offset, shift int) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = T(*pass.At[uint64](row, offset) >> (shift & 63))
	}
}

func emitStrings[T int32 | int64](t *table, out *column.Output, k *keyColumn, typ arrow.DataType, rows []pass.Row, nulls []uint32) *array.Data {
	offsetBuffer := out.Buffer((len(rows) + 1) * k.Width)
	offsets, total := cast.Slice[T](offsetBuffer.Bytes()), int64(0)
	offsets[0] = 0
	for i, row := range rows {
		hi := *pass.At[uint64](row, 8*k.word+8)
		if pass.IsLong(hi) {
			total += int64(pass.LongSize(hi))
		} else {
			total += max(int64(hi>>56), 1) - 1
		}
		offsets[i+1] = T(total)
	}
	if int64(T(total)) != total || total > math.MaxInt {
		out.Fail(fault.New(fault.ErrLimit, "column %q: %d bytes do not fit in one %s array: ask for fewer keys", k.field.Name, total, typ))
		return nil
	}
	textBuffer := out.Buffer(int(total))
	text := textBuffer.Bytes()
	for i, row := range rows {
		s, dst := pass.At[[2]uint64](row, 8*k.word), text[offsets[i]:]
		switch {
		case pass.IsLong(s[1]):
			copy(dst, t.longString(s[0], s[1]))
		case len(dst) >= 16: // the next strings overwrite the excess
			binary.LittleEndian.PutUint64(dst, s[0])
			binary.LittleEndian.PutUint64(dst[8:], s[1])
		default:
			var short [16]byte
			binary.LittleEndian.PutUint64(short[:], s[0])
			binary.LittleEndian.PutUint64(short[8:], s[1])
			copy(dst, short[:])
		}
	}
	return out.Array(typ, len(rows), nulls, offsetBuffer, textBuffer)
}

// emitDictionary gives the batch a dictionary of its own distinct values, which a second table finds.
func (t *table) emitDictionary(out *column.Output, k *keyColumn, typ *arrow.DictionaryType, g *pass.Groups) arrow.ArrayData {
	if len(t.columns) == 1 && !t.appended && isIncreasing(g.IDs) {
		return t.emitLoneDictionary(out, k, typ, g)
	}
	var plain column.Output
	defer plain.Release()
	values := t.emitValues(&plain, k, typ.ValueType, g)
	if plain.Err() != nil {
		out.Fail(plain.Err())
		return nil
	}
	indices := out.Buffer(4 * len(g.Rows))
	clear(indices.Bytes())
	entries, err := t.distinct(out, values, t.nulls, cast.Slice[uint32](indices.Bytes()))
	if err != nil {
		out.Fail(err)
		return nil
	}
	data := out.Array(typ, len(g.Rows), t.nulls, indices)
	data.SetDictionary(entries)
	return data
}

func isIncreasing(ids []uint32) bool {
	for i := 1; i < len(ids); i++ {
		if ids[i] <= ids[i-1] {
			return false
		}
	}
	return true
}

// emitLoneDictionary needs no second table: different groups of a lone key column have different values.
func (t *table) emitLoneDictionary(out *column.Output, k *keyColumn, typ *arrow.DictionaryType, g *pass.Groups) arrow.ArrayData {
	buffer, nulls := out.Buffer(4*len(g.Rows)), t.nullsOf(k, g)
	indices, valid := cast.Slice[uint32](buffer.Bytes()), g
	for i := range indices {
		indices[i] = uint32(i)
	}
	if len(nulls) > 0 { // only one group can be null
		at := int(nulls[0])
		copy(indices[at+1:], indices[at:])
		indices[at] = 0
		valid = &pass.Groups{IDs: slices.Concat(g.IDs[:at], g.IDs[at+1:]), Rows: slices.Concat(g.Rows[:at], g.Rows[at+1:])}
	}
	data := out.Array(typ, len(g.Rows), nulls, buffer)
	data.SetDictionary(t.emitValues(out, k, typ.ValueType, valid))
	return data
}

// distinct returns the distinct values that are not null, and sets each row's index among them.
func (t *table) distinct(out *column.Output, values arrow.ArrayData, nulls, indices []uint32) (arrow.ArrayData, error) {
	opts := blocks.Options{BlockBytes: min(max(64*values.Len(), 2<<10), t.Source.BlockBytes())}
	env := pass.Env{Routines: t.Routines, Source: blocks.NewSource(opts), Seed: simd.Mix(t.Seed), Verbatim: t.Verbatim}
	defer env.Source.Close()
	field := arrow.Field{Type: values.DataType()}
	entries, err := New(env, []arrow.Field{field}, 0)
	if err != nil {
		return nil, err
	}
	input := []*column.Column{column.New(field, t.Routines)}
	if err := input[0].Bind(values, 0, values.Len()); err != nil {
		return nil, err
	}
	var buffer []uint32
	for valid := range slices.Chunk(column.Complement(&buffer, nulls, values.Len()), column.PassRows) {
		g, err := entries.Intern(input, column.Window{N: len(valid), Sel: valid})
		if err != nil {
			return nil, err
		}
		for i, id := range g.PerRow().IDs {
			indices[valid[i]] = id
		}
	}
	return entries.Emit(out, entries.Range(0, entries.Len()))[0], nil
}
