package join

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/repeats"
)

const (
	// groupCost is about how many rows have to be spared one join to pay for making, draining and joining a group as wide
	// as a row. It is that high because finding a row's group costs nearly as much as the join would have.
	groupCost = 16
	// leastGroupCost holds however many joins there are.
	leastGroupCost = 2
	// defaultTrialBytes is the table that a thread fills before it is judged: enough groups
	// for repeats to show among some millions of keys, and cheap if it is wasted.
	defaultTrialBytes = 1 << 20
	// supposedRows is a thread's input when nobody knows. Grouping in vain loses a fraction
	// of the time, and stopping in vain can lose a multiple, so the guess is a large one.
	supposedRows = 1 << 23
	// firstPatience is how many rows the joins must add, after grouping has stopped, for it to be tried again.
	firstPatience = 1 << 20
)

// weightName is that of a count of the fact rows in a group, which shows how many rows the plain plan would have joined.
const weightName = "\x00weight"

// A trial counts what a lane has done since it began or stopped grouping.
type trial struct {
	rows     int64 // that were grouped
	joined   tally
	weight   int64 // of the joined state
	patience int64
}

func (p *plan) weight() ref { return ref{Table: p.stateTable() + 1} }

// newWeighing returns an operator that adds up and drops the last column.
func (l *lane) newWeighing() operator {
	schema := l.schemaOf(l.pushed.joined.refs, l.pushed.joined.names)
	return &mapping{apply: func(state arrow.RecordBatch) (arrow.RecordBatch, error) {
		for _, rows := range state.Column(schema.NumFields()).(*array.Int64).Int64Values() {
			l.trial.weight += rows
		}
		return column.Project(state, schema, count(schema.NumFields()), 0, int(state.NumRows()))
	}}
}

// paidByFanOut reports whether a table that reduced its own rows too little has spared enough joined ones.
func (l *lane) paidByFanOut() bool {
	t := l.trial
	return l.weighs && repeats.Tally{Rows: t.rows + t.weight, Groups: t.joined.in + t.joined.out}.Reduces(l.pushed.leastReduction)
}

func (l *lane) deservesRetrial() bool {
	return l.trial.joined.out-l.trial.joined.in >= l.trial.patience
}

// leastReduction is the rows for each group from which grouping pays. Wide state needs more, and more joins need fewer.
func (p *plan) leastReduction(rows, state *arrow.Schema) float64 {
	joins := 0.0
	for _, s := range p.steps {
		if s.dimension != nil {
			joins++
		}
	}
	// Each join after the first is spared in full.
	cost := max(groupCost/(1+3*max(joins-1, 0)), leastGroupCost)
	return cost * max(float64(rowBytes(state))/float64(rowBytes(rows)), 1)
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
func (l *lane) pays(seen repeats.Tally, bytes int64, full bool) bool {
	switch {
	case l.Preagg == PreaggOn || seen.Reduces(l.pushed.leastReduction):
		return true
	case full:
		return false
	case bytes < cmp.Or(l.trialBytes, defaultTrialBytes):
		return true
	}
	expected := float64(supposedRows)
	if l.FactRows > 0 {
		expected = float64(l.FactRows) / float64(l.threads)
	}
	mostKeys := repeats.MostKeys(max(expected, float64(seen.Rows)), l.pushed.leastReduction)
	if joinKeys := l.combinations(); float64(seen.Groups) <= joinKeys && joinKeys <= mostKeys {
		return true // even if the keys come round in a cycle, with no repeat so far
	}
	return seen.Within(mostKeys)
}

// combinations is how many pushed keys could match, if the joins on the fact's own columns give them all.
func (p *plan) combinations() float64 {
	keys := 1.0
	for _, s := range p.steps {
		if s.dimension != nil && slices.ContainsFunc(p.sources(s.keys), isOfFact) {
			keys *= float64(s.content.index.distinct())
		}
	}
	return keys
}
