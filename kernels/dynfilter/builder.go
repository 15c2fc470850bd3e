package dynfilter

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/dispatch"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/sieve"
	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/kernels"
)

// defaultFilterBytes holds five million keys well, and is about what a last-level cache can spare.
const defaultFilterBytes = 8 << 20

// BuilderConfig describes the filter of a join's build side.
type BuilderConfig struct {
	// Keys names the join's key columns: from 1 to 64.
	Keys []string
	// NullsEqual says that null keys match each other.
	NullsEqual bool
	// MaxBytes limits the filter's size; 0 means 8 MiB, and more than 16 MiB is not used.
	// The Builder itself takes up to four times as much, on the Go heap.
	MaxBytes int64
	// Producers is how many filters like this one will be ORed, so that each leaves
	// room for the others' keys. Leave it 0 for a lone or a broadcast filter, and with Spec.ByPartitioner.
	Producers int
}

// Builder makes the filter of a join's build side. It is not safe for concurrent use.
//
// The keys decide its kind: an exact set for up to 256 values of one column, a range or an
// exact bitmap for dense integers, and otherwise a Bloom filter, or ranges if that would overflow.
type Builder struct {
	binder  *column.Binder
	builder *sieve.Builder
}

// NewBuilder returns a Builder for batches of the given schema.
func NewBuilder(in *arrow.Schema, cfg BuilderConfig) (*Builder, error) {
	if cfg.MaxBytes < 0 || cfg.Producers < 0 {
		return nil, fault.New(kernels.ErrConfig, "MaxBytes and Producers cannot be negative")
	}
	binder, fields, err := bindColumns(in, cfg.Keys, dispatch.Auto)
	if err != nil {
		return nil, err
	}
	maxBytes := int(min(cmp.Or(cfg.MaxBytes, defaultFilterBytes), sieve.MaxTestBytes))
	return &Builder{binder, sieve.NewBuilder(fields, cfg.NullsEqual, maxBytes, min(max(cfg.Producers, 1), sieve.MaxPartitions))}, nil
}

// Add takes a batch's keys. It borrows the batch, and one that is refused changes nothing.
func (b *Builder) Add(batch arrow.RecordBatch) error {
	defer b.binder.Release()
	n, err := b.binder.Accept(batch)
	if err != nil || n == 0 {
		return err
	}
	if err := b.binder.Bind(batch, 0, n); err != nil {
		return err
	}
	for start := 0; start < n; start += column.PassRows {
		b.builder.Add(b.binder.Columns, column.Window{Start: start, N: min(column.PassRows, n-start)})
	}
	return nil
}

// Filter returns the filter of the keys so far. Publish it only once the build side has ended.
func (b *Builder) Filter() Filter { return wrap(b.builder.Filter()) }

// bindColumns checks the columns of a filter, and returns their binder and fields.
func bindColumns(in *arrow.Schema, names []string, tier dispatch.Tier) (*column.Binder, []arrow.Field, error) {
	switch {
	case len(names) == 0:
		return nil, nil, fault.New(kernels.ErrConfig, "a filter needs a column")
	case len(names) > sieve.MaxColumns:
		return nil, nil, fault.New(kernels.ErrLimit, "a filter has %d columns, and the limit is %d", len(names), sieve.MaxColumns)
	}
	positions, fields, err := column.FindAll(in, names)
	if err != nil {
		return nil, nil, err
	}
	for _, field := range fields {
		if err := column.CheckType(field.Type); err != nil {
			return nil, nil, fault.New(kernels.ErrUnsupported, "cannot filter by column %q of type %s: %w", field.Name, field.Type, err)
		}
	}
	routines, err := routinesOf(tier)
	if err != nil {
		return nil, nil, err
	}
	return column.NewBinder(in, positions, routines), fields, nil
}

func routinesOf(tier dispatch.Tier) (simd.Routines, error) {
	routines, err := tier.Routines()
	if err != nil {
		return nil, fault.New(kernels.ErrConfig, "%w", err)
	}
	return simd.Handle(routines).Routines(), nil
}
