package job

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A tap is a reader that shows its batches to a filter's producer on their way.
type tap struct {
	array.RecordReader
	see func(arrow.RecordBatch)
	end func() // is called once, after the last batch, unless the reader failed; it may be nil
}

func (t *tap) Next() bool {
	if t.RecordReader.Next() {
		t.see(t.RecordBatch())
		return true
	}
	if end := t.end; end != nil && t.Err() == nil {
		t.end = nil
		end()
	}
	return false
}
