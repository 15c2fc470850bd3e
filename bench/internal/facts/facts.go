// Package facts writes the Parquet files on which dynamic filters are measured.
package facts

import (
	"iter"
	"math/rand/v2"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// Star describes a fact table (key, amount) and its dimensions (key, category).
type Star struct {
	Rows, Keys, RowGroup int
	// Dense numbers the keys from 0. Otherwise they lie too far apart for a bitmap.
	Dense bool
}

const (
	keyGap     = 1_000_003
	amounts    = 10_000
	categories = 100
)

// key rises with its ordinal.
func (s Star) key(ordinal int) int64 {
	if s.Dense {
		return int64(ordinal)
	}
	n := int64(ordinal)
	return n*keyGap + n*n%keyGap
}

// WriteFact writes rows whose keys rise if clustered, and are otherwise drawn at random.
func (s Star) WriteFact(path string, clustered bool) error {
	random := rand.New(rand.NewPCG(1, 1))
	return s.write(path, "amount", func(yield func(key, value int64) bool) {
		for row := range s.Rows {
			ordinal := row * s.Keys / s.Rows
			if !clustered {
				ordinal = random.IntN(s.Keys)
			}
			if !yield(s.key(ordinal), random.Int64N(amounts)) {
				return
			}
		}
	})
}

// WriteDimension writes a percentage of the keys: scattered ones, or else neighbours from the middle.
func (s Star) WriteDimension(path string, percent int, scattered bool) error {
	kept := s.Keys * percent / 100
	ordinals := rand.New(rand.NewPCG(2, 2)).Perm(s.Keys)[:kept]
	return s.write(path, "category", func(yield func(key, value int64) bool) {
		for i, ordinal := range ordinals {
			if !scattered {
				ordinal = (s.Keys-kept)/2 + i
			}
			if !yield(s.key(ordinal), int64(ordinal%categories)) {
				return
			}
		}
	})
}

func (s Star) write(path, valueName string, rows iter.Seq2[int64, int64]) error {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "key", Type: arrow.PrimitiveTypes.Int64}, {Name: valueName, Type: arrow.PrimitiveTypes.Int64},
	}, nil)
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // for failures: the writer closes it
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy), parquet.WithPageIndexEnabled(true))
	writer, err := pqarrow.NewFileWriter(schema, file, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return err
	}
	builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
	defer builder.Release()
	writeRowGroup := func() error {
		batch := builder.NewRecordBatch()
		defer batch.Release()
		return writer.Write(batch)
	}
	keys, values := builder.Field(0).(*array.Int64Builder), builder.Field(1).(*array.Int64Builder)
	for key, value := range rows {
		if keys.Len() == s.RowGroup {
			if err := writeRowGroup(); err != nil {
				return err
			}
		}
		keys.Append(key)
		values.Append(value)
	}
	if err := writeRowGroup(); err != nil {
		return err
	}
	return writer.Close()
}
