package dynfilter

import "time"

const (
	// trialRows is enough to outlast a cold cache, and to time.
	trialRows = 1 << 16
	// A pause lasts so many times the rows of the trial that it follows, at first and at most.
	firstPatience, mostPatience = 8, 128
)

// pacer pauses a filter that does not pay, for longer each time that it still does not.
type pacer struct {
	rows     int
	balance  time.Duration // saved less spent, on those rows
	skipRows int64
	patience int64
}

// skips reports whether the filter is paused for the next rows.
func (p *pacer) skips(rows int) bool {
	if p.skipRows <= 0 {
		return false
	}
	p.skipRows -= int64(rows)
	return true
}

// pausesAfter counts rows that were tested, and reports whether a pause begins.
func (p *pacer) pausesAfter(rows int, gain time.Duration) bool {
	if p.rows, p.balance = p.rows+rows, p.balance+gain; p.rows < trialRows {
		return false
	}
	patience := int64(0)
	if p.balance <= 0 {
		patience = min(max(2*p.patience, firstPatience), mostPatience)
	}
	*p = pacer{skipRows: patience * int64(p.rows), patience: patience}
	return patience > 0
}
