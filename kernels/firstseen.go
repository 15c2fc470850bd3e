package kernels

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// firstSeen is the stage that gives groups in the order of their first rows, and distinct keys at once.
type firstSeen struct {
	*plain
	arrivals *arrivals
	given    int
}

// arrivals watches the groups on their way to being updated. Their ids are in the order of their
// first rows, except that a key with another's hash is settled after the rest of its pass.
type arrivals struct {
	pass.States
	groups int
	moved  map[uint32]uint32 // from a place in the order to an id, where those differ
}

func newFirstSeen(p *plan, budget *blocks.Budget, out *outlet) (*firstSeen, error) {
	inner, err := newPlain(p, budget, out)
	if err != nil {
		return nil, err
	}
	s := &firstSeen{plain: inner, arrivals: &arrivals{States: inner.table.states, moved: map[uint32]uint32{}}}
	inner.table.states = s.arrivals
	return s, nil
}

func (a *arrivals) Update(inputs []*column.Column, w column.Window, g *pass.Groups) error {
	if g.Total > a.groups {
		a.note(g.IDs)
		a.groups = g.Total
	}
	return a.States.Update(inputs, w, g)
}

func (a *arrivals) note(ids []uint32) {
	var seen [column.PassRows]bool
	first := uint32(a.groups)
	for place, i := first, 0; i < len(ids); i++ {
		if id := ids[i]; id >= first && !seen[id-first] {
			if seen[id-first] = true; id != place {
				a.moved[place] = id
			}
			place++
		}
	}
}

func (s *firstSeen) poll() (arrow.RecordBatch, error) {
	if t := s.table; len(t.Aggs) > 0 || t.IsKey != nil && t.hasOneSchema || s.ended {
		return nil, nil
	}
	return s.give()
}

func (s *firstSeen) next(context.Context) (arrow.RecordBatch, error) {
	if !s.ended {
		s.ended = true
		if err := s.table.endInput(); err != nil {
			return nil, err
		}
	}
	batch, err := s.give()
	if s.given == s.table.keys.Len() {
		s.table.close()
	}
	return batch, err
}

// give returns a batch of the next groups, or nil. It frees them only once no more rows can come.
func (s *firstSeen) give() (arrow.RecordBatch, error) {
	t := s.table
	ids := column.Sequence(&t.ids, s.given, min(t.keys.Len()-s.given, t.batchRows(t.knobs.OutputBytes, t.outputRows)))
	if len(ids) == 0 {
		return nil, nil
	}
	for i := 0; i < len(ids) && len(s.arrivals.moved) > 0; i++ {
		if id, ok := s.arrivals.moved[ids[i]]; ok {
			ids[i] = id
		}
	}
	g := t.keys.Select(ids)
	arrays := t.copyGroups(&s.out.Output, g, t.Step.writesState(), t.knobs.OutputBytes)
	if s.given += len(g.Rows); s.ended {
		t.discard(g)
		t.emitted = max(s.given-column.PassRows, 0) // no id is further than a pass from its place
		t.drain()
	}
	return s.out.Batch(s.schema(), len(g.Rows), arrays)
}
