package drive

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/bench/internal/answer"
	"github.com/blockagg/blockagg/kernels"
)

// Polling says whether a Partial step is asked for state after each batch.
type Polling bool

// An unpolled Partial step has to build its whole table.
const (
	Polled   Polling = true
	Unpolled Polling = false
)

// Partial lends visit all the state that a Partial step makes of the input.
func Partial(ctx context.Context, input array.RecordReader, config kernels.Config, polling Polling, visit answer.Visit) error {
	config.Step = kernels.Partial
	return With(input.Schema(), config, func(partial *kernels.Aggregator) error {
		return passOn(ctx, input, partial, polling, visit)
	})
}

// TwoSteps drains a Partial step into a Final one, and returns how many rows of state passed between them.
func TwoSteps(ctx context.Context, input array.RecordReader, config kernels.Config, polling Polling, visit answer.Visit) (stateRows int64, err error) {
	config.Step = kernels.Partial
	err = With(input.Schema(), config, func(partial *kernels.Aggregator) error {
		config.Step = kernels.Final
		return With(partial.Schema(), config, func(final *kernels.Aggregator) error {
			err := passOn(ctx, input, partial, polling, func(state arrow.RecordBatch) error {
				stateRows += state.NumRows()
				return final.Add(ctx, state)
			})
			if err != nil {
				return err
			}
			return Drain(ctx, final.Next, visit)
		})
	})
	return stateRows, err
}

func passOn(ctx context.Context, input array.RecordReader, partial *kernels.Aggregator, polling Polling, visit answer.Visit) error {
	err := Each(input, func(batch arrow.RecordBatch) error {
		if err := partial.Add(ctx, batch); err != nil || polling == Unpolled {
			return err
		}
		return Drain(ctx, partial.Poll, visit)
	})
	if err != nil {
		return err
	}
	return Drain(ctx, partial.Next, visit)
}
