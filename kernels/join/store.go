package join

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/keytable"
	"github.com/blockagg/blockagg/internal/pass"
)

// A store holds the values of a dimension's rows, which are numbered from 1.
type store struct {
	source    *blocks.Source
	rows      pass.Keys
	isPadded  bool        // it has a row 0, of nulls
	codebooks []*codebook // for each value; nil unless it is stored as codes

	columns []*column.Column // that are about to be appended
}

func dictionaryOf(typ arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: column.ValueType(typ)}
}

// newStore returns one that must be closed, even with an error.
func newStore(s settings, source *blocks.Source, fields []arrow.Field, t *terms) (st *store, err error) {
	st = &store{source: source, isPadded: t.kind == Left, codebooks: make([]*codebook, len(fields))}
	env := s.newEnv(source)
	env.Verbatim, fields = true, slices.Clone(fields)
	for i, field := range fields {
		if !t.isCoded[i] {
			continue
		}
		if st.codebooks[i], err = newCodebook(s, field); err != nil {
			return st, err
		}
		fields[i].Type = arrow.PrimitiveTypes.Int32
	}
	if st.rows, err = keytable.New(env, fields, 0); err != nil || !st.isPadded {
		return st, err
	}
	nulls := make([]*column.Column, len(fields))
	for i, field := range fields {
		if nulls[i], err = blankRow(env, field.Type, []uint32{0}); err != nil {
			return st, err
		}
	}
	_, err = st.rows.Append(nulls, column.Window{N: 1})
	return st, err
}

// blankRow returns a column of one row, which is zero or empty unless it is listed as null.
func blankRow(env pass.Env, typ arrow.DataType, nulls []uint32) (*column.Column, error) {
	var out column.Output // on the Go heap, so it needs no release
	var data arrow.ArrayData
	typ = column.OutputType(column.ValueType(typ))
	if layout := column.LayoutOf(typ); layout.Kind.IsBytes() {
		data = out.FromStrings(typ, make([][]byte, 1), nulls)
	} else {
		data = out.FromFixed(typ, cast.Bytes(make([]uint64, layout.Width))[:layout.Width], nulls)
	}
	if err := out.Err(); err != nil {
		return nil, err
	}
	c := column.New(arrow.Field{Type: typ}, env.Routines)
	return c, c.Bind(data, 0, 1)
}

// prepare readies a window, which starts at row 0, for append. It changes no row.
func (st *store) prepare(values []*column.Column, w column.Window, reserve reserver) (err error) {
	st.columns = append(st.columns[:0], values...)
	for i, book := range st.codebooks {
		if book == nil {
			continue
		}
		if err := reserve(book.source, book.texts, values[i:i+1], w); err != nil {
			return err
		}
		if st.columns[i], err = book.encode(values[i:i+1], w); err != nil {
			return err
		}
		book.source.Settle()
	}
	return reserve(st.source, st.rows, st.columns, w)
}

func (st *store) append(w column.Window) error {
	_, err := st.rows.Append(st.columns, w)
	return err
}

// close may be called on nil.
func (st *store) close() {
	for i := 0; st != nil && i < len(st.codebooks); i++ {
		if book := st.codebooks[i]; book != nil {
			book.source.Close()
		}
	}
}

// A fetcher reads a store that no longer changes, for one goroutine.
type fetcher struct {
	*store
	view    pass.View
	texts   []pass.View       // of each codebook
	entries []arrow.ArrayData // likewise, where it has them
	sizes   pass.Sizes
	ids     []uint32
	found   *pass.Groups
	// ownsTexts gives each array a dictionary of its own.
	ownsTexts bool
}

// newFetcher returns one for some of the values.
func (st *store) newFetcher(source *blocks.Source, values []int) (f *fetcher, err error) {
	f = &fetcher{store: st, texts: make([]pass.View, len(st.codebooks)), entries: make([]arrow.ArrayData, len(st.codebooks))}
	for i, book := range st.codebooks {
		if book == nil || !slices.Contains(values, i) {
			continue
		}
		if f.texts[i], err = book.texts.View(source, nil); err != nil {
			return nil, err
		}
	}
	f.view, err = st.rows.View(source, nil)
	return f, err
}

// seek turns to as many of some rows as have their long strings in so many bytes, and returns how many. That is at least one.
func (f *fetcher) seek(numbers []uint32, bytes int64) int {
	ids := numbers
	if !f.isPadded {
		ids = column.Scratch(&f.ids, len(numbers))
		for i, number := range numbers {
			ids[i] = number - 1
		}
	}
	f.found = f.view.Select(ids)
	f.view.Measure(&f.sizes, f.found)
	for i, texts := range f.texts {
		if texts != nil && f.entries[i] == nil && !f.ownsTexts {
			f.entries[i] = f.codebooks[i].entriesFor(len(ids), texts)
		}
		if texts != nil && f.entries[i] == nil {
			codes := f.view.EmitColumn(new(column.Output), i, f.found)
			texts.Measure(&f.sizes, texts.Select(codesOf(codes)))
		}
	}
	f.sizes.Cut(f.found, 0, bytes)
	return len(f.found.Rows)
}

func codesOf(data arrow.ArrayData) []uint32 {
	return cast.Slice[uint32](data.Buffers()[1].Bytes())[data.Offset():][:data.Len()]
}

// hideNulls gives nulls the code of another row, so that they add no entry to a dictionary. If all are null, it returns none.
func hideNulls(codes []uint32, data arrow.ArrayData) []uint32 {
	if data.NullN() == 0 {
		return codes
	}
	validity := data.Buffers()[0].Bytes()
	for some, code := range codes {
		if bitutil.BitIsNotSet(validity, some) {
			continue
		}
		for i := range codes {
			if bitutil.BitIsNotSet(validity, i) {
				codes[i] = code
			}
		}
		return codes
	}
	return nil
}

// fetch copies one value of those rows into an array of typ.
func (f *fetcher) fetch(out *column.Output, value int, typ arrow.DataType) arrow.ArrayData {
	data, book := f.view.EmitColumn(out, value, f.found), f.codebooks[value]
	if book == nil || out.Err() != nil {
		return data
	}
	buffers, entries := slices.Clone(data.Buffers()), f.entries[value]
	if texts := f.texts[value]; entries == nil {
		codes := codesOf(data)
		if !book.isList {
			codes = hideNulls(codes, data)
		}
		var indices *memory.Buffer
		if indices, entries = book.emit(out, texts, codes); out.Err() != nil {
			return nil
		}
		if len(codes) > 0 {
			buffers[1] = indices
		}
	}
	coded := array.NewDataWithDictionary(typ, data.Len(), buffers, data.NullN(), 0, entries.(*array.Data))
	defer coded.Release()
	return out.Adopt(array.MakeFromData(coded))
}
