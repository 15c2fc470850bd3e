package join

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
)

// shortBytes is the length up to which an input's strings are not measured one by one.
const shortBytes = 128

// A shape says how a batch is made of rows of another, each beside a row of a dimension.
type shape struct {
	in, out *arrow.Schema
	origins []origin // of each column of out
	// shares lets the output refer to the input's buffers.
	shares bool
}

// An origin is a column of the input, a value of the dimension's row, or that row's number.
type origin struct {
	from  place
	index int
}

type place uint8

const (
	fromInput place = iota
	fromStore
	fromNumbers
)

// An assembler makes batches of a shape, for one goroutine.
type assembler struct {
	*shape
	inputs    *column.Binder
	positions []int // of those
	meter     *column.Meter
	readers   []column.Reader
	fetcher   *fetcher // nil if no value is wanted
	output    column.Output
	batchRows int

	batch arrow.RecordBatch
}

// newAssembler charges its scratch to source. st may be nil if no value is wanted.
func newAssembler(s settings, source *blocks.Source, sh *shape, st *store) (_ *assembler, err error) {
	a := &assembler{shape: sh, output: column.Output{Allocator: s.batches}}
	var rowBytes int64 // apart from long strings
	var values []int
	for _, o := range sh.origins {
		switch o.from {
		case fromInput:
			a.positions = append(a.positions, o.index)
		case fromStore:
			values = append(values, o.index)
		}
	}
	if values != nil {
		if a.fetcher, err = st.newFetcher(source, values); err != nil {
			return nil, err
		}
		rowBytes = 2 * int64(st.rows.KeyBytes())
	}
	a.inputs, a.readers = column.NewBinder(sh.in, a.positions, s.routines), make([]column.Reader, len(a.positions))
	a.meter = column.NewMeter(fieldsAt(sh.in, a.positions), source, s.budget.Limit())
	const listBytes = 32 // both sides' rows, their addresses and their sizes
	scratch := int64(listBytes * column.PassRows)
	for _, c := range a.inputs.Columns {
		if rowBytes += int64(c.Width); c.Kind.IsBytes() {
			rowBytes += shortBytes
		}
		scratch += column.ReaderBytes(c.Width)
	}
	// Scratch follows the size of a batch, so a tight limit gets shorter ones.
	a.batchRows = int(min(int64(s.batchRows), max(outputBytes/2/max(rowBytes, 1), 1)))
	if limit := s.budget.Limit(); limit > 0 {
		a.batchRows = int(min(int64(a.batchRows), max(limit/64/scratch, 1)*column.PassRows))
	}
	return a, source.Charge(scratch * int64((a.batchRows+column.PassRows-1)/column.PassRows))
}

// begin checks a batch of the input's schema, and borrows it until the next.
func (a *assembler) begin(batch arrow.RecordBatch) error {
	a.batch = batch
	return a.inputs.Bind(batch, 0, int(batch.NumRows()))
}

// take returns a batch, which the caller owns, of the first rows of a window and as many numbers of the dimension's rows.
func (a *assembler) take(w column.Window, numbers []uint32) (arrow.RecordBatch, error) {
	w, err := a.fit(w.Head(a.batchRows))
	if err != nil {
		return nil, err
	}
	if a.fetcher != nil {
		w = w.Head(a.fetcher.seek(numbers[:w.N], outputBytes/2))
	}
	columns, input := make([]arrow.ArrayData, len(a.origins)), 0
	for i, o := range a.origins {
		switch typ := a.out.Field(i).Type; o.from {
		case fromInput:
			columns[i] = a.gather(input, typ, w)
			input++
		case fromStore:
			columns[i] = a.fetcher.fetch(&a.output, o.index, typ)
		case fromNumbers:
			columns[i] = a.output.Array(typ, w.N, nil, a.output.Clone(cast.Bytes(numbers[:w.N])))
		}
	}
	return a.output.Batch(a.out, w.N, columns)
}

// fit shortens a window until the strings that are copied suit a batch.
func (a *assembler) fit(w column.Window) (column.Window, error) {
	w, err := admit(a.meter, a.inputs.Columns, w)
	for err == nil && w.N > 1 && a.longBytes(w) > outputBytes/2 {
		w = w.Head(w.N / 2)
	}
	return w, err
}

func (a *assembler) longBytes(w column.Window) (bytes int64) {
	for i, c := range a.inputs.Columns {
		if c.Kind.IsBytes() && !a.sharesDictionary(i) {
			a.readers[i].Seek(c, w)
			bytes += a.readers[i].BytesOver(shortBytes)
		}
	}
	return bytes
}

// sharesDictionary reports whether an input goes out as indices into its own dictionary.
func (a *assembler) sharesDictionary(input int) bool {
	typ, ok := a.inputs.Columns[input].Type().(*arrow.DictionaryType)
	return ok && column.IsPlain(typ.ValueType)
}

func (a *assembler) gather(input int, typ arrow.DataType, w column.Window) arrow.ArrayData {
	values, c, r := a.batch.Column(a.positions[input]), a.inputs.Columns[input], &a.readers[input]
	switch {
	case a.shares && w.Sel == nil && arrow.TypeEqual(values.DataType(), typ):
		return a.output.Adopt(array.NewSlice(values, int64(w.Start), int64(w.Start+w.N)))
	case a.sharesDictionary(input):
		return a.output.CopyIndices(typ, r, c, w, values.Data().Dictionary())
	}
	r.Seek(c, w)
	return a.output.Copy(typ, r)
}

// release may be called on nil.
func (a *assembler) release() {
	if a != nil {
		a.inputs.Release()
	}
}
