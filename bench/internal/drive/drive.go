// Package drive calls the library as an engine would.
package drive

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/bench/internal/answer"
	"github.com/blockagg/blockagg/kernels"
)

// Discard is the answer.Visit that looks at nothing.
func Discard(arrow.RecordBatch) error { return nil }

// Run aggregates the input: with New, Add and Next on one thread, and with Aggregate on more.
func Run(ctx context.Context, input array.RecordReader, config kernels.Config, visit answer.Visit) (kernels.Stats, error) {
	if config.Threads != 1 {
		return runParallel(ctx, input, config, visit)
	}
	var stats kernels.Stats
	err := With(input.Schema(), config, func(aggregator *kernels.Aggregator) error {
		if err := Each(input, Into(ctx, aggregator)); err != nil {
			return err
		}
		err := Drain(ctx, aggregator.Next, visit)
		stats = aggregator.Stats() // any earlier, it would count the groups in a pass of its own
		return err
	})
	return stats, err
}

func runParallel(ctx context.Context, input array.RecordReader, config kernels.Config, visit answer.Visit) (kernels.Stats, error) {
	output, err := kernels.Aggregate(ctx, input, config)
	if err != nil {
		return kernels.Stats{}, err
	}
	err = Each(output, visit)
	stats := output.Stats()
	return stats, errors.Join(err, output.Close())
}

// With lends use a new aggregator.
func With(schema *arrow.Schema, config kernels.Config, use func(*kernels.Aggregator) error) error {
	aggregator, err := kernels.New(schema, config)
	if err != nil {
		return err
	}
	return errors.Join(use(aggregator), aggregator.Close())
}

// Into returns a visitor that adds each batch to the aggregator.
func Into(ctx context.Context, aggregator *kernels.Aggregator) answer.Visit {
	return func(batch arrow.RecordBatch) error { return aggregator.Add(ctx, batch) }
}

// Each lends visit every batch of the reader.
func Each(reader array.RecordReader, visit answer.Visit) error {
	for reader.Next() {
		if err := visit(reader.RecordBatch()); err != nil {
			return err
		}
	}
	return reader.Err()
}

// Drain lends visit what an aggregator's Next or Poll returns, until there is no more.
func Drain(ctx context.Context, next func(context.Context) (arrow.RecordBatch, error), visit answer.Visit) error {
	for {
		batch, err := next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil || batch == nil {
			return err
		}
		err = visit(batch)
		batch.Release()
		if err != nil {
			return err
		}
	}
}
