package accumulators

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// held is one value of any type for each group. The cell that it is part of chooses the value, and sets seen.
type held struct {
	in          *input
	value, seen *slot
	store       *store

	texts [][]byte
	nulls []uint32
}

func (s *set) newHeld(in *input, seen *slot) *held {
	size := in.Width
	if in.Kind.IsBytes() {
		size = cast.SizeOf[text]()
	}
	return &held{in: in, value: s.newSlot(size), seen: seen, store: &s.store}
}

// keep gives the value of each listed row to its group, in order. g has no runs.
func (h *held) keep(g *pass.Groups, rows []uint32) error {
	if len(rows) == 0 {
		return nil
	}
	offset := h.value.offset
	if h.in.Kind.IsBytes() {
		texts := column.Scratch(&h.texts, len(rows))
		h.in.Strings(texts, rows)
		for k, i := range rows {
			if err := pass.At[text](g.Rows[i], offset).set(h.store, g.IDs[i], texts[k]); err != nil {
				return err
			}
		}
		return nil
	}
	moversOf(h.in.Width).keep(g.Rows, offset, h.in.Values(), rows)
	return nil
}

func (h *held) demand(int, int) int64 {
	if !h.in.Kind.IsBytes() {
		return 0
	}
	return textDemand(h.in.BytesOver(inlineText))
}

func (h *held) emit(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
	nulls := unseen(&h.nulls, g, h.seen)
	if h.in.Kind.IsBytes() {
		return out.FromStrings(typ, textsIn(g, h.value), nulls)
	}
	values := make([]byte, len(g.Rows)*h.in.Width)
	moversOf(h.in.Width).gather(values, g.Rows, h.value.offset)
	return out.FromFixed(typ, values, nulls)
}

// describe completes an output that emit writes.
func (h *held) describe(o *output) {
	if h.in.Kind.IsBytes() {
		o.measure = measureTexts(h.value)
	}
}

func (h *held) discard(g *pass.Groups) {
	if h.in.Kind.IsBytes() {
		h.store.freeTexts(g, h.value)
	}
}

// unseen lists in buffer the groups whose flag is not set.
func unseen(buffer *[]uint32, g *pass.Groups, seen *slot) []uint32 {
	list := (*buffer)[:0]
	for i, row := range g.Rows {
		if !*pass.At[bool](row, seen.offset) {
			list = append(list, uint32(i))
		}
	}
	*buffer = list
	return list
}

func textsIn(g *pass.Groups, at *slot) [][]byte {
	texts := make([][]byte, len(g.Rows))
	for i, row := range g.Rows {
		texts[i] = pass.At[text](row, at.offset).bytes()
	}
	return texts
}

func measureTexts(at *slot) func([]int64, *pass.Groups) {
	return func(sizes []int64, g *pass.Groups) {
		for i, row := range g.Rows {
			sizes[i] += int64(pass.At[text](row, at.offset).size)
		}
	}
}

func (s *store) freeTexts(g *pass.Groups, at *slot) {
	for i, row := range g.Rows {
		pass.At[text](row, at.offset).free(s, g.IDs[i])
	}
}
