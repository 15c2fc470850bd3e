// Package recode changes how a batch's columns are encoded, leaving their values alone.
package recode

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
)

// ValueType is the type of a dictionary's entries, or any other type itself.
func ValueType(t arrow.DataType) arrow.DataType {
	if dictionary, ok := t.(*arrow.DictionaryType); ok {
		return dictionary.ValueType
	}
	return t
}

// WithoutDictionaries returns schema with each dictionary replaced by its value type.
func WithoutDictionaries(schema *arrow.Schema) *arrow.Schema {
	fields := schema.Fields()
	for i := range fields {
		fields[i].Type = ValueType(fields[i].Type)
	}
	metadata := schema.Metadata()
	return arrow.NewSchema(fields, &metadata)
}

// Batch makes a batch of schema from columns, decoding dictionaries and widening
// offsets where the schema asks for it. The caller owns the result.
func Batch(schema *arrow.Schema, columns []arrow.Array, rows int64) (arrow.RecordBatch, error) {
	converted := make([]arrow.Array, len(columns))
	for i, column := range columns {
		field := schema.Field(i)
		var err error
		if converted[i], err = convert(column, field.Type); err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		defer converted[i].Release()
	}
	return array.NewRecordBatch(schema, converted, rows), nil
}

func convert(column arrow.Array, to arrow.DataType) (arrow.Array, error) {
	if arrow.TypeEqual(column.DataType(), to) {
		column.Retain()
		return column, nil
	}
	dictionary, ok := column.(*array.Dictionary)
	if !ok {
		return compute.CastToType(context.Background(), column, to)
	}
	entries, err := convert(dictionary.Dictionary(), to)
	if err != nil {
		return nil, err
	}
	defer entries.Release()
	return compute.TakeArray(context.Background(), entries, dictionary.Indices())
}
