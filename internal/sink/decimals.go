package sink

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/column"
)

// wideDecimalType replaces the decimals that the Parquet writer does not know.
func wideDecimalType(t arrow.DataType) arrow.DataType {
	if id := t.ID(); id == arrow.DECIMAL32 || id == arrow.DECIMAL64 {
		narrow := t.(arrow.DecimalType)
		return &arrow.Decimal128Type{Precision: narrow.GetPrecision(), Scale: narrow.GetScale()}
	}
	return t
}

// widenDecimals returns batch in a schema that wideDecimalType made from its own. The caller owns the result.
func widenDecimals(batch arrow.RecordBatch, wide *arrow.Schema) arrow.RecordBatch {
	columns := make([]arrow.Array, batch.NumCols())
	for i := range columns {
		data := widenData(batch.Column(i).Data(), wide.Field(i).Type)
		columns[i] = array.MakeFromData(data)
		data.Release()
		defer columns[i].Release()
	}
	return array.NewRecordBatch(wide, columns, batch.NumRows())
}

func widenData(data arrow.ArrayData, to arrow.DataType) arrow.ArrayData {
	if arrow.TypeEqual(data.DataType(), to) {
		data.Retain()
		return data
	}
	if nested, ok := to.(arrow.NestedType); ok {
		var children []arrow.ArrayData
		for i, field := range nested.Fields() {
			children = append(children, widenData(data.Children()[i], field.Type))
			defer children[i].Release()
		}
		return array.NewData(to, data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
	}
	layout, values := column.LayoutOf(data.DataType()), make([]decimal128.Num, data.Offset()+data.Len())
	for i := data.Offset(); i < len(values); i++ {
		values[i] = decimal128.FromI64(layout.Integer(data.Buffers()[1].Bytes(), i))
	}
	buffers := []*memory.Buffer{data.Buffers()[0], memory.NewBufferBytes(arrow.GetBytes(values))}
	return array.NewData(to, data.Len(), buffers, nil, data.NullN(), data.Offset())
}
