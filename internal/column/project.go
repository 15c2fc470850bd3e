package column

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/fault"
)

// Project returns n rows from start of some columns of an accepted batch, as a batch of the given schema. It copies no value.
func Project(batch arrow.RecordBatch, schema *arrow.Schema, positions []int, start, n int) (projected arrow.RecordBatch, err error) {
	columns := make([]arrow.Array, 0, len(positions))
	defer func() {
		// arrow-go panics on an array that does not fit its batch.
		if cause := recover(); cause != nil {
			err = fault.New(fault.ErrInvalidInput, "column %q: %v", schema.Field(min(len(columns), len(positions)-1)).Name, cause)
		}
		for _, c := range columns {
			c.Release()
		}
	}()
	for _, position := range positions {
		c := batch.Column(position)
		if start == 0 && n == c.Len() {
			c.Retain()
		} else {
			c = array.NewSlice(c, int64(start), int64(start+n))
		}
		columns = append(columns, c)
	}
	return array.NewRecordBatch(schema, columns, int64(n)), nil
}
