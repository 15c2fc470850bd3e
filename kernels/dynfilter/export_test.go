package dynfilter

import "time"

// TrialRows is how many rows a filter sees before it can be paused.
const TrialRows = trialRows

// WithClock returns cfg with another source of time.
func (cfg ConsumerConfig) WithClock(now func() time.Time) ConsumerConfig {
	cfg.now = now
	return cfg
}
