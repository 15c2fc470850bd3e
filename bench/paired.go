package main

import "time"

// A trial is one timed run.
type trial func() (time.Duration, error)

// medianRatio returns the median of a's time over b's. The machine's speed drifts,
// so each ratio comes from two runs next to each other, and they take turns to go first.
func medianRatio(pairs int, a, b trial) (float64, error) {
	trials, ratios := [2]trial{a, b}, make([]float64, pairs)
	for pair := range ratios {
		var elapsed [2]time.Duration
		for turn := range trials {
			var err error
			which := (pair + turn) % 2
			if elapsed[which], err = trials[which](); err != nil {
				return 0, err
			}
		}
		ratios[pair] = elapsed[0].Seconds() / elapsed[1].Seconds()
	}
	return median(ratios), nil
}
