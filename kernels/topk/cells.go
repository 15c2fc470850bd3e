package topk

import (
	"encoding/binary"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
)

// cells copies columns into rows and back. A cell of fixed width is 0 for null
// or 1, then that many bytes. Any other is a varint, 0 for null or one more
// than its length, then its bytes.
type cells struct {
	schema  *arrow.Schema // of the output
	columns []carried
}

// carried is one column, and the window of it that is being copied.
type carried struct {
	column.Layout
	reader      column.Reader
	valid       []uint32
	texts       [][]byte // of the valid rows
	validBuffer []uint32
}

func newCells(in *arrow.Schema) (*cells, error) {
	fields, columns := in.Fields(), make([]carried, in.NumFields())
	for i, field := range fields {
		if err := column.CheckType(field.Type); err != nil {
			return nil, fault.New(fault.ErrUnsupported, "cannot sort rows with column %q of type %s: %w", field.Name, field.Type, err)
		}
		columns[i].Layout = column.LayoutOf(field.Type)
		fields[i].Type = column.ValueType(field.Type)
		if field.Type.ID() == arrow.DICTIONARY {
			fields[i].Type = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: fields[i].Type}
		}
		// An encoding can hold nulls that its field does not declare.
		fields[i].Nullable = field.Nullable || column.ValueType(field.Type) != field.Type
	}
	metadata := in.Metadata()
	return &cells{arrow.NewSchema(fields, &metadata), columns}, nil
}

// seek moves to a window, and adds the size of each row's cells to sizes.
func (c *cells) seek(columns []*column.Column, w column.Window, sizes []int) {
	fixed := 0
	for i := range c.columns {
		from := &c.columns[i]
		from.reader.Seek(columns[i], w)
		from.valid = column.Complement(&from.validBuffer, from.reader.Nulls, w.N)
		if fixed++; !from.Kind.IsBytes() {
			fixed += from.Width
		} else if len(from.valid) > 0 {
			from.reader.Strings(column.Scratch(&from.texts, len(from.valid)), from.valid)
			for j, row := range from.valid {
				size := len(from.texts[j])
				sizes[row] += size + (bits.Len(uint(size+1))-1)/7
			}
		}
	}
	for i := range sizes {
		sizes[i] += fixed
	}
}

// appendTo adds the window's cells to rows, which have room for them.
func (c *cells) appendTo(rows []row) {
	for i := range c.columns {
		if from := &c.columns[i]; from.Kind.IsBytes() {
			from.appendStrings(rows)
		} else {
			from.appendFixed(rows)
		}
	}
}

func (c *carried) appendFixed(rows []row) {
	for _, i := range c.reader.Nulls {
		rows[i].data = append(rows[i].data, make([]byte, 1+c.Width)...)
	}
	values := c.reader.Values()
	for _, i := range c.valid {
		rows[i].data = append(append(rows[i].data, 1), values[int(i)*c.Width:][:c.Width]...)
	}
}

func (c *carried) appendStrings(rows []row) {
	for _, i := range c.reader.Nulls {
		rows[i].data = append(rows[i].data, 0)
	}
	for j, i := range c.valid {
		rows[i].data = append(binary.AppendUvarint(rows[i].data, uint64(len(c.texts[j]))+1), c.texts[j]...)
	}
	clear(c.texts[:len(c.valid)]) // they point into the batch
}

// build makes a batch of rows.
func (c *cells) build(out *column.Output, rows []row) (arrow.RecordBatch, error) {
	rest, values := make([][]byte, len(rows)), make([][]byte, len(rows))
	for i, r := range rows {
		rest[i] = r.cells()
	}
	arrays := make([]arrow.ArrayData, len(c.columns))
	for i := range c.columns {
		from := &c.columns[i]
		nulls := from.cut(values, rest)
		arrays[i] = from.build(out, c.schema.Field(i).Type, values, nulls)
	}
	return out.Batch(c.schema, len(rows), arrays)
}

// cut moves the first cell of each of rest to values, and lists the nulls.
func (c *carried) cut(values, rest [][]byte) (nulls []uint32) {
	varies := c.Kind.IsBytes()
	for i, data := range rest {
		start, size := 1, c.Width
		if data[0] == 0 {
			nulls = append(nulls, uint32(i))
		}
		if varies {
			header, headerSize := binary.Uvarint(data)
			start, size = headerSize, max(int(header)-1, 0)
		}
		values[i], rest[i] = data[start:start+size], data[start+size:]
	}
	return nulls
}

func (c *carried) build(out *column.Output, typ arrow.DataType, values [][]byte, nulls []uint32) *array.Data {
	if c.Kind.IsBytes() {
		return out.FromStrings(typ, values, nulls)
	}
	joined := cast.Bytes(make([]uint64, (len(values)*c.Width+7)/8))[:0]
	for _, value := range values {
		joined = append(joined, value...)
	}
	return out.FromFixed(typ, joined, nulls)
}
