// Package recode changes how a batch's columns are encoded, or which rows it has, leaving the values alone.
//
// It reads through package column, since arrow-go's compute functions lack many types and trust their input.
package recode

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/dispatch"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

// ValueType is the type beneath a dictionary or runs, or any other type itself.
func ValueType(t arrow.DataType) arrow.DataType { return column.ValueType(t) }

// Retype returns schema with change applied to every type in it, from the inside out.
// Maps and unions are left whole, and an extension type whose storage changes is dropped.
func Retype(schema *arrow.Schema, change func(arrow.DataType) arrow.DataType) *arrow.Schema {
	fields := schema.Fields()
	for i, field := range fields {
		if column.CheckType(field.Type) == nil {
			fields[i] = retypeField(field, change)
		}
	}
	metadata := schema.Metadata()
	return arrow.NewSchema(fields, &metadata)
}

func retypeField(field arrow.Field, change func(arrow.DataType) arrow.DataType) arrow.Field {
	field.Type = retype(field.Type, change)
	return field
}

func retype(t arrow.DataType, change func(arrow.DataType) arrow.DataType) arrow.DataType {
	switch old := t.(type) {
	case arrow.ExtensionType:
		if storage := retype(old.StorageType(), change); !arrow.TypeEqual(storage, old.StorageType()) {
			return storage
		}
	case *arrow.DictionaryType:
		t = &arrow.DictionaryType{IndexType: old.IndexType, ValueType: retype(old.ValueType, change), Ordered: old.Ordered}
	case *arrow.RunEndEncodedType:
		t = arrow.RunEndEncodedOf(old.RunEnds(), retype(old.Encoded(), change))
	case *arrow.ListType:
		t = arrow.ListOfField(retypeField(old.ElemField(), change))
	case *arrow.LargeListType:
		t = arrow.LargeListOfField(retypeField(old.ElemField(), change))
	case *arrow.ListViewType:
		t = arrow.ListViewOfField(retypeField(old.ElemField(), change))
	case *arrow.LargeListViewType:
		t = arrow.LargeListViewOfField(retypeField(old.ElemField(), change))
	case *arrow.FixedSizeListType:
		t = arrow.FixedSizeListOfField(old.Len(), retypeField(old.ElemField(), change))
	case *arrow.StructType:
		fields := old.Fields()
		for i, field := range fields {
			fields[i] = retypeField(field, change)
		}
		t = arrow.StructOf(fields...)
	}
	return change(t)
}

// Batch makes a batch of schema from columns. A type may differ from its column's
// in encodings and in the kind of string or list, at any depth. The caller owns the result.
func Batch(schema *arrow.Schema, columns []arrow.Array, rows int64) (arrow.RecordBatch, error) {
	var out column.Output
	defer out.Release()
	converted := make([]arrow.Array, len(columns))
	for i, from := range columns {
		field := schema.Field(i)
		if converted[i] = from; arrow.TypeEqual(from.DataType(), field.Type) {
			continue
		}
		data, err := convert(&out, from, int(rows), field)
		if err != nil {
			return nil, err
		}
		converted[i] = array.MakeFromData(data)
		out.Adopt(converted[i])
	}
	return array.NewRecordBatch(schema, converted, rows), nil
}

func convert(out *column.Output, from arrow.Array, n int, to arrow.Field) (*array.Data, error) {
	if err := column.CheckType(from.DataType()); err != nil {
		return nil, fmt.Errorf("column %q cannot be decoded: %w", to.Name, err)
	}
	c := column.New(arrow.Field{Name: to.Name, Type: from.DataType()}, bestRoutines())
	defer c.Release()
	if err := c.Bind(from.Data(), 0, n); err != nil {
		return nil, err
	}
	var values gathered
	for start := 0; start < n; start += column.PassRows {
		values.add(c, column.Window{Start: start, N: min(column.PassRows, n-start)})
	}
	data := values.build(out, to.Type)
	if err := out.Err(); err != nil {
		return nil, fmt.Errorf("column %q: %w", to.Name, err)
	}
	return data, nil
}

func bestRoutines() simd.Routines {
	routines, _ := dispatch.Auto.Routines() // some tier always runs
	return simd.Handle(routines).Routines()
}

// gathered is values from windows of one column. Its strings may point into the column.
type gathered struct {
	n     int
	fixed []byte
	texts [][]byte
	nulls []uint32
}

func (g *gathered) add(c *column.Column, w column.Window) {
	var reader column.Reader // not reused, since strings may lie in its scratch
	reader.Seek(c, w)
	for _, row := range reader.Nulls {
		g.nulls = append(g.nulls, uint32(g.n)+row)
	}
	if g.n += w.N; !c.Kind.IsBytes() {
		g.fixed = append(g.fixed, reader.Values()...)
		return
	}
	for i := range w.N {
		g.texts = append(g.texts, reader.String(i))
	}
}

func (g *gathered) build(out *column.Output, typ arrow.DataType) *array.Data {
	if column.LayoutOf(typ).Kind.IsBytes() {
		return out.FromStrings(typ, g.texts, g.nulls)
	}
	return out.FromFixed(typ, g.fixed, g.nulls)
}
