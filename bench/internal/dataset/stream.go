package dataset

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Stream generates the input as it is read. A batch's buffers go back to mem
// once the reader has moved on and nobody else retains the batch.
func Stream(spec Spec, mem memory.Allocator) array.RecordReader {
	schema := spec.Schema()
	return array.ReaderFromIter(schema, func(yield func(arrow.RecordBatch, error) bool) {
		generator := newGenerator(spec, schema, mem)
		for i := range spec.batchCount() {
			if !yield(generator.batch(i), nil) {
				return
			}
		}
	})
}
