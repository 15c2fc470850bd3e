package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/blockagg/blockagg/bench/internal/answer"
	"github.com/blockagg/blockagg/bench/internal/contender"
	"github.com/blockagg/blockagg/bench/internal/dataset"
	"github.com/blockagg/blockagg/bench/internal/report"
	"github.com/blockagg/blockagg/bench/internal/workload"
)

type spillCommand struct {
	Workloads []string `short:"w" default:"int-10m,q10" help:"Workloads to run."`
	Rows      count    `short:"n" default:"10M" help:"Rows of input."`
	Threads   []int    `short:"t" default:"1,2" help:"Thread counts."`
	Repeats   count    `short:"r" default:"3" help:"Timed runs; the best counts."`
	Pairs     count    `default:"15" help:"Pairs of runs that compare a limit never reached with none; the median counts."`
}

func (c *spillCommand) Run(ctx context.Context, printer report.Printer) (err error) {
	workloads, err := workload.Select(c.Workloads)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "blockagg-bench-*")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	var rows []table.Row
	for _, w := range workloads {
		input := dataset.Generate(w.Input(int(c.Rows)))
		for _, threads := range c.Threads {
			progress("%s on %d", w.Name, threads)
			row, err := c.measure(ctx, w, input, threads, dir)
			if err != nil {
				return errors.Join(err, input.Close())
			}
			rows = append(rows, row)
		}
		if err := input.Close(); err != nil {
			return err
		}
	}
	return printer.Table(fmt.Sprintf("%v rows under a memory limit: best ns per row. %s.", c.Rows, report.Machine()), table.Row{
		"workload", "threads", "limit", "unlimited", "spilling", "duckdb", "not reached over unlimited", "spilling over unlimited", "over duckdb",
	}, rows)
}

// measure compares no limit, one that is never reached, and a quarter of the memory that the query needs.
func (c *spillCommand) measure(ctx context.Context, w workload.Workload, input *dataset.Table, threads int, dir string) (_ table.Row, err error) {
	peak, err := contender.PeakBytes(ctx, w, input)
	if err != nil {
		return nil, err
	}
	var contenders []contender.Contender
	for _, limit := range []int64{0, peak / 4, 4 * peak} {
		ours, err := contender.NewLimited(w, input, limit, dir)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, ours)
	}
	duck, err := contender.NewLimitedDuckDB(w, input, peak/4, dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, duck.Close()) }()

	_, err = contenders[0].Run(ctx, threads, func(want answer.Source) error {
		_, err := contenders[1].Run(ctx, threads, func(got answer.Source) error { return answer.Agree(w, "the unlimited run", want, got) })
		return err
	})
	if err != nil {
		return nil, err
	}
	var best [3]time.Duration
	for round := range c.Repeats {
		for i, each := range []contender.Contender{contenders[0], contenders[1], duck} {
			timing, err := each.Run(ctx, threads, nil)
			if err != nil {
				return nil, err
			}
			if round == 0 || timing.Elapsed < best[i] {
				best[i] = timing.Elapsed
			}
		}
	}
	timed := func(c contender.Contender) trial {
		return func() (time.Duration, error) {
			timing, err := c.Run(ctx, threads, nil)
			return timing.Elapsed, err
		}
	}
	notReached, err := medianRatio(int(c.Pairs), timed(contenders[2]), timed(contenders[0]))
	if err != nil {
		return nil, err
	}
	row := table.Row{w.Name, threads, humanize.IBytes(uint64(peak / 4))}
	for _, elapsed := range best {
		row = append(row, fmt.Sprintf("%.2f", nsPerRow(elapsed, int(c.Rows))))
	}
	ratio := func(a, b int) any { return report.Ratio(best[a].Seconds() / best[b].Seconds()) }
	return append(row, report.Ratio(notReached), ratio(1, 0), ratio(2, 1)), nil
}
