package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/blockagg/blockagg/bench/internal/duck"
	"github.com/blockagg/blockagg/bench/internal/lake"
	"github.com/blockagg/blockagg/bench/internal/report"
)

type filesCommand struct {
	Data     string         `required:"" type:"path" placeholder:"DIR" help:"Where the tables are written, and kept for later runs."`
	Suite    string         `enum:"plain,questions,stars,joins" default:"plain" help:"plain GROUP BYs, questions with conditions and computed columns, the stars of TPC-H and TPC-DS, or joins of other kinds."`
	Queries  []string       `short:"q" placeholder:"NAME" help:"Queries to run. The default is all, less those on flights without --flights."`
	Variants []lake.Variant `short:"v" default:"duckdb-snappy,duckdb-zstd,pyarrow-snappy,pyarrow-zstd" enum:"duckdb-snappy,duckdb-zstd,pyarrow-snappy,pyarrow-zstd" help:"Writers and codecs: any of ${enum}."`
	Flights  string         `type:"existingdir" placeholder:"DIR" help:"The folder of flights-3m.parquet and airports.csv, from the npm package vega-datasets."`
	Python   string         `default:"python3" help:"An interpreter that has pyarrow."`
	Scale    float64        `default:"1" help:"Size of the generated tables."`
	Threads  count          `short:"t" default:"2" help:"Threads for each contender."`
	Pairs    count          `short:"r" default:"7" help:"Pairs of timed runs, after one that warms up."`
	Plans    bool           `help:"Instead of racing DuckDB, compare dynamic filters on and off, and the choices of --preagg."`
	Commands bool           `help:"Print each command line and SQL statement on standard error."`
	program  `embed:""`

	queries []lake.Query
	db      *duck.DB
	dir     string // for answers
}

var suites = map[string]struct {
	path    string
	queries []lake.Query
}{
	"plain":     {"Parquet, GROUP BY", lake.Queries},
	"questions": {"Parquet, with expressions", lake.Questions},
	"stars":     {"Parquet, star joins", lake.Stars},
	"joins":     {"Parquet, other joins", lake.Joins},
}

func (c *filesCommand) Validate() error {
	var names []string
	c.queries, c.Variants = nil, distinct(c.Variants)
	for _, q := range suites[c.Suite].queries {
		names = append(names, q.Name)
		asked, possible := slices.Contains(c.Queries, q.Name), !q.NeedsFlights() || c.Flights != ""
		if asked && !possible {
			return fmt.Errorf("%s needs --flights", q.Name)
		}
		if asked || possible && len(c.Queries) == 0 {
			c.queries = append(c.queries, q)
		}
	}
	for _, name := range c.Queries {
		if !slices.Contains(names, name) {
			return fmt.Errorf("there is no query %q: the queries are %s", name, strings.Join(names, ", "))
		}
	}
	if len(c.Variants) == 0 || c.Scale < lake.LeastScale {
		return fmt.Errorf("name at least one variant, and a scale of at least %g", lake.LeastScale)
	}
	return nil
}

