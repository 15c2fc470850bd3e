package kernels_test

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/kernels"
)

// This file has the ways of running a query, which must all agree.

// A tester is a *testing.T or a *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// open makes an aggregator that is closed when the test ends.
func open(t tester, schema *arrow.Schema, cfg kernels.Config) *kernels.Aggregator {
	t.Helper()
	agg, err := kernels.New(schema, cfg)
	must(t, err)
	t.Cleanup(func() { _ = agg.Close() })
	return agg
}

func add(t tester, agg *kernels.Aggregator, batches ...arrow.RecordBatch) {
	t.Helper()
	for _, batch := range batches {
		must(t, agg.Add(t.Context(), batch))
	}
}

// An outcome is what a run returned, and what it showed of its path.
type outcome struct {
	input
	err      error
	shuffled bool            // several threads took the batches, in any order
	polled   int             // rows that came out before the input ended
	stats    []kernels.Stats // of the step that read the rows, after each batch
}

func (o outcome) release() {
	for _, batch := range o.batches {
		batch.Release()
	}
}

func (o outcome) lastStats() kernels.Stats { return o.stats[len(o.stats)-1] }

// modes lists the key modes in the order in which they were used.
func (o outcome) modes() []string {
	var modes []string
	for _, stats := range o.stats {
		modes = append(modes, stats.KeyMode)
	}
	return slices.Compact(modes)
}

func (o *outcome) poll(t tester, agg *kernels.Aggregator) {
	t.Helper()
	for {
		batch, err := agg.Poll(t.Context())
		must(t, err)
		if batch == nil {
			return
		}
		o.batches = append(o.batches, batch)
		o.polled += int(batch.NumRows())
	}
}

func (o *outcome) drain(t tester, agg *kernels.Aggregator) {
	o.schema = agg.Schema()
	for {
		batch, err := agg.Next(t.Context())
		if err != nil {
			if !errors.Is(err, io.EOF) {
				o.err = err
			}
			return
		}
		o.batches = append(o.batches, batch)
	}
}

func drain(t tester, agg *kernels.Aggregator) outcome {
	var out outcome
	out.drain(t, agg)
	return out
}

const (
	neverPolled = false
	polled      = true
)

// runStep passes the input through one aggregator.
func runStep(t tester, in input, cfg kernels.Config, step kernels.Step, polling bool) outcome {
	t.Helper()
	cfg.Step = step
	agg := open(t, in.schema, cfg)
	var out outcome
	for _, batch := range in.batches {
		add(t, agg, batch)
		out.stats = append(out.stats, agg.Stats())
		if polling {
			out.poll(t, agg)
		}
	}
	out.drain(t, agg)
	must(t, agg.Close())
	return out
}

// runParallel passes the input through Aggregate.
func runParallel(t tester, in input, cfg kernels.Config, step kernels.Step) outcome {
	t.Helper()
	cfg.Step = step
	source := in.reader(t)
	defer source.Release()
	return collect(t, source, cfg)
}

func collect(t tester, source array.RecordReader, cfg kernels.Config) outcome {
	t.Helper()
	reader, err := kernels.Aggregate(t.Context(), source, cfg)
	must(t, err)
	out := outcome{input: input{schema: reader.Schema()}, shuffled: cfg.Threads != 1}
	for reader.Next() {
		reader.RecordBatch().Retain()
		out.batches = append(out.batches, reader.RecordBatch())
	}
	out.err, out.stats = reader.Err(), []kernels.Stats{reader.Stats()}
	if err := reader.Close(); out.err == nil {
		must(t, err)
	}
	return out
}

// A plan takes rows to results.
type plan func(t tester, in input, cfg kernels.Config) outcome

func single(t tester, in input, cfg kernels.Config) outcome {
	t.Helper()
	return runStep(t, in, cfg, kernels.Single, neverPolled)
}

func parallel(t tester, in input, cfg kernels.Config) outcome {
	t.Helper()
	return runParallel(t, in, cfg, kernels.Single)
}

// polledPartial feeds Final with whatever a polled Partial hands on.
func polledPartial(t tester, in input, cfg kernels.Config) outcome {
	t.Helper()
	state := runStep(t, in, cfg, kernels.Partial, polled)
	defer state.release()
	must(t, state.err)
	out := runStep(t, state.input, cfg, kernels.Final, neverPolled)
	out.stats, out.polled = state.stats, state.polled
	return out
}

// staged splits the batches among three Partial steps, merges two of them in an
// Intermediate step, and gives that and the third to Final. State reaches each
// step in input order, but otherwise as it might after a shuffle: see disguise.
func staged(t tester, in input, cfg kernels.Config) outcome {
	t.Helper()
	var partials [3]outcome
	for i := range partials {
		share := input{in.schema, in.batches[(i*len(in.batches)+2)/3 : ((i+1)*len(in.batches)+2)/3]}
		partials[i] = runStep(t, share, cfg, kernels.Partial, neverPolled)
		defer partials[i].release()
		must(t, partials[i].err)
	}
	merged := mergeStates(t, cfg, kernels.Intermediate, partials[0], partials[1])
	defer merged.release()
	must(t, merged.err)
	out := mergeStates(t, cfg, kernels.Final, merged, partials[2])
	out.stats = partials[0].stats
	return out
}

func mergeStates(t tester, cfg kernels.Config, step kernels.Step, a, b outcome) outcome {
	t.Helper()
	state := disguise(input{a.schema, slices.Concat(a.batches, b.batches)}, uint64(step))
	defer outcome{input: state}.release()
	return runStep(t, state, cfg, step, polled)
}

// parallelStaged runs each of the three steps through Aggregate.
func parallelStaged(t tester, in input, cfg kernels.Config) outcome {
	t.Helper()
	state := runParallel(t, in, cfg, kernels.Partial)
	defer state.release()
	must(t, state.err)
	merged := runParallel(t, state.input, cfg, kernels.Intermediate)
	defer merged.release()
	must(t, merged.err)
	out := runParallel(t, merged.input, cfg, kernels.Final)
	out.stats = state.stats
	return out
}

// disguise shuffles the columns of state, adds one, drops all metadata, marks
// every field nullable, and slices each batch in two.
func disguise(state input, seed uint64) input {
	extra := state.schema.NumFields()
	order := rand.New(rand.NewPCG(seed, 0)).Perm(extra + 1)
	fields := make([]arrow.Field, len(order))
	for to, from := range order {
		fields[to] = arrow.Field{Name: "partition", Type: int64s, Nullable: true}
		if from != extra {
			fields[to].Name, fields[to].Type = state.schema.Field(from).Name, state.schema.Field(from).Type
		}
	}
	out := input{schema: arrow.NewSchema(fields, nil)}
	for _, batch := range state.batches {
		rows := batch.NumRows()
		source := append(slices.Clone(batch.Columns()), intColumn(int(rows), func(int) int64 { return -1 }))
		columns := make([]arrow.Array, len(order))
		for to, from := range order {
			columns[to] = source[from]
		}
		whole := array.NewRecordBatch(out.schema, columns, rows)
		out.batches = append(out.batches, whole.NewSlice(0, rows/3), whole.NewSlice(rows/3, rows))
		whole.Release()
	}
	return out
}
