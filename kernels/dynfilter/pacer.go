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
	rows         int
	saved, spent time.Duration // on those rows
	doubted      bool          // the trial before lost on time alone
	skipRows     int64
	patience     int64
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
func (p *pacer) pausesAfter(rows int, saved, spent time.Duration) bool {
	if p.rows, p.saved, p.spent = p.rows+rows, p.saved+saved, p.spent+spent; p.rows < trialRows {
		return false
	}
	patience := int64(0)
	if p.saved <= p.spent {
		// A goroutine that lost its CPU during one trial makes any filter look slow.
		if p.saved > 0 && p.patience == 0 && !p.doubted {
			*p = pacer{doubted: true}
			return false
		}
		patience = min(max(2*p.patience, firstPatience), mostPatience)
	}
	*p = pacer{skipRows: patience * int64(p.rows), patience: patience}
	return patience > 0
}
