package kernels

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/simd"
)

const (
	defaultBatchRows = 8192
	// defaultOutputBytes keeps a batch far below what IPC readers accept, and its copying short.
	defaultOutputBytes = 16 << 20
	// defaultSampleRows is enough rows to see repeats among some millions of keys.
	defaultSampleRows = 1 << 16
	// tightBytes is a limit beside which a few unfilled huge pages would matter.
	tightBytes = 128 << 20
)

// plan is a Config that has been checked and given its defaults.
type plan struct {
	Config
	in           *arrow.Schema
	routines     simd.Routines
	keyPositions []int
	keyFields    []arrow.Field
	aggs         []pass.Agg
	sparse       bool // memory is tight, or shared among many tables
}

func newPlan(in *arrow.Schema, cfg Config) (*plan, error) {
	switch {
	case cfg.Step > Final:
		return nil, fault.New(ErrConfig, "there is no step %d", cfg.Step)
	case len(cfg.Keys) == 0 && len(cfg.Aggs) == 0:
		return nil, fault.New(ErrConfig, "there is nothing to compute: give keys or aggregates")
	case cfg.BatchRows < 0 || cfg.MaxBytes < 0 || cfg.MaxGroups < 0 || cfg.Threads < 0:
		return nil, fault.New(ErrConfig, "BatchRows, MaxBytes, MaxGroups and Threads cannot be negative")
	}
	p := &plan{Config: cfg, in: in, sparse: cfg.MaxBytes > 0 && cfg.MaxBytes < tightBytes}
	p.Keys, p.Aggs = slices.Clone(cfg.Keys), slices.Clone(cfg.Aggs)
	p.BatchRows = cmp.Or(cfg.BatchRows, defaultBatchRows)
	p.MaxGroups = min(cmp.Or(cfg.MaxGroups, pass.MaxGroups), pass.MaxGroups)
	p.knobs.OutputBytes = cmp.Or(cfg.knobs.OutputBytes, defaultOutputBytes)
	p.knobs.SampleRows = cmp.Or(cfg.knobs.SampleRows, defaultSampleRows)
	for _, agg := range cfg.Aggs {
		p.aggs = append(p.aggs, agg.spec)
	}
	var err error
	if p.Tier, err = cfg.Tier.Resolve(); err != nil {
		return nil, fault.New(ErrConfig, "%w", err)
	}
	routines, err := p.Tier.Routines()
	if err != nil {
		return nil, err
	}
	p.routines = simd.Handle(routines).Routines()
	p.keyPositions, p.keyFields, err = column.FindAll(in, cfg.Keys)
	return p, err
}

// input is bound columns, as a table takes them.
type input struct {
	keys, values []*column.Column
	// standIns means that values are rows, standing in for the state that the table merges.
	standIns bool
}

// binder binds the columns of batches that tables like t read.
type binder struct {
	*column.Binder
	input
}

func newBinder(t *table) binder {
	b := column.NewBinder(t.in, slices.Concat(t.keyPositions, t.states.Inputs()), t.routines)
	return binder{b, input{keys: b.Columns[:len(t.keyPositions)], values: b.Columns[len(t.keyPositions):]}}
}

// bind binds and checks n rows of an accepted batch.
func (b binder) bind(t *table, batch arrow.RecordBatch, start, n int) error {
	if err := b.Bind(batch, start, n); err != nil {
		return err
	}
	return t.states.Check(b.values, n)
}
