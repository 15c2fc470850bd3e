package main

import (
	"runtime"
	"time"
)

// cost is the average for one call.
type cost struct {
	elapsed     time.Duration
	bytes       float64
	allocations float64
}

// bestCosts warms the calls up, runs them in turn, and returns the fastest run of each.
func bestCosts(repeats, iterations int, calls ...func() error) ([]cost, error) {
	for _, call := range calls {
		if err := call(); err != nil {
			return nil, err
		}
	}
	best := make([]cost, len(calls))
	for round := range repeats {
		for i, call := range calls {
			measured, err := costOf(iterations, call)
			if err != nil {
				return nil, err
			}
			if round == 0 || measured.elapsed < best[i].elapsed {
				best[i] = measured
			}
		}
	}
	return best, nil
}

func costOf(iterations int, call func() error) (cost, error) {
	runtime.GC() // so that nobody pays for another's garbage
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	for range iterations {
		if err := call(); err != nil {
			return cost{}, err
		}
	}
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	return cost{
		elapsed:     elapsed / time.Duration(iterations),
		bytes:       float64(after.TotalAlloc-before.TotalAlloc) / float64(iterations),
		allocations: float64(after.Mallocs-before.Mallocs) / float64(iterations),
	}, nil
}
