package kernels

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// copies counts the working copies that a table makes of lists and structs.
type copies struct{ keys, values *column.Meter }

func newCopies(t *table) copies {
	positions := t.states.Inputs()
	values := make([]arrow.Field, len(positions))
	for i, position := range positions {
		if field := t.in.Field(position); column.IsNested(field.Type) && t.copiesValuesOf(field.Name) {
			values[i] = field
		}
	}
	return copies{column.NewMeter(t.keyFields, t.source, t.limit), column.NewMeter(values, t.source, t.limit)}
}

// copiesValuesOf reports whether an aggregate reads whole values of a column. Counting needs
// only its nulls, and state that lists a group's values is read in place, however long it is.
func (p *plan) copiesValuesOf(name string) bool {
	if p.Step.readsState() {
		return slices.ContainsFunc([]string{"_first", "_last", "_any", "_arg"}, func(part string) bool { return strings.HasSuffix(name, part) })
	}
	return slices.ContainsFunc(p.aggs, func(agg pass.Agg) bool { return agg.Func != "count" && slices.Contains(agg.Args, name) })
}

// admit charges for and returns a prefix of w, which is short if its values are large, and empty if the first does not fit.
func (c copies) admit(in input, w column.Window) (column.Window, error) {
	w, err := c.keys.Admit(in.keys, w)
	if err != nil {
		return w, err
	}
	return c.values.Admit(in.values, w)
}

// admitAll reports whether all of w is admitted. A value that is too large is left for table.add to report.
func (c copies) admitAll(in input, w column.Window) bool {
	part, _ := c.admit(in, w)
	return part.N == w.N
}
