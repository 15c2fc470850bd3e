package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/blockagg/blockagg/bench/internal/facts"
	"github.com/blockagg/blockagg/bench/internal/profiler"
	"github.com/blockagg/blockagg/bench/internal/report"
	"github.com/blockagg/blockagg/internal/job"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/join"
)

// A filterCase is a query on one of the two fact tables.
type filterCase struct {
	clustered   bool // the fact's keys rise
	keptPercent int  // of the keys, by a join; 0 with no join
	clauses     job.Clauses
}

var (
	byCategory = job.Clauses{By: []string{"category"}, Aggs: []string{"count(*), sum(amount)"}, OrderBy: []string{"category"}}
	largest    = job.Clauses{OrderBy: []string{"key desc, amount"}, Limit: new(100)}
	extremes   = job.Clauses{Aggs: []string{"min(key), max(key)"}}
)

// Rising keys are the worst order for the largest ones: each row beats the bound.
var filterCases = map[string]filterCase{
	"clustered":      {true, 1, byCategory},
	"scattered":      {false, 1, byCategory},
	"rejects-7":      {false, 93, byCategory},
	"rejects-0":      {false, 100, byCategory},
	"topk":           {false, 0, largest},
	"topk-adverse":   {true, 0, largest},
	"minmax":         {false, 0, extremes},
	"minmax-adverse": {true, 0, extremes},
}

type dynfilterCommand struct {
	Cases      []string `short:"c" default:"clustered,scattered,rejects-7,rejects-0,topk,topk-adverse,minmax,minmax-adverse" enum:"clustered,scattered,rejects-7,rejects-0,topk,topk-adverse,minmax,minmax-adverse" help:"Any of ${enum}."`
	Rows       count    `short:"n" default:"50M" help:"Rows of the fact table."`
	Keys       count    `short:"k" default:"1M" help:"Distinct keys in it."`
	RowGroup   count    `default:"1M" help:"Rows in a row group."`
	Dense      bool     `help:"Number the keys from 0, which makes a join's filter a bitmap instead of a Bloom filter."`
	Threads    []count  `short:"t" default:"2" help:"Thread counts."`
	Pairs      count    `short:"p" default:"9" help:"Pairs of runs, one with filters and one without."`
	CPUProfile string   `name:"cpuprofile" type:"path" placeholder:"FILE" help:"Profile the runs with filters."`

	dir      string
	profiler *profiler.CPU
}

func (c *dynfilterCommand) Validate() error {
	c.Cases, c.Threads = distinct(c.Cases), distinct(c.Threads)
	switch {
	case len(c.Cases) == 0 || len(c.Threads) == 0:
		return errors.New("name at least one case and thread count")
	case c.Keys < 100 || c.Keys > c.Rows:
		return errors.New("--keys must be from 100 to --rows")
	}
	return nil
}

func (c *dynfilterCommand) Run(ctx context.Context, printer report.Printer) (err error) {
	if c.CPUProfile != "" {
		c.profiler = &profiler.CPU{}
	}
	if c.dir, err = os.MkdirTemp("", "blockagg-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(c.dir)) }()

	var rows []table.Row
	for _, name := range c.Cases {
		fact, clauses, err := c.prepare(filterCases[name])
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, threads := range c.Threads {
			progress("%s on %v", name, threads)
			figures, err := c.compare(ctx, fact, clauses, int(threads))
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			rows = append(rows, append(table.Row{name, threads}, figures...))
		}
	}
	title := fmt.Sprintf("%v Parquet rows with %v keys, without and with dynamic filters: best ms, and the median ratio of %v pairs. %s.",
		c.Rows, c.Keys, c.Pairs, report.Machine())
	err = printer.Table(title, table.Row{"case", "threads", "off", "on", "speedup", "rows in, off", "rows in, on", "fewer", "row groups skipped"}, rows)
	if c.profiler != nil {
		err = errors.Join(err, c.profiler.WriteFile(c.CPUProfile))
	}
	return err
}

// prepare writes a case's files, and returns its fact table and query.
func (c *dynfilterCommand) prepare(fc filterCase) (fact string, clauses job.Clauses, err error) {
	star := facts.Star{Rows: int(c.Rows), Keys: int(c.Keys), RowGroup: int(c.RowGroup), Dense: c.Dense}
	fact, clauses = filepath.Join(c.dir, fmt.Sprintf("clustered-%t.parquet", fc.clustered)), fc.clauses
	if _, err = os.Stat(fact); err != nil {
		progress("writing %v rows", c.Rows)
		err = star.WriteFact(fact, fc.clustered)
	}
	if err != nil || fc.keptPercent == 0 {
		return fact, clauses, err
	}
	dimension := filepath.Join(c.dir, "dimension.parquet")
	clauses.Join = job.JoinClauses{Paths: []string{dimension}, On: []string{"key"}, Preagg: join.PreaggOff}
	return fact, clauses, star.WriteDimension(dimension, fc.keptPercent, !fc.clustered)
}

// filterRuns are the runs of a query with filters on, or with them off.
type filterRuns struct {
	times []time.Duration
	stats job.Stats // of the latest
}

func (c *dynfilterCommand) compare(ctx context.Context, fact string, clauses job.Clauses, threads int) (table.Row, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(min(threads, runtime.GOMAXPROCS(0)))) // as the command does
	output := filepath.Join(c.dir, "answer.csv")
	var firstAnswer []byte
	timed := func(runs *filterRuns, filters job.FilterClauses, cpu *profiler.CPU) trial {
		return func() (time.Duration, error) {
			clauses.Filters = filters
			query, err := job.ParseQuery(clauses, kernels.Config{Threads: threads})
			runtime.GC()
			if err = errors.Join(err, cpu.Resume()); err != nil {
				return 0, err
			}
			start := time.Now()
			runs.stats, err = job.Run(ctx, &job.Env{Stderr: os.Stderr}, query, []string{fact}, output)
			elapsed := time.Since(start)
			if err = errors.Join(err, cpu.Pause()); err != nil {
				return 0, err
			}
			runs.times = append(runs.times, elapsed)
			answer, err := os.ReadFile(output)
			if firstAnswer == nil {
				firstAnswer = answer
			}
			if err == nil && !bytes.Equal(answer, firstAnswer) {
				err = fmt.Errorf("the answers differ:\n%s\nand\n%s", firstAnswer, answer)
			}
			return elapsed, err
		}
	}
	var off, on filterRuns
	speedup, err := medianRatio(int(c.Pairs), timed(&off, job.FilterClauses{Off: true}, nil), timed(&on, job.FilterClauses{}, c.profiler))
	if err != nil {
		return nil, err
	}
	if on.stats.Scan == nil {
		return nil, errors.New("the query ran without a filter")
	}
	return table.Row{
		slices.Min(off.times).Milliseconds(), slices.Min(on.times).Milliseconds(), report.Ratio(speedup),
		humanize.Comma(off.stats.RowsIn), humanize.Comma(on.stats.RowsIn),
		fmt.Sprintf("%.1f%%", 100-100*float64(on.stats.RowsIn)/float64(off.stats.RowsIn)), on.stats.Scan.RowGroupsSkipped,
	}, nil
}
