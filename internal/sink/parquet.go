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

	"github.com/blockagg/blockagg/internal/fault"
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
	plain, wide *arrow.Schema // without encodings, and then without narrow decimals
}

func newParquet(out io.Writer, schema *arrow.Schema) (encoder, error) {
	plain := recode.Retype(schema, parquetType)
	for _, field := range plain.Fields() {
		if lacking := lackingInParquet(field.Type); lacking != nil {
			return nil, fault.New(fault.ErrUnsupported, "Parquet cannot hold the type %s of column %q; write .arrow, .arrows or .csv", lacking, field.Name)
		}
	}
	wide := recode.Retype(plain, wideDecimalType)
	properties := parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Snappy),
		parquet.WithMaxRowGroupLength(rowGroupRows),
	)
	writer, err := pqarrow.NewFileWriter(wide, out, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, err
	}
	// pqarrow.WithStoreSchema would record the decoded types, and readers would not restore the dictionaries.
	declared := base64.StdEncoding.EncodeToString(flight.SerializeSchema(storedSchema(schema, wide), memory.DefaultAllocator))
	return parquetFile{writer, plain, wide}, writer.AppendKeyValueMetadata("ARROW:schema", declared)
}

// parquetType gives the kinds of string and list that Parquet does not tell apart the form that its writer knows.
func parquetType(t arrow.DataType) arrow.DataType {
	switch t.ID() {
	case arrow.STRING_VIEW:
		return arrow.BinaryTypes.String
	case arrow.BINARY_VIEW:
		return arrow.BinaryTypes.Binary
	case arrow.LARGE_LIST, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW, arrow.FIXED_SIZE_LIST:
		return arrow.ListOfField(t.(arrow.ListLikeType).ElemField())
	}
	return recode.ValueType(t)
}

// lackingInParquet returns a type, t or one inside it, that Parquet has no form for, or nil.
func lackingInParquet(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case arrow.ExtensionType:
		return lackingInParquet(t.StorageType())
	case arrow.UnionType:
		return t
	case arrow.DecimalType:
		if t.GetScale() < 0 || t.GetScale() > t.GetPrecision() {
			return t
		}
	case arrow.NestedType:
		for _, field := range t.Fields() {
			if lacking := lackingInParquet(field.Type); lacking != nil {
				return lacking
			}
		}
		if t.NumFields() == 0 {
			return t
		}
	}
	switch t.ID() {
	case arrow.DURATION, arrow.INTERVAL_MONTHS, arrow.INTERVAL_DAY_TIME, arrow.INTERVAL_MONTH_DAY_NANO:
		return t
	}
	return nil
}

// storedSchema is plain, with those of declared's dictionaries that a reader can restore.
func storedSchema(declared, plain *arrow.Schema) *arrow.Schema {
	fields := plain.Fields()
	for i, field := range declared.Fields() {
		if dictionary, ok := field.Type.(*arrow.DictionaryType); ok && arrow.IsBaseBinary(dictionary.ValueType.ID()) {
			fields[i].Type = dictionary
		}
	}
	metadata := plain.Metadata()
	return arrow.NewSchema(fields, &metadata)
}

func (f parquetFile) Write(batch arrow.RecordBatch) error {
	decoded, err := recode.Batch(f.plain, batch.Columns(), batch.NumRows())
	if err != nil {
		return err
	}
	defer decoded.Release()
	widened := widenDecimals(decoded, f.wide)
	defer widened.Release()
	if f.RowGroupTotalBytesWritten() >= rowGroupBytes {
		if err := f.NewBufferedRowGroupChecked(); err != nil {
			return err
		}
	}
	return f.WriteBuffered(widened)
}
