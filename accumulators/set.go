package accumulators

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/blockstore"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// set is the state of all aggregates of one table. It implements pass.States.
type set struct {
	pass.Env
	schema  *arrow.Schema
	merging bool // the input is state

	inputs   []*input
	cells    []cell
	shared   map[cellKey]cell
	slots    []*slot
	rowBytes int
	sides    []sideBlocks
	sidePool *blockstore.Pool

	results, parts []output
	exactScratch   []int128
	countScratch   []int64
}

// input is a column that aggregates read.
type input struct {
	column.Reader
	column.Layout
	field    arrow.Field
	position int
	// checks find values that cannot be state.
	checks []func(*input) error
	// standIn means that the window is of rows, each of which counts as the state of one.
	standIn bool
}

// cell is one piece of state.
type cell interface {
	// update adds the window at which the inputs stand.
	update(g *pass.Groups, rows int) error
}

// cellKey identifies a cell that aggregates can share.
type cellKey struct {
	kind string
	in   *input
}

// slot is a cell's place in a row.
type slot struct{ offset, size int }

// output is a result or a part.
type output struct {
	field   arrow.Field
	emit    emitter
	standIn *standIn // of a part, if it has one
}

// emitter copies one column of the given groups into an array of type typ.
type emitter func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData

// Compose plans the state of aggs over rows of the given schema, or over their state
// if merging. It serves package kernels: other modules cannot name its types, and use [New].
func Compose(env pass.Env, schema *arrow.Schema, aggs []pass.Agg, merging bool) (pass.States, error) {
	s := &set{Env: env, schema: schema, merging: merging, shared: map[cellKey]cell{}, sidePool: env.Source.NewPool()}
	for _, agg := range aggs {
		if err := s.plan(agg); err != nil {
			return nil, err
		}
	}
	s.fuse()
	// Largest first keeps every slot aligned without padding.
	slices.SortStableFunc(s.slots, func(a, b *slot) int { return cmp.Compare(min(b.size, 8), min(a.size, 8)) })
	for _, slot := range s.slots {
		slot.offset = s.rowBytes
		s.rowBytes += slot.size
	}
	var scratch int64
	for _, in := range s.inputs {
		scratch += column.ReaderBytes(in.Width)
	}
	return s, env.Source.Charge(scratch)
}

// newSlot reserves size bytes in each row: 1, 2, 4 or a multiple of 8.
func (s *set) newSlot(size int) *slot {
	s.slots = append(s.slots, &slot{size: size})
	return s.slots[len(s.slots)-1]
}

func (s *set) inputAt(position int) *input {
	for _, in := range s.inputs {
		if in.position == position {
			return in
		}
	}
	field := s.schema.Field(position)
	s.inputs = append(s.inputs, &input{Layout: column.LayoutOf(field.Type), field: field, position: position})
	return s.inputs[len(s.inputs)-1]
}

// share returns the cell of this kind on in, which create makes the first time.
func share[C cell](s *set, kind string, in *input, create func() C) C {
	key := cellKey{kind, in}
	if s.shared[key] == nil {
		c := create()
		s.shared[key], s.cells = c, append(s.cells, c)
	}
	return s.shared[key].(C)
}

func (s *set) RowBytes() int { return s.rowBytes }

func (s *set) Place(offset int) {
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
			in.Seek(inputs[i], column.Window{Start: start, N: min(column.PassRows, n-start)})
			for _, check := range in.checks {
				if err := check(in); err != nil {
					return inputs[i].Invalid(err)
				}
			}
		}
	}
	return nil
}

func (s *set) Need(inputs []*column.Column, w column.Window, groups int) (bytes int64) {
	if slices.ContainsFunc(inputs, func(c *column.Column) bool { return c != nil && c.MayHaveNulls() }) {
		for _, side := range s.sides {
			bytes += side.need(w.N, groups)
		}
	}
	return bytes
}

func (s *set) Update(inputs []*column.Column, w column.Window, g *pass.Groups) error {
	return s.update(inputs, w, g, false)
}

func (s *set) UpdateFromRows(standIns []*column.Column, w column.Window, g *pass.Groups) error {
	return s.update(standIns, w, g, true)
}

func (s *set) seek(inputs []*column.Column, w column.Window, standIns bool) {
	for i, in := range s.inputs {
		if in.standIn, in.Nulls = standIns, nil; inputs[i] != nil {
			in.Seek(inputs[i], w)
		}
	}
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

func (s *set) Emit(out *column.Output, g *pass.Groups, asState bool) []arrow.ArrayData {
	arrays := make([]arrow.ArrayData, len(s.outputs(asState)))
	for i, o := range s.outputs(asState) {
		arrays[i] = o.emit(out, o.field.Type, g)
	}
	return arrays
}

func (s *set) Drain(id int) {
	for _, side := range s.sides {
		side.freeBefore(id)
	}
}

func (s *set) Clear() {
	for _, side := range s.sides {
		side.clear()
	}
	for _, c := range s.cells {
		if c, ok := c.(interface{ clear() }); ok {
			c.clear()
		}
	}
}
