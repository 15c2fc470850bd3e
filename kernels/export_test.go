package kernels

import "github.com/blockagg/blockagg/internal/tuning"

// WithKnobs returns cfg with the switches that reach rare paths on small data.
func WithKnobs(cfg Config, knobs tuning.Knobs) Config {
	cfg.knobs = knobs
	return cfg
}

// Probes returns the mean number of index buckets visited to find a stored key.
func Probes(a *Aggregator) float64 { return a.reducer.keys.Probes() }
