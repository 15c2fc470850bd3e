package column

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
)

// MaxDepth is the most lists, structs, encodings and extensions that may lie around a value.
const MaxDepth = 64

// CheckType says why values of typ cannot be read, or returns nil.
func CheckType(typ arrow.DataType) error { return checkType(typ, MaxDepth) }

func checkType(typ arrow.DataType, depth int) error {
	switch {
	case depth < 0:
		return fmt.Errorf("it is nested more than %d deep", MaxDepth)
	case typ == nil:
		return errors.New("a type is missing")
	}
	switch typ := typ.(type) {
	case arrow.ExtensionType:
		return checkType(typ.StorageType(), depth-1)
	case *arrow.DictionaryType:
		if typ.IndexType == nil || !arrow.IsInteger(typ.IndexType.ID()) {
			return errors.New("dictionary indices must be integers")
		}
		return checkType(typ.ValueType, depth-1)
	case *arrow.RunEndEncodedType:
		if typ.RunEnds() == nil || !typ.ValidRunEndsType(typ.RunEnds()) {
			return errors.New("run ends must be int16, int32 or int64")
		}
		return checkType(typ.Encoded(), depth-1)
	case *arrow.FixedSizeBinaryType:
		if typ.ByteWidth < 0 {
			return errors.New("a width is negative")
		}
	}
	s, known := storages[typ.ID()]
	if !known {
		return errors.New("maps and unions are not supported")
	}
	if s.form.isNested() {
		for _, field := range typ.(arrow.NestedType).Fields() {
			if err := checkType(field.Type, depth-1); err != nil {
				return err
			}
		}
	}
	return nil
}

// ValueType returns the type beneath typ's dictionary and run-end encodings. It stops at an extension type.
func ValueType(typ arrow.DataType) arrow.DataType {
	switch typ := typ.(type) {
	case *arrow.DictionaryType:
		return ValueType(typ.ValueType)
	case *arrow.RunEndEncodedType:
		return ValueType(typ.Encoded())
	}
	return typ
}

// StorageType returns the type beneath typ's encodings and extensions.
func StorageType(typ arrow.DataType) arrow.DataType {
	typ = ValueType(typ)
	if extension, ok := typ.(arrow.ExtensionType); ok {
		return StorageType(extension.StorageType())
	}
	return typ
}

// WithoutExtension returns the type beneath typ's extensions. It stops at an encoding.
func WithoutExtension(typ arrow.DataType) arrow.DataType {
	if extension, ok := typ.(arrow.ExtensionType); ok {
		return WithoutExtension(extension.StorageType())
	}
	return typ
}

// MapChildren applies change to the type of a list's elements or of each field of a struct. It leaves other types alone.
func MapChildren(typ arrow.DataType, change func(arrow.DataType) arrow.DataType) arrow.DataType {
	changed := func(field arrow.Field) arrow.Field {
		field.Type = change(field.Type)
		return field
	}
	switch typ := typ.(type) {
	case *arrow.ListType:
		return arrow.ListOfField(changed(typ.ElemField()))
	case *arrow.LargeListType:
		return arrow.LargeListOfField(changed(typ.ElemField()))
	case *arrow.ListViewType:
		return arrow.ListViewOfField(changed(typ.ElemField()))
	case *arrow.LargeListViewType:
		return arrow.LargeListViewOfField(changed(typ.ElemField()))
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(typ.Len(), changed(typ.ElemField()))
	case *arrow.StructType:
		fields := make([]arrow.Field, typ.NumFields())
		for i := range fields {
			fields[i] = changed(typ.Field(i))
		}
		return arrow.StructOf(fields...)
	}
	return typ
}

// OutputType returns the type in which a column of a supported type is output. At any depth outside an extension
// type, runs become their values, and a dictionary gets int32 indices, since the input's may be too
// narrow for all values, and no order, since each batch has a dictionary of its own.
func OutputType(typ arrow.DataType) arrow.DataType {
	switch typ := typ.(type) {
	case *arrow.RunEndEncodedType:
		return OutputType(typ.Encoded())
	case *arrow.DictionaryType:
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: OutputType(typ.ValueType)}
	}
	return MapChildren(typ, OutputType)
}
