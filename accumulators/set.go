package accumulators

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// set is the state of all aggregates of one table. It implements pass.States.
type set struct {
	pass.Env
	schema   *arrow.Schema
	merging  bool // the input is state
	ordered  bool
	collects bool
	sumsOut  bool // output uses exactScratch or countScratch

	inputs   []*input
	cells    []cell
	shared   map[cellKey]cell
	slots    []*slot
	rowBytes int
	start    int       // of the state in a row
	rows     *rowCount // nil unless rows are counted
	sink     sink
	offsets  offsets
	store    store
	scratch  int64 // the most that the cells' own scratch takes

	agreements []agreement

	results, parts []output
	// All outputs share these. A caller that emits more than a pass of rows counts 28 bytes for each further one.
	nullScratch  []uint32
	digitScratch []int320
	exactScratch []int128
	countScratch []int64
}

// output is a result or a part.
type output struct {
	field   arrow.Field
	emit    emitter
	standIn *standIn // of a part, if it has one
	// measure, if set, adds to sizes what each group takes beyond a fixed-width value.
	measure func(sizes []int64, g *pass.Groups)
}

// emitter copies one column of the given groups into an array of type typ.
type emitter func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData

func init() { pass.NewStates = compose }

// compose plans the state of aggs over rows of the given schema, or over their state if merging.
func compose(env pass.Env, schema *arrow.Schema, aggs []pass.Agg, merging bool) (pass.States, error) {
	s := &set{Env: env, schema: schema, merging: merging, shared: map[cellKey]cell{}}
	s.store.source = env.Source
	for _, agg := range aggs {
		if err := s.plan(agg); err != nil {
			return nil, err
		}
	}
	for _, c := range s.cells {
		if t, ok := c.(*tally); ok {
			t.arrange()
		}
	}
	if s.rows != nil {
		s.cells = append(s.cells, s.rows)
	}
	// This order needs no padding.
	slices.SortStableFunc(s.slots, func(a, b *slot) int { return cmp.Compare(b.alignment(), a.alignment()) })
	for _, slot := range s.slots {
		slot.offset = s.rowBytes
		s.rowBytes += slot.size
	}
	s.sink.rowBytes = s.rowBytes
	scratch := s.scratch + stepBytes + rowListBytes + s.sink.bytes()
	if s.sumsOut {
		scratch += 3 * wordListBytes
	}
	for _, in := range s.inputs {
		if scratch += column.ReaderBytes(in.Width); in.filter != nil || in.partner != nil {
			scratch += 2 * rowListBytes
		}
	}
	return s, env.Source.Charge(scratch)
}

// The scratch that a cell needs for a pass, which it adds to set.scratch.
const (
	rowListBytes  = 4 * column.PassRows
	wordListBytes = 8 * column.PassRows
	textListBytes = 24 * column.PassRows
)

func (s *set) RowBytes() int  { return s.rowBytes }
func (s *set) Ordered() bool  { return s.ordered }
func (s *set) Collects() bool { return s.collects }

func (s *set) Place(offset int) {
	s.start, s.sink.rowBytes = offset, offset+s.rowBytes
	for _, slot := range s.slots {
		slot.offset += offset
	}
}

func (s *set) Inputs() []int {
	positions := make([]int, len(s.inputs))
	for i, in := range s.inputs {
		positions[i] = in.position
	}
	return positions
}

func (s *set) Copies(input int) bool { return s.inputs[input].copied }

func (s *set) ReadsValues(input int) bool {
	in := s.inputs[input]
	return s.merging || in.copied || in.Kind == column.Bool // which may be a filter
}

func (s *set) outputs(asState bool) []output {
	if asState {
		return s.parts
	}
	return s.results
}

func (s *set) Fields(asState bool) []arrow.Field {
	fields := make([]arrow.Field, 0, len(s.outputs(asState)))
	for _, o := range s.outputs(asState) {
		fields = append(fields, o.field)
	}
	return fields
}

func (s *set) Check(inputs []*column.Column, n int) error {
	for i, in := range s.inputs {
		for start := 0; start < n && in.checks != nil; start += column.PassRows {
			in.checkedRows = min(column.PassRows, n-start)
			in.Seek(inputs[i], column.Window{Start: start, N: in.checkedRows})
			for _, check := range in.checks {
				if err := check(in); err != nil {
					return inputs[i].Invalid(err)
				}
			}
		}
	}
	return s.checkAgreements(inputs, n)
}

func (s *set) Need(inputs []*column.Column, w column.Window, groups int) (bytes int64) {
	s.seek(inputs, w, false)
	var demand int64
	for _, c := range s.cells {
		if c, ok := c.(grower); ok {
			bytes += c.need(w.N, groups)
		}
		if c, ok := c.(tenant); ok {
			demand += c.demand(w.N, groups)
		}
	}
	return bytes + s.store.need(demand, w.N, groups)
}

func (s *set) Update(inputs []*column.Column, w column.Window, g *pass.Groups) error {
	return s.update(inputs, w, g, false)
}

func (s *set) UpdateFromRows(standIns []*column.Column, w column.Window, g *pass.Groups) error {
	return s.update(standIns, w, g, true)
}

func (s *set) update(inputs []*column.Column, w column.Window, g *pass.Groups, standIns bool) error {
	s.seek(inputs, w, standIns)
	for _, c := range s.cells {
		if err := c.update(g, w.N); err != nil {
			return err
		}
	}
	return nil
}

func (s *set) Movable() bool {
	return !slices.ContainsFunc(s.cells, func(c cell) bool {
		_, ok := c.(absorber)
		return !ok
	})
}

func (s *set) Absorb(g *pass.Groups, states []pass.Row) error {
	rows := g.PerRow().Rows
	for _, c := range s.cells {
		if err := c.(absorber).absorb(rows, states, -s.start); err != nil {
			return err
		}
	}
	return nil
}

func (s *set) Emit(out *column.Output, g *pass.Groups, asState bool) []arrow.ArrayData {
	arrays := make([]arrow.ArrayData, len(s.outputs(asState)))
	for i, o := range s.outputs(asState) {
		arrays[i] = o.emit(out, o.field.Type, g)
	}
	return arrays
}

func (s *set) EmitResult(out *column.Output, g *pass.Groups, agg int) arrow.ArrayData {
	return s.results[agg].emit(out, s.results[agg].field.Type, g)
}

func (s *set) Measure(sizes *pass.Sizes, g *pass.Groups, asState bool) {
	for _, o := range s.outputs(asState) {
		if o.measure != nil {
			o.measure(sizes.Of(g), g)
		}
	}
}

func (s *set) Discard(g *pass.Groups) {
	for _, c := range s.cells {
		if c, ok := c.(holder); ok {
			c.discard(g)
		}
	}
}

func (s *set) Drain(id int) {
	for _, c := range s.cells {
		if c, ok := c.(drainer); ok {
			c.drain(id)
		}
	}
}

func (s *set) Clear() {
	for _, c := range s.cells {
		if c, ok := c.(clearer); ok {
			c.clear()
		}
	}
}

// nullList returns an empty list with room for n rows, which is valid until the next output is written.
func (s *set) nullList(n int) []uint32 { return column.Scratch(&s.nullScratch, n)[:0] }
