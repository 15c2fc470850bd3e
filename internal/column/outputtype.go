package column

import "github.com/apache/arrow-go/v18/arrow"

// OutputType returns the type in which a column of a supported type is output. At any depth outside an extension
// type, runs become their values, and a dictionary gets int32 indices, since the input's may be too
// narrow for all values, and no order, since each batch has a dictionary of its own.
func OutputType(typ arrow.DataType) arrow.DataType {
	switch typ := typ.(type) {
	case *arrow.RunEndEncodedType:
		return OutputType(typ.Encoded())
	case *arrow.DictionaryType:
		return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: OutputType(typ.ValueType)}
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
	field.Type = OutputType(field.Type)
	return field
}
