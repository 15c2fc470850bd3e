package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/blockagg/blockagg/bench/internal/contender"
	"github.com/blockagg/blockagg/bench/internal/dataset"
	"github.com/blockagg/blockagg/bench/internal/duck"
	"github.com/blockagg/blockagg/bench/internal/profiler"
	"github.com/blockagg/blockagg/bench/internal/report"
	"github.com/blockagg/blockagg/bench/internal/workload"
	"github.com/blockagg/blockagg/dispatch"
)

type speedCommand struct {
	Workloads  []string      `short:"w" default:"standard" help:"Workloads by name, or the sets standard and variants."`
	Contenders []string      `short:"c" default:"blockagg,duckdb,portable,map" enum:"blockagg,duckdb,portable,map,polars,acero,datafusion" help:"Any of ${enum}. Ratios are about the first. The map runs on one thread only."`
	Rows       count         `short:"n" default:"10M" help:"Rows of input."`
	Threads    []count       `short:"t" default:"1,2" help:"Thread counts."`
	Repeats    count         `short:"r" default:"2" help:"The least number of rounds, in each of which every contender runs once; its best run counts. The map and the portable tier are not repeated after a run of over a second, unless they are the first contender."`
	MinTime    time.Duration `default:"3s" help:"Rounds go on, without the map, until they have taken this long for each workload and thread count."`
	Check      bool          `default:"true" negatable:"" help:"Compare answers, if there are two contenders or more."`
	Peers      bool          `help:"Add polars, acero and datafusion to the contenders."`
	Python     string        `default:"python3" help:"A Python that has polars, pyarrow and datafusion."`
	CPUProfile string        `name:"cpuprofile" type:"path" placeholder:"FILE" help:"Profile the timed runs of the first contender, blockagg or portable."`
	JSON       string        `type:"path" placeholder:"FILE" help:"Save every timing."`
	presentation

	profiler *profiler.CPU
}

func (c *speedCommand) Validate() error {
	if c.Peers {
		c.Contenders = append(c.Contenders, contender.Peers...)
	}
	c.Contenders, c.Threads = distinct(c.Contenders), distinct(c.Threads)
	switch {
	case len(c.Workloads) == 0 || len(c.Contenders) == 0 || len(c.Threads) == 0:
		return errors.New("name at least one workload, contender and thread count")
	case c.MinTime < 0:
		return errors.New("--min-time cannot be negative")
	case c.CPUProfile != "" && c.Contenders[0] != contender.Ours && c.Contenders[0] != contender.Portable:
		return errors.New("--cpuprofile needs blockagg or portable as the first contender")
	case c.Chart != "" && !slices.Contains(c.Contenders[1:], c.ChartRival):
		return fmt.Errorf("--chart needs %s among the contenders, and not first", c.ChartRival)
	}
	return nil
}

func (c *speedCommand) Run(ctx context.Context, printer report.Printer) error {
	workloads, err := workload.Select(c.Workloads)
	if err != nil {
		return err
	}
	if c.CPUProfile != "" {
		c.profiler = &profiler.CPU{}
	}
	results := &report.Results{Machine: report.Machine(), Rows: int(c.Rows), Subject: c.Contenders[0]}
	if slices.Contains(c.Contenders, contender.DuckDB) {
		results.Machine += ", DuckDB " + duck.Version()
	}
	for i, w := range workloads {
		progress("%d/%d %s", i+1, len(workloads), w.Name)
		measurements, err := c.measure(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.Name, err)
		}
		results.Measurements = append(results.Measurements, measurements...)
	}

	err = c.present(results, printer)
	if c.JSON != "" {
		err = errors.Join(err, results.WriteJSON(c.JSON))
	}
	if c.profiler != nil {
		err = errors.Join(err, c.profiler.WriteFile(c.CPUProfile))
	}
	return err
}

func (c *speedCommand) measure(ctx context.Context, w workload.Workload) (measurements []report.Measurement, err error) {
	input := dataset.Generate(w.Input(int(c.Rows)))
	defer func() { err = errors.Join(err, input.Close()) }()
	race := newRace(w, int(c.Rows), schedule{rounds: int(c.Repeats), minTime: c.MinTime, subject: c.Contenders[0]}, c.Check && len(c.Contenders) > 1)
	defer func() { err = errors.Join(err, race.close()) }()

	for _, name := range c.Contenders {
		if contender.Lacks(name, w) {
			continue
		}
		entrant, err := c.newContender(name, w, input)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		race.enter(name, entrant)
	}
	for _, threads := range c.Threads {
		heat, err := race.run(ctx, int(threads))
		if err != nil {
			return nil, err
		}
		measurements = append(measurements, heat...)
	}
	return measurements, nil
}

func (c *speedCommand) newContender(name string, w workload.Workload, input *dataset.Table) (contender.Contender, error) {
	var cpu *profiler.CPU
	if name == c.Contenders[0] {
		cpu = c.profiler
	}
	switch name {
	case contender.Ours:
		return contender.NewBlockagg(w, input, dispatch.Auto, cpu)
	case contender.Portable:
		return contender.NewBlockagg(w, input, dispatch.Portable, cpu)
	case contender.DuckDB:
		return contender.NewDuckDB(w, input)
	case contender.GoMap:
		return contender.NewGoMap(w, input), nil
	}
	return contender.NewPeer(name, c.Python, w, input)
}
