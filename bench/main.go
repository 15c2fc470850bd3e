// Bench measures blockagg's speed and memory beside its rivals, and checks that their answers agree.
package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"

	"github.com/blockagg/blockagg/bench/internal/report"
)

type commandLine struct {
	Markdown bool `help:"Print tables as Markdown."`

	Speed     speedCommand     `cmd:"" help:"Time every workload beside DuckDB, a Go map and the portable tier."`
	Report    reportCommand    `cmd:"" help:"Print and draw saved results of speed."`
	Small     smallCommand     `cmd:"" help:"Time small aggregations beside a row-wise Go map, and count allocations."`
	Memory    memoryCommand    `cmd:"" help:"Measure resident memory and the longest calls (Linux only)."`
	Partial   partialCommand   `cmd:"" help:"Measure how a polled Partial step passes rows on, and how it reduces them."`
	Spill     spillCommand     `cmd:"" help:"Time aggregations under a memory limit, beside DuckDB."`
	Join      joinCommand      `cmd:"" help:"Time a join with and without aggregating before it, beside DuckDB."`
	Dynfilter dynfilterCommand `cmd:"" help:"Time queries on Parquet files with and without dynamic filters."`
	Probe     probeCommand     `cmd:"" hidden:"" help:"Take one of memory's measurements in this process."`
}

func main() {
	var line commandLine
	command := kong.Parse(&line,
		kong.Description("Benchmarks for blockagg."),
		kong.BindTo(context.Background(), (*context.Context)(nil)))
	command.FatalIfErrorf(command.Run(report.Printer{Out: os.Stdout, Markdown: line.Markdown}))
}

// count is a positive flag value that may have an SI suffix, as in 200k or 10M.
type count int

func (c *count) UnmarshalText(text []byte) error {
	value, unit, err := humanize.ParseSI(string(text))
	if err != nil || unit != "" || value < 1 {
		return fmt.Errorf("%q is not a count such as 3, 200k or 10M", text)
	}
	*c = count(math.Round(value))
	return nil
}

func (c count) String() string { return humanize.Comma(int64(c)) }

func (c count) flag() string { return strconv.Itoa(int(c)) }

// progress goes to standard error, so that the tables can be redirected alone.
func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
