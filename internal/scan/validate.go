package scan

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// validate checks that the columns' buffers are long enough. The aggregator
// checks offsets and indices, so every value is looked at only in a column
// about to be converted, which Arrow does on goroutines that must not panic.
func validate(schema *arrow.Schema, columns []arrow.Array) error {
	for i, column := range columns {
		field, check := schema.Field(i), array.Validate
		if !arrow.TypeEqual(column.DataType(), field.Type) {
			check = array.ValidateFull
		} else if id := field.Type.ID(); id == arrow.NULL || arrow.IsNested(id) {
			continue // Validate refuses sound columns of the null type, at any depth
		}
		if err := check(column); err != nil {
			return fmt.Errorf("column %q: %w", field.Name, err)
		}
	}
	return nil
}
