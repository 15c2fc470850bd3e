package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blockagg/blockagg/bench/internal/report"
)

type allCommand struct {
	Data    string `required:"" type:"path" placeholder:"DIR" help:"As for files."`
	Flights string `required:"" type:"existingdir" placeholder:"DIR" help:"As for files."`
	Chdb    string `required:"" type:"existingdir" placeholder:"DIR" help:"As for speed."`
	Python  string `required:"" help:"An interpreter that has pyarrow and PySpark."`
	Out     string `default:"../docs" type:"existingdir" placeholder:"DIR" help:"Where results.md and results.svg go."`
}

// A section is one program's tables. Words in braces stand for the flags of all.
type section struct{ title, arguments string }

const (
	onFiles    = "files --data {data} --python {python} -r 5"
	twoWriters = " -v duckdb-snappy,pyarrow-zstd"
	sparkTitle = "Spark"
)

var sections = []section{
	{"In memory", "speed -w standard --drawn 30 --seed 5309 -c blockagg,duckdb,clickhouse --chdb {chdb} -r 3 --min-time 0s"},
	{"GROUP BY from Parquet", onFiles + " --flights {flights}"},
	{"Conditions and expressions", onFiles + " --suite questions" + twoWriters},
	{"Stars", onFiles + " --suite stars" + twoWriters},
	{"Stars under other settings", "files --data {data} --python {python} -r 21 --suite stars --plans -v duckdb-snappy"},
	{"Other joins", onFiles + " --suite joins" + twoWriters},
	{sparkTitle, ""},
	{"S3", "s3"},
	{"Single functions", "functions -r 3"},
	{"Labels", "labels -n 2M -r 3"},
	{"Stack traces", "stacks -n 1M -r 3"},
	{"Small aggregations", "small"},
	{"Memory and pauses", "memory"},
	{"The Partial step", "partial"},
	{"Under a memory limit", "spill -w int-10m,q3,urls,wide -r 2 --pairs 11"},
	{"Aggregating before a join", "join -p 10,100,1000 -r 7 --min-time 0s"},
	{"Dynamic filters", "dynfilter -n 20M -p 5"},
}

// Run gives each section a process of its own, so that none inherits a heap. One that fails does not stop the others.
func (c *allCommand) Run(ctx context.Context) (err error) {
	headlines := filepath.Join(c.Data, "headlines.jsonl")
	if err := errors.Join(os.MkdirAll(c.Data, 0o700), os.WriteFile(headlines, nil, 0o600)); err != nil {
		return err
	}
	var tables, page bytes.Buffer
	for _, s := range sections {
		progress("== %s", s.title)
		command, shown := c.command(ctx, s, headlines)
		fmt.Fprintf(&tables, "## %s\n\n`%s`\n\n", s.title, shown)
		command.Stdout, command.Stderr = &tables, os.Stderr
		if failure := command.Run(); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", s.title, failure))
		}
	}
	page.WriteString("<!-- Written by `make results`. Do not edit. -->\n\n# Results\n\n" +
		"These tables come from one run of `make results`. [Benchmarks](benchmarks.md) has the methods.\n\n![Speed over the rival, for each query](results.svg)\n\n")
	err = errors.Join(err, report.Printer{Out: &page, Markdown: true}.Overview(headlines, filepath.Join(c.Out, "results.svg")))
	page.Write(tables.Bytes())
	return errors.Join(err, os.WriteFile(filepath.Join(c.Out, "results.md"), append(bytes.TrimSpace(page.Bytes()), '\n'), 0o600))
}

func (c *allCommand) command(ctx context.Context, s section, headlines string) (_ *exec.Cmd, shown string) {
	if s.title == sparkTitle {
		return exec.CommandContext(ctx, "make", "-s", "-C", "..", "spark-bench", "ARGS="+shellLine("--headlines", []string{headlines})), "make spark-bench" //nolint:gosec // the user's own flag
	}
	values := strings.NewReplacer("{data}", c.Data, "{python}", c.Python, "{flights}", c.Flights, "{chdb}", c.Chdb)
	args := strings.Fields(s.arguments)
	for i := range args {
		args[i] = values.Replace(args[i])
	}
	shown = strings.NewReplacer("{data}", "DIR", "{python}", "python3", "{flights}", "DIR", "{chdb}", "DIR").Replace(s.arguments)
	return exec.CommandContext(ctx, os.Args[0], slices.Concat(args, []string{"--markdown", "--headlines", headlines})...), "go run . " + shown //nolint:gosec // this program
}
