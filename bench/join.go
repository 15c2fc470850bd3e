package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/blockagg/blockagg/bench/internal/contender"
	"github.com/blockagg/blockagg/bench/internal/dataset"
	"github.com/blockagg/blockagg/bench/internal/duck"
	"github.com/blockagg/blockagg/bench/internal/profiler"
	"github.com/blockagg/blockagg/bench/internal/report"
	"github.com/blockagg/blockagg/bench/internal/workload"
	"github.com/blockagg/blockagg/kernels/join"
)

const preaggOff, preaggOn, preaggAuto = "off", "on", "auto"

var preaggModes = map[string]join.Preagg{preaggOff: join.PreaggOff, preaggOn: join.PreaggOn, preaggAuto: join.PreaggAuto}

type joinCommand struct {
	Contenders []string      `short:"c" default:"auto,on,off,duckdb" enum:"auto,on,off,duckdb" help:"Any of ${enum}: blockagg's choices for aggregating before the join, and its rival."`
	Rows       count         `short:"n" default:"20M" help:"Trips."`
	PerDriver  []count       `short:"p" default:"1,10,100,1000" help:"Trips for each driver, on average."`
	Dense      bool          `help:"Number the drivers from 0, instead of scattering their ids."`
	Threads    []count       `short:"t" default:"1,2" help:"Thread counts."`
	Repeats    count         `short:"r" default:"3" help:"The least number of rounds, in each of which every contender runs once."`
	MinTime    time.Duration `default:"8s" help:"Rounds go on until they have taken this long for each row of the table."`
	Check      bool          `default:"true" negatable:"" help:"Compare answers."`
	Shuffle    bool          `default:"true" negatable:"" help:"Count the bytes that each plan would shuffle."`
	CPUProfile string        `name:"cpuprofile" type:"path" placeholder:"FILE" help:"Profile the timed runs of the first contender, which cannot be duckdb."`

	profiler       *profiler.CPU
	times, shuffle []table.Row
}

func (c *joinCommand) Validate() error {
	c.Contenders, c.PerDriver, c.Threads = distinct(c.Contenders), distinct(c.PerDriver), distinct(c.Threads)
	switch {
	case len(c.Contenders) == 0 || len(c.PerDriver) == 0 || len(c.Threads) == 0:
		return errors.New("name at least one contender, number of trips for each driver and thread count")
	case slices.Max(c.PerDriver) > c.Rows:
		return errors.New("--per-driver cannot exceed --rows")
	case c.MinTime < 0:
		return errors.New("--min-time cannot be negative")
	case c.CPUProfile != "" && c.Contenders[0] == contender.DuckDB:
		return errors.New("--cpuprofile needs auto, on or off as the first contender")
	}
	return nil
}

func (c *joinCommand) Run(ctx context.Context, printer report.Printer) error {
	if c.CPUProfile != "" {
		c.profiler = &profiler.CPU{}
	}
	ids, kind, machine := dataset.Sparse(), "sparse", report.Machine()
	if c.Dense {
		ids, kind = dataset.Ordinals(), "dense"
	}
	if slices.Contains(c.Contenders, contender.DuckDB) {
		machine += ", DuckDB " + duck.Version()
	}
	for _, perDriver := range c.PerDriver {
		if err := c.measure(ctx, workload.Trips(int(c.Rows), int(c.Rows/perDriver), ids), perDriver); err != nil {
			return fmt.Errorf("%v trips a driver: %w", perDriver, err)
		}
	}

	title := fmt.Sprintf("%v trips joined to drivers with %s ids: best ns per trip, and median ratios within rounds. %s.", c.Rows, kind, machine)
	err := printer.Table(title, table.Row{
		"trips a driver", "threads", "rounds", preaggOff, preaggOn, preaggAuto, contender.DuckDB,
		"on over off", "on over duckdb", "auto over duckdb", "auto's time over the better", "auto pre-aggregated",
	}, c.times)
	if c.Shuffle {
		err = errors.Join(err, printer.Table("Arrow IPC bytes that would be shuffled from the fact side.",
			table.Row{"trips a driver", "plain", "pushed", "plain over pushed"}, c.shuffle))
	}
	if c.profiler != nil {
		err = errors.Join(err, c.profiler.WriteFile(c.CPUProfile))
	}
	return err
}

func (c *joinCommand) measure(ctx context.Context, w workload.Join, perDriver count) (err error) {
	fact, dimension := dataset.Generate(w.Fact), dataset.Generate(w.Dimension)
	race := newRace(w.Workload, int(c.Rows), schedule{rounds: int(c.Repeats), minTime: c.MinTime, rotates: true}, c.Check)
	defer func() { err = errors.Join(err, race.close(), fact.Close(), dimension.Close()) }()
	for _, name := range c.Contenders {
		entrant, err := c.newContender(name, w, fact, dimension)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		race.enter(name, entrant)
	}
	for _, threads := range c.Threads {
		progress("%v trips a driver on %v", perDriver, threads)
		heat, err := race.run(ctx, int(threads))
		if err != nil {
			return err
		}
		c.times = append(c.times, append(table.Row{perDriver, threads}, joinFigures(heat)...))
	}
	if !c.Shuffle {
		return nil
	}
	plain, pushed, err := shuffledBytes(ctx, w, fact)
	c.shuffle = append(c.shuffle, table.Row{
		perDriver, humanize.IBytes(uint64(plain)), humanize.IBytes(uint64(pushed)), report.Ratio(float64(plain) / float64(pushed)),
	})
	return err
}

func (c *joinCommand) newContender(name string, w workload.Join, fact, dimension *dataset.Table) (contender.Contender, error) {
	if name == contender.DuckDB {
		return contender.NewJoinDuckDB(w, fact, dimension)
	}
	var cpu *profiler.CPU
	if name == c.Contenders[0] {
		cpu = c.profiler
	}
	return contender.NewJoin(w, fact, dimension, preaggModes[name], cpu)
}

// joinFigures leaves a blank where a contender did not run.
func joinFigures(heat []report.Measurement) table.Row {
	ran := map[string]*report.Measurement{}
	for i := range heat {
		ran[heat[i].Contender] = &heat[i]
	}
	row := table.Row{len(heat[0].NsPerRow)}
	for _, name := range []string{preaggOff, preaggOn, preaggAuto, contender.DuckDB} {
		best := ""
		if ran[name] != nil {
			best = fmt.Sprintf("%.2f", ran[name].Best())
		}
		row = append(row, best)
	}
	off, on, auto, rival := ran[preaggOff], ran[preaggOn], ran[preaggAuto], ran[contender.DuckDB]
	// The better plan is chosen once: the faster of each round would count noise against auto.
	var better *report.Measurement
	if on != nil && off != nil {
		if better = off; timeRatio(on, off) < 1 {
			better = on
		}
	}
	for _, pair := range [][2]*report.Measurement{{off, on}, {rival, on}, {rival, auto}, {auto, better}} {
		ratio := ""
		if pair[0] != nil && pair[1] != nil {
			ratio = report.Ratio(timeRatio(pair[0], pair[1]))
		}
		row = append(row, ratio)
	}
	if auto == nil {
		return append(row, "")
	}
	return append(row, auto.Method)
}

// timeRatio is the median of a's time over b's in the same round.
func timeRatio(a, b *report.Measurement) float64 {
	ratios := make([]float64, len(a.NsPerRow))
	for round := range ratios {
		ratios[round] = a.NsPerRow[round] / b.NsPerRow[round]
	}
	return median(ratios)
}
