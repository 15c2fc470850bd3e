package main

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/blockagg/blockagg/bench/internal/contender"
	"github.com/blockagg/blockagg/bench/internal/workload"
)

// A sleeper is a contender that takes a fixed time on synctest's clock.
type sleeper time.Duration

func (s sleeper) Run(context.Context, int, contender.Check) (contender.Timing, error) {
	time.Sleep(time.Duration(s))
	return contender.Timing{Elapsed: time.Duration(s)}, nil
}

func (sleeper) Close() error { return nil }

func TestRoundsGoOnUntilTheMinimumTime(t *testing.T) {
	names := []string{contender.Ours, contender.DuckDB, contender.Portable, contender.GoMap}
	for _, c := range []struct {
		each time.Duration
		runs []int
	}{
		{100 * time.Millisecond, []int{10, 10, 10, 2}},
		{900 * time.Millisecond, []int{2, 2, 2, 2}},
		{2 * time.Second, []int{2, 2, 1, 1}},
	} {
		synctest.Test(t, func(t *testing.T) {
			race := newRace(workload.Small, 1, schedule{rounds: 2, minTime: 3 * time.Second, subject: contender.Ours}, false)
			for _, name := range names {
				race.enter(name, sleeper(c.each))
			}
			measurements, err := race.run(t.Context(), 1)
			var runs []int
			for _, m := range measurements {
				runs = append(runs, len(m.NsPerRow))
			}
			if err != nil || !slices.Equal(runs, c.runs) {
				t.Errorf("at %v a run, %v ran %v times, want %v; error %v", c.each, names, runs, c.runs, err)
			}
		})
	}
}
