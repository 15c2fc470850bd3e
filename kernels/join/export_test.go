package join

// WithTrialBytes sets the size at which PreaggAuto first judges a table.
func WithTrialBytes(q Query, bytes int64) Query {
	q.trialBytes = bytes
	return q
}

// OutputBytes is about the most that a joined batch holds.
const OutputBytes = outputBytes
