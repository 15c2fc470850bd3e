package scan

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// Batches are long enough to make handing them over cheap, and shorter for wide rows.
const (
	maxBatchRows  = 64 << 10
	maxBatchBytes = 16 << 20
)

// rowGroupDecoder reads Parquet a column at a time. pqarrow's record reader
// cannot read no columns, and takes a column that ends early for the end of the file.
type rowGroupDecoder struct {
	file    *parquetFile
	input   content
	reader  *pqarrow.FileReader
	columns []column
	leaves  map[int]bool
}

func (d *rowGroupDecoder) addLeaves(node *pqarrow.SchemaField) {
	if node.IsLeaf() {
		d.leaves[node.ColIndex] = true
	}
	for i := range node.Children {
		d.addLeaves(&node.Children[i])
	}
}

func (d *rowGroupDecoder) decode(group int, emit emitFunc) error {
	left := d.file.metadata.RowGroups[group].GetNumRows()
	if left == 0 {
		return nil
	}
	chunks := make([]chunkReader, len(d.columns))
	for i, c := range d.columns {
		reader, err := d.reader.GetFieldReader(context.Background(), c.index, d.leaves, []int{group})
		if err != nil {
			return fmt.Errorf("row group %d, column %q: %w", group, c.field.Name, err)
		}
		chunks[i].reader = reader
		defer chunks[i].release()
	}

	arrays := make([]arrow.Array, len(chunks))
	for step := d.batchRows(group); left > 0; left -= step {
		rows := min(step, left)
		for i := range chunks {
			if err := chunks[i].advance(rows); err != nil {
				return fmt.Errorf("row group %d, column %q: %w", group, d.columns[i].field.Name, err)
			}
			arrays[i] = chunks[i].current
		}
		if err := emit(arrays, rows, float64(rows)/float64(d.file.rows)); err != nil {
			return err
		}
	}
	return nil
}

func (d *rowGroupDecoder) batchRows(group int) int64 {
	rowGroup := d.file.metadata.RowGroups[group]
	var size int64
	for leaf := range d.leaves {
		size += rowGroup.Columns[leaf].MetaData.TotalUncompressedSize
	}
	rowBytes := max(size/rowGroup.GetNumRows(), 1)
	return min(max(maxBatchBytes/rowBytes, 1), maxBatchRows)
}

func (d *rowGroupDecoder) close() { _ = d.input.Close() }

// A chunkReader steps through one column of one row group.
type chunkReader struct {
	reader  *pqarrow.ColumnReader
	current arrow.Array
}

func (c *chunkReader) advance(rows int64) error {
	pieces, err := c.reader.NextBatch(rows)
	if err != nil {
		return err
	}
	defer pieces.Release()
	if int64(pieces.Len()) != rows {
		return fmt.Errorf("found %d values where %d were due", pieces.Len(), rows)
	}
	next := pieces.Chunk(0)
	if len(pieces.Chunks()) > 1 {
		if next, err = array.Concatenate(pieces.Chunks(), memory.DefaultAllocator); err != nil {
			return err
		}
		defer next.Release()
	}
	next = sharingDictionary(next, c.current)
	if c.current != nil {
		c.current.Release()
	}
	c.current = next
	return nil
}

// sharingDictionary returns a new reference to next, on previous's dictionary if
// the two are equal. pqarrow copies the dictionary for each batch, and the
// aggregator would look up every entry of each copy again.
func sharingDictionary(next, previous arrow.Array) arrow.Array {
	coded, _ := next.(*array.Dictionary)
	before, _ := previous.(*array.Dictionary)
	if coded == nil {
		next.Retain()
		return next
	}
	if before != nil && array.Equal(coded.Dictionary(), before.Dictionary()) {
		coded = array.NewDictionaryArray(coded.DataType(), coded.Indices(), before.Dictionary())
	} else {
		coded.Retain()
	}
	coded.Dictionary() // its first call writes, so it must come before another goroutine has the array
	return coded
}

func (c *chunkReader) release() {
	if c.current != nil {
		c.current.Release()
	}
	c.reader.Release()
}
