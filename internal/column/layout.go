// Package column reads and writes Arrow columns for the kernels.
//
// A [Column] is a checked view of one array: after Bind, no offset or index in
// it can lead outside its buffers. A [Reader] presents a [Window] of a column
// as dense values and a list of nulls, whatever its encoding, so that per-row
// loops exist in one form only. An [Output] builds result arrays.
package column

import "github.com/apache/arrow-go/v18/arrow"

// Kind is how values are stored. Loops are written for kinds, not for Arrow types.
type Kind uint8

// The kinds. A Reader presents Bool as one byte a value.
const (
	Unsupported Kind = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Decimal128
	Bytes      // 32-bit offsets
	LargeBytes // 64-bit offsets
)

// Layout is the storage of a type's values.
type Layout struct {
	Kind  Kind
	Width int // bytes of a value, or of an offset
}

var layouts = map[arrow.Type]Layout{
	arrow.BOOL: {Bool, 1},
	arrow.INT8: {Int8, 1}, arrow.INT16: {Int16, 2}, arrow.INT32: {Int32, 4}, arrow.INT64: {Int64, 8},
	arrow.UINT8: {Uint8, 1}, arrow.UINT16: {Uint16, 2}, arrow.UINT32: {Uint32, 4}, arrow.UINT64: {Uint64, 8},
	arrow.FLOAT32: {Float32, 4}, arrow.FLOAT64: {Float64, 8},
	arrow.DATE32: {Int32, 4}, arrow.DATE64: {Int64, 8}, arrow.TIMESTAMP: {Int64, 8},
	arrow.DECIMAL128: {Decimal128, 16},
	arrow.STRING:     {Bytes, 4}, arrow.BINARY: {Bytes, 4},
	arrow.LARGE_STRING: {LargeBytes, 8}, arrow.LARGE_BINARY: {LargeBytes, 8},
}

// ValueType returns the type beneath typ's encoding.
func ValueType(typ arrow.DataType) arrow.DataType {
	if dictionary, ok := typ.(*arrow.DictionaryType); ok {
		return dictionary.ValueType
	}
	return typ
}

// LayoutOf returns the layout of typ's values. Its Kind is Unsupported if they cannot be read.
func LayoutOf(typ arrow.DataType) Layout {
	if dictionary, ok := typ.(*arrow.DictionaryType); ok && !arrow.IsInteger(dictionary.IndexType.ID()) {
		return Layout{}
	}
	return layouts[ValueType(typ).ID()]
}

// IsCanonical reports whether a key of typ comes out of a table just as it went in.
func IsCanonical(typ arrow.DataType) bool {
	kind := LayoutOf(typ).Kind
	return ValueType(typ) == typ && (kind == Bool || kind.IsInteger() || kind.IsBytes())
}

// IsSigned reports whether k is a signed integer of at most 64 bits.
func (k Kind) IsSigned() bool { return k >= Int8 && k <= Int64 }

// IsInteger reports whether k is an integer of at most 64 bits.
func (k Kind) IsInteger() bool { return k >= Int8 && k <= Uint64 }

// IsBytes reports whether values of k vary in length.
func (k Kind) IsBytes() bool { return k == Bytes || k == LargeBytes }
