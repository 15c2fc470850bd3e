package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/blockagg/blockagg/bench/internal/lake"
	"github.com/blockagg/blockagg/bench/internal/report"
)

// comparePlans times each query as it runs by default, beside each other setting.
func (c *filesCommand) comparePlans(ctx context.Context, printer report.Printer, bound [][]lake.Bound) error {
	var rows []table.Row
	var gains, excesses []float64
	for _, variants := range bound {
		for j, query := range variants {
			progress("%s on %s", query.Name, c.Variants[j])
			ratios, err := c.timeSettings(ctx, query, "--dynfilter=off", "--preagg=off", "--preagg=on")
			if err != nil {
				return fmt.Errorf("%s on %s: %w", query.Name, c.Variants[j], err)
			}
			gain, excess, on := ratios[0], 1/slices.Min(ratios[1:]), "declines"
			if len(ratios) > 2 {
				on = report.Ratio(ratios[2])
			}
			gains, excesses = append(gains, gain), append(excesses, excess)
			rows = append(rows, table.Row{query.Name, c.Variants[j], report.Ratio(gain), report.Ratio(ratios[1]), on, report.Ratio(excess)})
		}
	}
	title := fmt.Sprintf("Time over that of the defaults, as the median of %v pairs on %v threads. Filters gain %s in geometric mean and at least %s. Auto takes at most %s of the better choice's time. %s.",
		c.Pairs, c.Threads, report.Ratio(report.GeometricMean(gains)), report.Ratio(slices.Min(gains)), report.Ratio(slices.Max(excesses)), report.Machine())
	return printer.Table(title, table.Row{"query", "files", "--dynfilter off", "--preagg off", "--preagg on", "auto over the better"}, rows)
}

// timeSettings checks each setting's answer against DuckDB's. It stops at one that the rule for aggregating first refuses.
func (c *filesCommand) timeSettings(ctx context.Context, query lake.Bound, settings ...string) (ratios []float64, err error) {
	ours, theirs := filepath.Join(c.dir, "blockagg.parquet"), filepath.Join(c.dir, "duckdb.parquet")
	if err := c.db.Exec(query.SQL(theirs)); err != nil {
		return nil, err
	}
	if err := c.timeStart(ctx); err != nil {
		return nil, err
	}
	with := func(flags ...string) trial {
		return func() (time.Duration, error) {
			elapsed, err := c.time(ctx, append(query.Arguments(int(c.Threads), ours), flags...)...)
			return c.afterStart(elapsed), err
		}
	}
	for _, setting := range settings {
		if _, err = with(setting)(); err == nil {
			err = query.Compare(c.db, ours, theirs)
		} else if strings.Contains(err.Error(), "cannot aggregate before the join") {
			break
		}
		if err != nil {
			return nil, err
		}
		ratio, err := medianRatio(int(c.Pairs), with(setting), with())
		if err != nil {
			return nil, err
		}
		ratios = append(ratios, ratio)
	}
	return ratios, nil
}