func (c *filesCommand) Run(ctx context.Context, printer report.Printer) (err error) {
	if c.dir, err = os.MkdirTemp("", "blockagg-bench-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(c.dir)) }()
	bound, err := c.writeTables(ctx)
	if err != nil {
		return err
	}
	if err := c.build(ctx, c.dir); err != nil {
		return err
	}
	if c.db, err = duck.Open(); err != nil {
		return err
	}
	defer c.db.Close()
	if err := c.db.Exec("SET threads = " + c.Threads.flag()); err != nil {
		return err
	}
	if c.Plans {
		return c.comparePlans(ctx, printer, bound)
	}

	races := make([][]fileRace, len(bound))
	for i, variants := range bound {
		for j, query := range variants {
			progress("%s on %s", query.Name, c.Variants[j])
			race, err := c.race(ctx, query)
			if err != nil {
				return fmt.Errorf("%s on %s: %w", query.Name, c.Variants[j], err)
			}
			races[i] = append(races[i], race)
		}
	}
	return c.print(printer, races)
}

// writeTables returns each query in each variant. All files are written before any run is timed.
func (c *filesCommand) writeTables(ctx context.Context) ([][]lake.Bound, error) {
	tables := lake.Lake{Dir: c.Data, Scale: c.Scale, Python: c.Python, Flights: c.Flights, Progress: progress}
	bound := make([][]lake.Bound, len(c.queries))
	for i, q := range c.queries {
		for _, variant := range c.Variants {
			b, err := tables.Bind(ctx, q, variant)
			if err != nil {
				return nil, err
			}
			bound[i] = append(bound[i], b)
		}
	}
	return bound, nil
}

// fileRace is the runs of one query on one variant.
type fileRace struct {
	ours, theirs []time.Duration
	speedup      float64
}

func (c *filesCommand) race(ctx context.Context, query lake.Bound) (r fileRace, err error) {
	ourAnswer, theirAnswer := filepath.Join(c.dir, "blockagg.parquet"), filepath.Join(c.dir, "duckdb.parquet")
	args, sql := query.Arguments(int(c.Threads), ourAnswer), query.SQL(theirAnswer)
	if c.Commands {
		progress("%s\n%s", shellLine(c.Binary, query.Arguments(int(c.Threads), "answer.parquet")), query.SQL("answer.parquet"))
	}
	ours := func() (time.Duration, error) {
		elapsed, err := c.time(ctx, args...)
		r.ours = append(r.ours, c.afterStart(elapsed))
		return r.ours[len(r.ours)-1], err
	}
	theirs := func() (time.Duration, error) {
		start := time.Now()
		err := c.db.Exec(sql)
		r.theirs = append(r.theirs, time.Since(start))
		return r.theirs[len(r.theirs)-1], err
	}
	for _, pairs := range []int{1, int(c.Pairs)} { // the first warms up
		r = fileRace{}
		if err := c.timeStart(ctx); err != nil {
			return r, err
		}
		if r.speedup, err = medianRatio(pairs, theirs, ours); err != nil {
			return r, err
		}
		if err := query.Compare(c.db, ourAnswer, theirAnswer); err != nil {
			return r, err
		}
	}
	return r, nil
}

func (c *filesCommand) print(printer report.Printer, races [][]fileRace) error {
	header, means, lowest := table.Row{"query"}, table.Row{"geometric mean"}, table.Row{"minimum"}
	ratios, times := make([]table.Row, len(races)), make([]table.Row, len(races))
	for i, q := range c.queries {
		ratios[i], times[i] = table.Row{q.Name}, table.Row{q.Name}
	}
	var all []float64
	for j, variant := range c.Variants {
		var speedups []float64
		for i := range races {
			r := races[i][j]
			speedups = append(speedups, r.speedup)
			ratios[i] = append(ratios[i], report.Speedup(r.speedup))
			times[i] = append(times[i], fmt.Sprintf("%d / %d", slices.Min(r.ours).Milliseconds(), slices.Min(r.theirs).Milliseconds()))
		}
		header, all = append(header, variant), append(all, speedups...)
		means, lowest = append(means, report.Speedup(report.GeometricMean(speedups))), append(lowest, report.Speedup(slices.Min(speedups)))
	}
	title := fmt.Sprintf("Best ms of blockagg / DuckDB %s on Parquet files at scale %g, with %v threads each. The command's shortest start so far, at the end %.1f ms, is taken off. %s.",
		duck.Version(), c.Scale, c.Threads, c.startup.Seconds()*1000, report.Machine())
	if err := printer.Table(title, header, times); err != nil {
		return err
	}
	title = fmt.Sprintf("Speed over DuckDB, as the median of %v pairs. Over all files, the geometric mean is %s and the minimum %s.",
		c.Pairs, report.Ratio(report.GeometricMean(all)), report.Ratio(slices.Min(all)))
	return errors.Join(printer.Table(title, header, ratios, means, lowest), printer.Headline(suites[c.Suite].path, "DuckDB", all))
}
