package kernels

import (
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/dispatch"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/internal/stablehash"
)

// PartitionVersion is the version of the function that a [Partitioner] computes.
const PartitionVersion = 1

// Partitioner assigns rows, or rows of state, to partitions by key, so that an
// engine can shuffle them. It is not safe for concurrent use.
//
// The function is the same on every CPU and in every release, and
// docs/formats.md defines it. Keys that group together hash alike, and so do
// equal values in any encoding or number width. It reads stored numbers, so all
// sides must use the same time unit and decimal scale. It has no secret seed,
// and is no defence against chosen keys.
type Partitioner struct {
	binder *column.Binder
	hasher stablehash.Hasher
	hashes []uint64
}

// NewPartitioner returns a Partitioner by the named columns of batches of the given schema.
func NewPartitioner(in *arrow.Schema, keys []string) (*Partitioner, error) {
	positions, fields, err := column.FindAll(in, keys)
	if err != nil {
		return nil, err
	}
	for _, field := range fields {
		if err := column.CheckType(field.Type); err != nil {
			return nil, fault.New(ErrUnsupported, "cannot partition by column %q of type %s: %w", field.Name, field.Type, err)
		}
	}
	routines, err := dispatch.Auto.Routines()
	if err != nil {
		return nil, err
	}
	return &Partitioner{binder: column.NewBinder(in, positions, simd.Handle(routines).Routines())}, nil
}

// Hash appends to dst the hash of each row's key. It borrows the batch.
func (p *Partitioner) Hash(dst []uint64, batch arrow.RecordBatch) ([]uint64, error) {
	err := p.eachPass(batch, func(hashes []uint64) { dst = append(dst, hashes...) })
	return dst, err
}

// Partition appends to dst each row's partition among n: its hash times n, divided by 2^64.
func (p *Partitioner) Partition(dst []uint32, batch arrow.RecordBatch, n int) ([]uint32, error) {
	if n < 1 || int64(n) > math.MaxInt32 {
		return dst, fault.New(ErrConfig, "the number of partitions is %d, and must be from 1 to %d", n, math.MaxInt32)
	}
	err := p.eachPass(batch, func(hashes []uint64) {
		for _, hash := range hashes {
			partition, _ := bits.Mul64(hash, uint64(n))
			dst = append(dst, uint32(partition))
		}
	})
	return dst, err
}

func (p *Partitioner) eachPass(batch arrow.RecordBatch, use func(hashes []uint64)) error {
	defer p.binder.Release()
	n, err := p.binder.Accept(batch)
	if err != nil || n == 0 {
		return err
	}
	if err := p.binder.Bind(batch, 0, n); err != nil {
		return err
	}
	for start := 0; start < n; start += column.PassRows {
		hashes := column.Scratch(&p.hashes, min(column.PassRows, n-start))
		p.hasher.Hash(hashes, p.binder.Columns, column.Window{Start: start, N: len(hashes)})
		use(hashes)
	}
	return nil
}
