package join

// WithTrialBytes sets the size at which PreaggAuto first judges a table, by the rows so far.
func WithTrialBytes(q Query, bytes int64) Query {
	q.trialBytes, q.FactRows = bytes, max(q.FactRows, 1)
	return q
}

// OutputBytes is about the most that a joined batch holds.
const OutputBytes = outputBytes
