package join

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/keytype"
	"github.com/blockagg/blockagg/internal/sides"
	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/kernels"
)

const (
	maxKeys = 1024
	// chunkRows is the most rows whose keys are widened at once.
	chunkRows = 4 * column.PassRows
)

// sideKeys is one side's key columns.
type sideKeys struct {
	schema    *arrow.Schema
	positions []int
	fields    []arrow.Field // in the types in which they meet the other side's
}

// newSchemas checks what does not depend on the output.
func newSchemas(fact, dimension *arrow.Schema, on []Key) (sides.Schemas, error) {
	s := sides.Schemas{Fact: fact, Dimension: dimension}
	switch {
	case fact == nil || dimension == nil:
		return s, fault.New(kernels.ErrConfig, "a schema is nil")
	case len(on) == 0:
		return s, fault.New(kernels.ErrConfig, "there is nothing to join on: give keys")
	case len(on) > maxKeys:
		return s, fault.New(kernels.ErrLimit, "there are %d join keys, and the limit is %d", len(on), maxKeys)
	}
	for _, key := range on {
		if key.Fact == key.Dimension {
			s.Shared = append(s.Shared, key.Fact)
		}
	}
	return s, nil
}

func matchKeys(factSchema, dimensionSchema *arrow.Schema, on []Key) (fact, dimension sideKeys, err error) {
	factNames, dimensionNames := make([]string, len(on)), make([]string, len(on))
	for i, key := range on {
		factNames[i], dimensionNames[i] = key.Fact, key.Dimension
	}
	fact.schema, dimension.schema = factSchema, dimensionSchema
	if fact.positions, fact.fields, err = column.FindAll(factSchema, factNames); err != nil {
		return fact, dimension, fault.New(kernels.ErrConfig, "on the fact side: %w", err)
	}
	if dimension.positions, dimension.fields, err = column.FindAll(dimensionSchema, dimensionNames); err != nil {
		return fact, dimension, fault.New(kernels.ErrConfig, "on the dimension side: %w", err)
	}
	for i := range on {
		f, d := fact.fields[i], dimension.fields[i]
		if fact.fields[i].Type, dimension.fields[i].Type, err = keytype.Common(f.Type, d.Type); err != nil {
			return fact, dimension, fault.New(kernels.ErrUnsupported, "cannot join column %q of type %s to %q of type %s: %w", f.Name, f.Type, d.Name, d.Type, err)
		}
	}
	return fact, dimension, nil
}

// keyBinder binds a side's keys a chunk at a time, in the types in which they meet.
type keyBinder struct {
	*column.Binder
	wideners []*keytype.Widener // nil for a key that is read as it is
	keys     []*column.Column
}

func (s sideKeys) newBinder(routines simd.Routines) *keyBinder {
	b := &keyBinder{Binder: column.NewBinder(s.schema, s.positions, routines), keys: make([]*column.Column, len(s.fields))}
	for i, position := range s.positions {
		var widener *keytype.Widener
		if field := s.schema.Field(position); !arrow.TypeEqual(field.Type, s.fields[i].Type) {
			widener = keytype.NewWidener(field, s.fields[i].Type, routines)
		}
		b.wideners = append(b.wideners, widener)
	}
	return b
}

// scratchBytes bounds what a keyBinder holds of fixed-width values.
func (s sideKeys) scratchBytes() (bytes int64) {
	for i, position := range s.positions {
		if !arrow.TypeEqual(s.schema.Field(position).Type, s.fields[i].Type) {
			bytes += chunkRows / column.PassRows * column.ReaderBytes(column.LayoutOf(s.fields[i].Type).Width)
		}
	}
	return bytes
}

// check finds what is wrong with the keys of a batch before any of it is used.
func (b *keyBinder) check(batch arrow.RecordBatch) (int, error) {
	n, err := b.Accept(batch)
	if err != nil || n == 0 {
		return 0, err
	}
	return n, b.Bind(batch, 0, n)
}

// bindChunk makes b.keys n rows of a checked batch from start.
func (b *keyBinder) bindChunk(batch arrow.RecordBatch, start, n int) (err error) {
	if err := b.Bind(batch, start, n); err != nil {
		return err
	}
	for i, widener := range b.wideners {
		if b.keys[i] = b.Columns[i]; widener != nil {
			if b.keys[i], err = widener.Widen(b.Columns[i], n); err != nil {
				return err
			}
		}
	}
	return nil
}
