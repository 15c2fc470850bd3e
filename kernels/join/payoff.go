package join

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/kernels"
)

const (
	// groupCost is about how many joined rows cost as much as making, draining and joining a group as wide as a row.
	groupCost = 2
	// defaultTrialBytes is the table that a thread may fill before its reduction is judged.
	// Every table starts with no reduction at all, and one of this size costs little if it is wasted.
	defaultTrialBytes = 16 << 20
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
func (p *plan) pays(table kernels.Stats, full bool) bool {
	onTrial := !full && table.Bytes < cmp.Or(p.trialBytes, defaultTrialBytes)
	return p.Preagg == PreaggOn || onTrial || float64(table.RowsIn) >= p.pushed.leastReduction*float64(table.Groups)
}
