package groupkeys

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
)

// outputType returns the type in which a key of a supported type returns. At any depth outside an extension
// type, runs become their values, and a dictionary gets int32 indices, since the input's may be too
// narrow for all groups, and no order, since each batch has a dictionary of its own.
func outputType(typ arrow.DataType) arrow.DataType {
	switch typ := typ.(type) {
	case *arrow.RunEndEncodedType:
		return outputType(typ.Encoded())
	case *arrow.DictionaryType:
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: outputType(typ.ValueType)}
	case *arrow.ListType:
		return arrow.ListOfField(outputChild(typ.ElemField()))
	case *arrow.LargeListType:
		return arrow.LargeListOfField(outputChild(typ.ElemField()))
	case *arrow.ListViewType:
		return arrow.ListViewOfField(outputChild(typ.ElemField()))
	case *arrow.LargeListViewType:
		return arrow.LargeListViewOfField(outputChild(typ.ElemField()))
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(typ.Len(), outputChild(typ.ElemField()))
	case *arrow.StructType:
		fields := make([]arrow.Field, typ.NumFields())
		for i := range fields {
			fields[i] = outputChild(typ.Field(i))
		}
		return arrow.StructOf(fields...)
	}
	return typ
}

func outputChild(field arrow.Field) arrow.Field {
	field.Type = outputType(field.Type)
	return field
}

// nullBytes estimates what a null of typ takes in an array, where fixed sizes are filled even beneath a null.
func nullBytes(typ arrow.DataType) (size int64) {
	switch typ := column.StorageType(typ).(type) {
	case *arrow.FixedSizeBinaryType:
		size = int64(typ.ByteWidth)
	case *arrow.FixedSizeListType:
		size = int64(typ.Len()) * max(nullBytes(typ.Elem()), 1)
	case *arrow.StructType:
		for _, field := range typ.Fields() {
			size += nullBytes(field.Type)
		}
	default:
		size = int64(column.LayoutOf(typ).Width)
	}
	return min(size, math.MaxInt32)
}

// mostRows returns how many rows surely fit one array of an output type, outside its lists. It is
// below the largest int32 only where an extension type fixes narrow dictionary indices or run ends.
func mostRows(typ arrow.DataType) int {
	most := math.MaxInt32
	switch typ := typ.(type) {
	case arrow.ExtensionType:
		return mostRows(typ.StorageType())
	case *arrow.DictionaryType:
		return min(column.LayoutOf(typ.IndexType).Largest(), mostRows(typ.ValueType))
	case *arrow.RunEndEncodedType:
		return min(column.LayoutOf(typ.RunEnds()).Largest(), mostRows(typ.Encoded()))
	case *arrow.StructType:
		for _, field := range typ.Fields() {
			most = min(most, mostRows(field.Type))
		}
	}
	return most
}
