package contender

import (
	"errors"
	"os"

	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/blockagg/blockagg/bench/internal/answer"
	"github.com/blockagg/blockagg/bench/internal/dataset"
)

func writeStream(path string, table *dataset.Table) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	writer := ipc.NewWriter(file, ipc.WithSchema(table.Schema))
	defer func() { err = errors.Join(err, writer.Close(), file.Close()) }()
	for _, batch := range table.Batches {
		if err := writer.Write(batch); err != nil {
			return err
		}
	}
	return nil
}

func readStream(path string, visit answer.Visit) (err error) {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	reader, err := ipc.NewReader(file)
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
		if err := visit(reader.RecordBatch()); err != nil {
			return err
		}
	}
	return reader.Err()
}
