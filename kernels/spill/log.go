package spill

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/spillio"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// log implements spillio.Log. Each batch is a stream of its own, so it can be read alone.
type log struct {
	file    File
	end     atomic.Int64
	buffers sync.Pool
	cleanup runtime.Cleanup
}

// newLog returns a log that closes its file even if it is dropped.
func newLog(file File) *log {
	l := &log{file: file}
	l.cleanup = runtime.AddCleanup(l, func(file File) {
		go func() { _ = file.Close() }() // a store may be slow, and cleanups run one at a time
	}, file)
	return l
}

func (l *log) buffer() *bytes.Buffer {
	if buffer, ok := l.buffers.Get().(*bytes.Buffer); ok {
		buffer.Reset()
		return buffer
	}
	return new(bytes.Buffer)
}

// nestsDictionaries reports whether typ has, at any depth, a dictionary whose entries are a dictionary column. Arrow IPC cannot express that.
func nestsDictionaries(typ arrow.DataType, isEntry bool) bool {
	switch typ := typ.(type) {
	case *arrow.DictionaryType:
		return isEntry || nestsDictionaries(typ.ValueType, true)
	case arrow.ExtensionType:
		return nestsDictionaries(typ.StorageType(), isEntry)
	case arrow.NestedType:
		return slices.ContainsFunc(typ.Fields(), func(f arrow.Field) bool { return nestsDictionaries(f.Type, false) })
	}
	return false
}

func (l *log) Append(batch arrow.RecordBatch) (spillio.Chunk, error) {
	for i, column := range batch.Columns() {
		if nestsDictionaries(column.DataType(), false) {
			return spillio.Chunk{}, fault.New(fault.ErrUnsupported, "column %q cannot be spilled: it has a dictionary of a dictionary", batch.ColumnName(i))
		}
	}
	buffer := l.buffer()
	defer l.buffers.Put(buffer)
	writer := ipc.NewWriter(buffer, ipc.WithSchema(batch.Schema()))
	if err := errors.Join(writer.Write(batch), writer.Close()); err != nil {
		return spillio.Chunk{}, err
	}
	return l.store(buffer)
}

func (l *log) Write(pieces [][]byte) (spillio.Chunk, error) {
	buffer := l.buffer()
	defer l.buffers.Put(buffer)
	for _, piece := range pieces {
		buffer.Write(piece)
	}
	return l.store(buffer)
}

func (l *log) store(buffer *bytes.Buffer) (spillio.Chunk, error) {
	size := int64(buffer.Len())
	chunk := spillio.Chunk{Offset: l.end.Add(size) - size, Size: size, Checksum: crc32.Checksum(buffer.Bytes(), castagnoli)}
	_, err := l.file.WriteAt(buffer.Bytes(), chunk.Offset)
	return chunk, err
}

func (l *log) Read(chunk spillio.Chunk, to []byte) error {
	switch n, err := l.file.ReadAt(to, chunk.Offset); {
	case n < len(to) && (err == nil || errors.Is(err, io.EOF)):
		return fmt.Errorf("%w: it ends before byte %d", ErrDamaged, chunk.Offset+chunk.Size)
	case n < len(to):
		return err
	case crc32.Checksum(to, castagnoli) != chunk.Checksum:
		return fmt.Errorf("%w: the %d bytes from %d fail their checksum", ErrDamaged, chunk.Size, chunk.Offset)
	}
	return nil
}

func (l *log) Load(chunk spillio.Chunk, allocator memory.Allocator) (arrow.RecordBatch, error) {
	buffer := l.buffer()
	defer l.buffers.Put(buffer)
	buffer.Grow(int(chunk.Size))
	data := buffer.AvailableBuffer()[:chunk.Size]
	if err := l.Read(chunk, data); err != nil {
		return nil, err
	}
	// The limits guard against strangers' files, and the checksum shows this one to be ours.
	reader, err := ipc.NewReader(bytes.NewReader(data), ipc.WithAllocator(allocator), ipc.WithBodySizeLimit(chunk.Size), ipc.WithMetadataSizeLimit(chunk.Size))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	if !reader.Next() {
		return nil, fault.New(ErrDamaged, "a spilled batch cannot be read: %w", reader.Err())
	}
	reader.RecordBatch().Retain()
	return reader.RecordBatch(), nil
}

func (l *log) Close() error {
	l.cleanup.Stop()
	return l.file.Close()
}
