package keytype

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/dispatch"
	"github.com/blockagg/blockagg/internal/arrowgen"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/oracle"
	"github.com/blockagg/blockagg/internal/simd"
)

func TestWidenedIntegersKeepTheirValues(t *testing.T) {
	const rows = 101
	tier, err := dispatch.Auto.Routines()
	if err != nil {
		t.Fatal(err)
	}
	routines := simd.Handle(tier).Routines()
	for _, from := range arrowgen.Integers {
		for _, other := range []arrow.DataType{arrow.PrimitiveTypes.Int64, &arrow.Decimal128Type{Precision: 38}, &arrow.Decimal256Type{Precision: 76}} {
			to, _, err := Common(from, other)
			if err != nil {
				t.Fatal(err)
			}
			key := arrowgen.Column{Name: "k", Type: from, Spread: arrowgen.Extremes, Nulls: arrowgen.SomeNulls}
			batch := arrowgen.Table{BatchRows: []int{rows}, Columns: []arrowgen.Column{key}}.Batches()[0]
			field, want := batch.Schema().Field(0), batch.Column(0)
			narrow := column.New(field, routines)
			if err := narrow.Bind(want.Data(), 0, rows); err != nil {
				t.Fatal(err)
			}
			wide, err := NewWidener(field, to, routines).Widen(narrow, rows)
			if err != nil {
				t.Fatal(err)
			}
			var reader column.Reader
			reader.Seek(wide, column.Window{N: rows})
			got := array.MakeFromData(new(column.Output).Copy(to, &reader))
			for row := range rows {
				if g, w := oracle.At(got, row), oracle.At(want, row); oracle.Compare(g, w) != 0 {
					t.Fatalf("%s as %s: row %d is %v, want %v", from, to, row, g, w)
				}
			}
		}
	}
}
