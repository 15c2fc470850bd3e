// Package keytype says which key types can meet in a join or a filter, and brings their values to one width.
package keytype

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
)

// Common returns the types in which a and b must be read so that equal values
// are equal keys. Each is the type itself unless its values have to be widened.
func Common(a, b arrow.DataType) (forA, forB arrow.DataType, err error) {
	if err := errors.Join(column.CheckType(a), column.CheckType(b)); err != nil {
		return nil, nil, err
	}
	x, y := column.StorageType(a), column.StorageType(b)
	switch {
	case x.ID() == arrow.NULL && y.ID() != arrow.NULL:
		return y, b, nil
	case y.ID() == arrow.NULL && x.ID() != arrow.NULL:
		return a, x, nil
	}
	if err := Check(x, y); err != nil {
		return nil, nil, err
	}
	common := wider(x, y)
	return readAs(a, common), readAs(b, common), nil
}

// wider returns the plain type that holds both, or nil if both pack alike already.
func wider(x, y arrow.DataType) arrow.DataType {
	lx, ly := column.LayoutOf(x), column.LayoutOf(y)
	switch {
	case lx.Kind.IsBytes():
		// Fixed-size binary may be packed like a number.
		if (x.ID() == arrow.FIXED_SIZE_BINARY || y.ID() == arrow.FIXED_SIZE_BINARY) && !arrow.TypeEqual(x, y) {
			return arrow.BinaryTypes.LargeBinary
		}
		return nil
	case lx == ly:
		return nil
	case lx.Kind == column.Float32 || lx.Kind == column.Float64:
		return arrow.PrimitiveTypes.Float64
	case max(lx.Width, ly.Width) == 32:
		return &arrow.Decimal256Type{Precision: 76}
	case max(lx.Width, ly.Width) == 16:
	case !lx.Kind.IsSigned() && !ly.Kind.IsSigned():
		return arrow.PrimitiveTypes.Uint64
	case lx.Kind != column.Uint64 && ly.Kind != column.Uint64:
		return arrow.PrimitiveTypes.Int64
	}
	return &arrow.Decimal128Type{Precision: 38}
}

func readAs(typ, common arrow.DataType) arrow.DataType {
	if common == nil {
		return typ
	}
	if have, want := column.LayoutOf(typ), column.LayoutOf(common); have == want && !have.Kind.IsBytes() ||
		have.Kind.IsBytes() && column.StorageType(typ).ID() != arrow.FIXED_SIZE_BINARY {
		return typ
	}
	return common
}

// Check says why values of two supported types cannot be compared, or returns nil.
func Check(a, b arrow.DataType) error {
	x, y := column.StorageType(a), column.StorageType(b)
	if column.IsNested(x) && column.IsNested(y) {
		return checkNested(x, y)
	}
	switch dx, dy := DomainOf(x), DomainOf(y); {
	case dx.Class != dy.Class:
		return errors.New("they hold different kinds of value")
	case dx.Scale == dy.Scale:
		return nil
	case dx.Class == Number:
		return errors.New("their decimal scales differ")
	}
	return errors.New("their time units differ")
}

// checkNested asks for the same shape and widths, since lists and structs are compared as serialised.
func checkNested(x, y arrow.DataType) error {
	fx, fy := x.(arrow.NestedType).Fields(), y.(arrow.NestedType).Fields()
	alike := func(p, q arrow.Field) bool {
		lp, lq := column.LayoutOf(p.Type), column.LayoutOf(q.Type)
		return (x.ID() != arrow.STRUCT || p.Name == q.Name) && (lp == lq || lp.Kind.IsBytes() && lq.Kind.IsBytes()) && Check(p.Type, q.Type) == nil
	}
	if (x.ID() == arrow.STRUCT) != (y.ID() == arrow.STRUCT) || !slices.EqualFunc(fx, fy, alike) {
		return errors.New("lists and structs must have the same fields, of the same types")
	}
	return nil
}
