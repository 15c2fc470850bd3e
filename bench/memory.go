package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/blockagg/blockagg/bench/internal/report"
	"github.com/blockagg/blockagg/bench/internal/workload"
)

type memoryCommand struct {
	Parts     []string `short:"p" default:"peak,threads,pauses" enum:"peak,threads,pauses" help:"Any of ${enum}."`
	Rows      count    `short:"n" default:"10M" help:"Rows of input."`
	LargeRows count    `default:"100M" help:"Rows in the larger run of pauses; 100M need about 4 GiB."`
	Threads   []count  `short:"t" default:"2,64" help:"Thread counts to hold against one thread."`
	Repeats   count    `short:"r" default:"3" help:"Runs for pauses; the best counts."`
}

func (c *memoryCommand) Run(ctx context.Context, printer report.Printer) error {
	parts := map[string]func(context.Context, report.Printer) error{
		"peak": c.peak, "threads": c.threads, "pauses": c.pauses,
	}
	for _, part := range c.Parts {
		if err := parts[part](ctx, printer); err != nil {
			return err
		}
	}
	return nil
}

func (c *memoryCommand) peak(ctx context.Context, printer report.Printer) error {
	probe := probeCommand{Workload: workload.AllDistinct.Name, Rows: c.Rows, Threads: 1}
	single, err := probe.inChild(ctx)
	if err != nil {
		return err
	}
	probe.TwoSteps = true
	twoSteps, err := probe.inChild(ctx)
	if err != nil {
		return err
	}
	row := func(name string, r probeResult) table.Row {
		return table.Row{name, size(r.Start), size(r.Peak), report.Ratio(quotient(r.Peak, single.Peak)), size(r.Late), percent(r.Late, r.Peak)}
	}
	return printer.Table(
		fmt.Sprintf("Resident memory above the start, %v distinct keys, one thread. %s.", c.Rows, report.Machine()),
		table.Row{"steps", "at start", "peak", "over Single", "at 90% drained", "share of peak"},
		[]table.Row{row("Single", single), row("Partial into Final", twoSteps)})
}

func (c *memoryCommand) threads(ctx context.Context, printer report.Printer) error {
	var rows []table.Row
	for _, w := range []workload.Workload{workload.MillionKeys, workload.AllDistinct} {
		var onOne int64
		for _, threads := range distinct(slices.Concat([]count{1}, c.Threads)) {
			r, err := probeCommand{Workload: w.Name, Rows: c.Rows, Threads: threads}.inChild(ctx)
			if err != nil {
				return err
			}
			if threads == 1 {
				onOne = r.Peak
			}
			rows = append(rows, table.Row{
				w.Name, threads, size(r.Peak), report.Ratio(quotient(r.Peak, onOne)),
				size((r.Peak - onOne) / int64(threads)), percent(r.Late, r.Peak),
			})
		}
	}
	return printer.Table(fmt.Sprintf("Resident memory above the start, %v rows.", c.Rows),
		table.Row{"workload", "threads", "peak", "over one thread", "extra for each thread", "share at 90% drained"}, rows)
}

// pauses holds the best of each figure over several runs.
type pauses struct {
	rows             count
	whole, add, next time.Duration
	longest          time.Duration // of either kind, within one run
}

func (c *memoryCommand) pauses(ctx context.Context, printer report.Printer) error {
	sizes := []pauses{{rows: c.Rows}, {rows: c.LargeRows}}
	// A size's runs follow one another. A hypervisor may take free memory back within seconds, and
	// each size should have the same chance of finding that of the run before.
	for i := range sizes {
		for round := range c.Repeats {
			best := sizes[i]
			r, err := probeCommand{Workload: workload.AllDistinct.Name, Rows: best.rows, Threads: 1}.inChild(ctx)
			if err != nil {
				return err
			}
			p := pauses{best.rows, r.Add.Total + r.Next.Total, r.Add.Longest, r.Next.Longest, max(r.Add.Longest, r.Next.Longest)}
			if round > 0 {
				p = pauses{p.rows, min(p.whole, best.whole), min(p.add, best.add), min(p.next, best.next), min(p.longest, best.longest)}
			}
			sizes[i] = p
		}
	}
	var rows []table.Row
	for _, p := range sizes {
		perRow := nsPerRow(p.whole, int(p.rows))
		rows = append(rows, table.Row{
			p.rows, fmt.Sprintf("%.2f", perRow), report.Ratio(perRow / nsPerRow(sizes[0].whole, int(sizes[0].rows))),
			p.add.Round(time.Microsecond), p.next.Round(time.Microsecond),
			p.longest.Round(time.Microsecond), percent(p.longest, p.whole), report.Ratio(quotient(p.longest, sizes[0].longest)),
		})
	}
	return printer.Table(
		fmt.Sprintf("Time inside Add and Next, distinct keys, one thread, best of %v.", c.Repeats),
		table.Row{"groups", "ns per row", "over first", "longest Add", "longest Next", "longest call", "share of run", "over first"}, rows)
}
