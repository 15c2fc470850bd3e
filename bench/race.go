package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/blockagg/blockagg/bench/internal/answer"
	"github.com/blockagg/blockagg/bench/internal/contender"
	"github.com/blockagg/blockagg/bench/internal/report"
	"github.com/blockagg/blockagg/bench/internal/workload"
)

// longMapRun is the time past which the Go map is not run again. It is then far
// behind, and its repeats would take longer than all the rest.
const longMapRun = time.Second

// A race runs contenders on one workload in turn, so that a slow spell of the machine hits them all.
type race struct {
	workload string
	rows     int
	repeats  int
	entrants []entrant
	checker  *answer.Checker // nil if answers are not compared
}

type entrant struct {
	name string
	contender.Contender
}

func newRace(w workload.Workload, rows, repeats int, check bool) *race {
	r := &race{workload: w.Name, rows: rows, repeats: repeats}
	if check {
		r.checker = answer.NewChecker(w)
	}
	return r
}

func (r *race) enter(name string, c contender.Contender) {
	r.entrants = append(r.entrants, entrant{name, c})
}

func (r *race) run(ctx context.Context, threads int) ([]report.Measurement, error) {
	entrants := slices.DeleteFunc(slices.Clone(r.entrants), func(e entrant) bool {
		return e.name == contender.GoMap && threads > 1
	})
	measurements := make([]report.Measurement, len(entrants))
	retired := make([]bool, len(entrants))
	for round := range r.repeats {
		for i, e := range entrants {
			if retired[i] {
				continue
			}
			name := fmt.Sprintf("%s (threads: %d)", e.name, threads)
			var check contender.Check
			if round == 0 && r.checker != nil {
				check = func(source answer.Source) error { return r.checker.Check(name, source) }
			}
			timing, err := e.Run(ctx, threads, check)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
			measurements[i].Record(nsPerRow(timing.Elapsed, r.rows), timing.Method)
			retired[i] = e.name == contender.GoMap && timing.Elapsed > longMapRun
		}
	}
	for i, e := range entrants {
		m := &measurements[i]
		m.Workload, m.Threads, m.Contender = r.workload, threads, e.name
		if r.checker != nil {
			m.Groups = r.checker.Groups()
		}
	}
	return measurements, nil
}

func (r *race) close() (err error) {
	for _, e := range r.entrants {
		err = errors.Join(err, e.Close())
	}
	if r.checker != nil {
		err = errors.Join(err, r.checker.Close())
	}
	return err
}

func nsPerRow(elapsed time.Duration, rows int) float64 {
	return float64(elapsed.Nanoseconds()) / float64(rows)
}
