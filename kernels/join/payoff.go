package join

import (
	"cmp"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/kernels"
)

const (
	// groupCost is about how many joined rows cost as much as making, draining and joining a group as wide as a row.
	groupCost = 2
	// defaultTrialBytes is the table that a thread fills before it is judged: enough groups
	// for repeats to show among some millions of keys, and cheap if it is wasted.
	defaultTrialBytes = 4 << 20
	// supposedRows is a thread's input when nobody knows. Grouping in vain loses a fraction
	// of the time, and stopping in vain can lose a multiple, so the guess is a large one.
	supposedRows = 1 << 23
)

// leastReduction is the rows for each group from which grouping pays. Wide state needs more.
func leastReduction(rows, state *arrow.Schema) float64 {
	return groupCost * max(float64(rowBytes(state))/float64(rowBytes(rows)), 1)
}

func rowBytes(schema *arrow.Schema) (bytes int) {
	const typicalString = 16
	for _, field := range schema.Fields() {
		layout := column.LayoutOf(field.Type)
		if bytes += layout.Width; layout.Kind.IsBytes() {
			bytes += typicalString
		}
	}
	return bytes
}

// pays reports whether to go on grouping before the join, given a table that may be full.
func (l *lane) pays(table kernels.Stats, full bool) bool {
	rows, groups := float64(table.RowsIn), float64(table.Groups)
	switch {
	case l.Preagg == PreaggOn || rows >= l.pushed.leastReduction*groups:
		return true
	case full:
		return false
	case table.Bytes < cmp.Or(l.trialBytes, defaultTrialBytes):
		return true
	}
	// Every table starts with no reduction, so what counts is the one that it is heading for.
	expected := float64(supposedRows)
	if l.FactRows > 0 {
		expected = float64(l.FactRows) / float64(l.threads)
	}
	mostKeys := keysForReduction(max(expected, rows), l.pushed.leastReduction)
	if joinKeys := float64(l.table.keys.Len()); groups <= joinKeys && joinKeys <= mostKeys {
		return true // even if the keys come round in a cycle, with no repeat so far
	}
	return groups <= distinctAmong(rows, mostKeys)
}

// distinctAmong is the groups to expect among rows that are drawn from equally likely keys.
func distinctAmong(rows, keys float64) float64 { return -keys * math.Expm1(-rows/keys) }

// keysForReduction is the most equally likely keys at which so many rows have the given reduction, which is above 1.
func keysForReduction(rows, reduction float64) float64 {
	keys := rows / reduction
	for range 8 { // a few rounds settle it, since hardly any key goes unseen
		keys *= rows / reduction / distinctAmong(rows, keys)
	}
	return keys
}
