package sink

import (
	"encoding/base64"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/blockagg/blockagg/internal/recode"
)

// A row group is held in memory while it is written, and is the unit of parallel reading.
const (
	rowGroupRows  = 256 << 10
	rowGroupBytes = 64 << 20
)

// parquetFile decodes dictionaries, which differ from batch to batch, and lets
// the Parquet writer build one for each row group.
type parquetFile struct {
	*pqarrow.FileWriter
	plain *arrow.Schema
}

func newParquet(out io.Writer, schema *arrow.Schema) (encoder, error) {
	plain := recode.WithoutDictionaries(schema)
	properties := parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Snappy),
		parquet.WithMaxRowGroupLength(rowGroupRows),
	)
	writer, err := pqarrow.NewFileWriter(plain, out, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, err
	}
	// pqarrow.WithStoreSchema would record the decoded types, and readers would not restore the dictionaries.
	declared := base64.StdEncoding.EncodeToString(flight.SerializeSchema(schema, memory.DefaultAllocator))
	return parquetFile{writer, plain}, writer.AppendKeyValueMetadata("ARROW:schema", declared)
}

func (f parquetFile) Write(batch arrow.RecordBatch) error {
	decoded, err := recode.Batch(f.plain, batch.Columns(), batch.NumRows())
	if err != nil {
		return err
	}
	defer decoded.Release()
	if f.RowGroupTotalBytesWritten() >= rowGroupBytes {
		if err := f.NewBufferedRowGroupChecked(); err != nil {
			return err
		}
	}
	return f.WriteBuffered(decoded)
}
