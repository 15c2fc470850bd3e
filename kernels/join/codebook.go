package join

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/keytable"
	"github.com/blockagg/blockagg/internal/pass"
)

// A codebook numbers the texts of a column, so that all who read the store can share one dictionary.
type codebook struct {
	settings
	field  arrow.Field
	source *blocks.Source
	texts  pass.Keys
	rows   int // that have a text
	// isList says that texts hardly repeated, so each now gets a new code, with no hashing.
	isList, mayList bool

	fetched atomic.Int64
	once    sync.Once
	entries arrow.ArrayData // of all the texts; nil if they are too many

	codes         *column.Column
	narrower      column.Narrower
	reader        column.Reader
	ids, numbered []uint32
}

// newCodebook returns one whose source must be closed, even with an error.
func newCodebook(s settings, field arrow.Field) (b *codebook, err error) {
	b = &codebook{settings: s, field: field, codes: column.New(arrow.Field{Type: arrow.PrimitiveTypes.Int32}, s.routines)}
	// Under a limit, room is set aside in the table that there is.
	b.field.Type, b.mayList = dictionaryOf(field.Type), !column.IsDictionary(field.Type) && s.budget.Limit() == 0
	if err := b.start(); err != nil {
		return b, err
	}
	// The slot of a null has code 0, so that must be some text.
	empty, err := blankRow(s.newEnv(b.source), b.field.Type, nil)
	if err == nil {
		_, err = b.texts.Intern([]*column.Column{empty}, column.Window{N: 1})
	}
	return b, err
}

func (b *codebook) start() (err error) {
	b.source = b.newSource()
	env := b.newEnv(b.source)
	env.Verbatim = true
	b.texts, err = keytable.New(env, []arrow.Field{b.field}, 0)
	return err
}

// encode returns a column that has the code of each row of a window, at that row.
func (b *codebook) encode(texts []*column.Column, w column.Window) (*column.Column, error) {
	var out column.Output
	n, nulls := w.Row(w.N-1)+1, []uint32(nil)
	if texts[0].MayHaveNulls() {
		b.reader.Seek(texts[0], column.Window{N: n})
		nulls = b.reader.Nulls
		b.narrower.DropNulls(texts, w)
	}
	buffer := memory.NewBufferBytes(cast.Bytes(column.Scratch(&b.numbered, n)))
	clear(b.numbered)
	if w = b.narrower.Rest(w); w.N > 0 {
		ids, err := b.number(texts, w)
		if err != nil {
			return nil, err
		}
		codes := cast.Slice[uint32](buffer.Bytes())
		if w.Sel == nil {
			copy(codes, ids)
		}
		for i, row := range w.Sel {
			codes[row] = ids[i]
		}
	}
	return b.codes, b.codes.Bind(out.Array(arrow.PrimitiveTypes.Int32, n, nulls, buffer), 0, n)
}

func (b *codebook) number(texts []*column.Column, w column.Window) (ids []uint32, err error) {
	const trialRows, trialBytes = 4096, 4 << 20
	if b.mayList && b.rows >= trialRows && b.texts.Len() > b.rows/16*15 && b.texts.Bytes() < trialBytes {
		if err := b.becomeList(); err != nil {
			return nil, err
		}
	}
	if b.rows += w.N; b.isList {
		ids = column.Sequence(&b.ids, b.texts.Len(), w.N)
		_, err = b.texts.Append(texts, w)
		return ids, err
	}
	g, err := b.texts.Intern(texts, w)
	if err != nil {
		return nil, err
	}
	return g.PerRow().IDs, nil
}

func (b *codebook) becomeList() error {
	var out column.Output
	all := b.texts.Emit(&out, b.texts.Range(0, b.texts.Len()))[0].Dictionary()
	b.source.Close()
	b.isList, b.mayList, b.field.Type = true, false, all.DataType()
	known := column.New(b.field, b.routines)
	err := cmp.Or(b.start(), known.Bind(all, 0, all.Len()))
	for start := 0; start < all.Len() && err == nil; start += column.PassRows {
		_, err = b.texts.Append([]*column.Column{known}, column.Window{Start: start, N: min(column.PassRows, all.Len()-start)})
	}
	return err
}

// emit returns the texts of some codes as a dictionary's indices and entries.
func (b *codebook) emit(out *column.Output, texts pass.View, codes []uint32) (*memory.Buffer, arrow.ArrayData) {
	data := texts.EmitColumn(out, 0, texts.Select(codes))
	switch {
	case out.Err() != nil:
		return nil, nil
	case b.isList:
		return out.Clone(cast.Bytes(column.Sequence(new([]uint32), 0, len(codes)))), data
	}
	return data.Buffers()[1], data.Dictionary()
}

// entriesFor counts rows that are fetched, and returns the shared dictionary once they repay copying it, if it fits.
// Any goroutine may call it, with a view of its own, once no text is added.
func (b *codebook) entriesFor(rows int, texts pass.View) arrow.ArrayData {
	const mostBytes = 1 << 30
	if b.fetched.Add(int64(rows))+maxBatchRows < int64(b.texts.Len()) {
		return nil
	}
	b.once.Do(func() {
		if b.texts.Bytes() <= mostBytes && b.source.Charge(b.texts.Bytes()) == nil {
			_, b.entries = b.emit(new(column.Output), texts, column.Sequence(new([]uint32), 0, b.texts.Len()))
		}
	})
	return b.entries
}
