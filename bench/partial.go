package main

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/blockagg/blockagg/bench/internal/answer"
	"github.com/blockagg/blockagg/bench/internal/dataset"
	"github.com/blockagg/blockagg/bench/internal/drive"
	"github.com/blockagg/blockagg/bench/internal/report"
	"github.com/blockagg/blockagg/bench/internal/workload"
	"github.com/blockagg/blockagg/kernels"
)

type partialCommand struct {
	Rows      count `short:"n" default:"10M" help:"Rows of all-distinct keys."`
	Groups    count `default:"1M" help:"Groups in the input that reduces."`
	GroupRows count `default:"50" help:"Rows for each of those groups, on average."`
	Repeats   count `short:"r" default:"3" help:"Timed runs; the best counts."`
}

func (c *partialCommand) Run(ctx context.Context, printer report.Printer) error {
	if err := c.passThrough(ctx, printer); err != nil {
		return err
	}
	return c.reduction(ctx, printer)
}

func (c *partialCommand) passThrough(ctx context.Context, printer report.Printer) (err error) {
	w := workload.AllDistinct
	config, err := drive.Config(w)
	if err != nil {
		return err
	}
	if _, err := polledStateRows(ctx, w, int(c.Rows)); err != nil {
		return err
	}
	input := dataset.Generate(w.Input(int(c.Rows)))
	defer func() { err = errors.Join(err, input.Close()) }()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))

	partial := func(polling drive.Polling) func() error {
		return func() error {
			return input.Read(func(reader array.RecordReader) error {
				return drive.Partial(ctx, reader, config, polling, drive.Discard)
			})
		}
	}
	buildOnly := func() error {
		return drive.With(input.Schema, config, func(single *kernels.Aggregator) error {
			return addAll(ctx, single, input.Batches)
		})
	}
	costs, err := bestCosts(int(c.Repeats), 1, partial(drive.Polled), partial(drive.Unpolled), buildOnly)
	if err != nil {
		return err
	}
	var rows []table.Row
	for i, name := range []string{"Partial, polled, with output", "Partial, never polled, with output", "Single, building the table only"} {
		rows = append(rows, table.Row{
			name,
			fmt.Sprintf("%.2f", nsPerRow(costs[i].elapsed, int(c.Rows))),
			report.Ratio(costs[i].elapsed.Seconds() / costs[0].elapsed.Seconds()),
		})
	}
	return printer.Table(fmt.Sprintf("%v distinct keys. %s.", c.Rows, report.Machine()),
		table.Row{"step", "ns per row", "time over polled"}, rows)
}

func (c *partialCommand) reduction(ctx context.Context, printer report.Printer) error {
	inputRows := c.Groups * c.GroupRows
	var rows []table.Row
	for _, w := range []workload.Workload{
		workload.SparseKeys("random", dataset.Uniform(uint64(c.Groups))),
		workload.SparseKeys("cyclic", dataset.Cyclic(int(c.Groups))),
	} {
		stateRows, err := polledStateRows(ctx, w, int(inputRows))
		if err != nil {
			return err
		}
		rows = append(rows, table.Row{w.Name, inputRows, count(stateRows), report.Ratio(float64(inputRows) / float64(stateRows))})
	}
	return printer.Table(fmt.Sprintf("Polled Partial on %v groups.", c.Groups),
		table.Row{"order", "rows in", "rows of state out", "reduction"}, rows)
}

// polledStateRows also checks that the state merges into the answer of a Single step.
func polledStateRows(ctx context.Context, w workload.Workload, rows int) (stateRows int64, err error) {
	config, err := drive.Config(w)
	if err != nil {
		return 0, err
	}
	single := func(visit answer.Visit) error {
		return dataset.Stream(w.Input(rows), func(input array.RecordReader) error {
			_, err := drive.Run(ctx, input, config, visit)
			return err
		})
	}
	twoSteps := func(visit answer.Visit) error {
		return dataset.Stream(w.Input(rows), func(input array.RecordReader) (err error) {
			stateRows, err = drive.TwoSteps(ctx, input, config, drive.Polled, visit)
			return err
		})
	}
	if err := answer.Agree(w, "a Single step", single, twoSteps); err != nil {
		return 0, fmt.Errorf("%s, Partial into Final: %w", w.Name, err)
	}
	return stateRows, nil
}
