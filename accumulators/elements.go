package accumulators

import (
	"bytes"
	"cmp"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// elements is a copy of the lists of some groups, as one column on the Go heap, for a result that is chosen among them.
type elements struct {
	field   arrow.Field
	column  *column.Column
	offsets []int32
}

func (l *lists) unpack(field arrow.Field, g *pass.Groups) (elements, error) {
	return l.unpackWith(field, g, l.instead(g))
}

func (l *lists) unpackWith(field arrow.Field, g *pass.Groups, instead [][]byte) (elements, error) {
	var out column.Output
	data := l.emit(&out, arrow.ListOf(field.Type), g, instead, field.Name)
	if out.Err() != nil {
		return elements{}, out.Err()
	}
	e := elements{field, column.New(field, l.set.Routines), cast.Slice[int32](data.Buffers()[1].Bytes())}
	return e, e.column.Bind(data.Children()[0], 0, data.Children()[0].Len())
}

// emptyGroups lists those of the first n that have no element.
func (e elements) emptyGroups(n int) (groups []uint32) {
	for i := range n {
		if e.offsets[i] == e.offsets[i+1] {
			groups = append(groups, uint32(i))
		}
	}
	return groups
}

// sorted lists the positions of all elements, with those of each of n groups in the order of their values.
func (e elements) sorted(n int) []uint32 {
	positions := column.Sequence(new([]uint32), 0, int(e.offsets[n]))
	if len(positions) == 0 {
		return positions
	}
	o := order{in: &input{Layout: column.LayoutOf(e.field.Type), field: e.field}}
	if o.in.Seek(e.column, column.Window{N: len(positions)}); o.isRanked() {
		sortByRank(positions, e.offsets[:n+1], o.ranks(len(positions)))
		return positions
	}
	texts := o.texts(positions)
	for i := range n {
		slices.SortFunc(positions[e.offsets[i]:e.offsets[i+1]], func(a, b uint32) int { return bytes.Compare(texts[a], texts[b]) })
	}
	return positions
}

// sortByRank takes ascending positions. Where a rank and its place fit one word, it sorts those, which needs no call to compare.
func sortByRank(positions []uint32, offsets []int32, ranks []uint64) {
	for i, start := range offsets[:len(offsets)-1] {
		own, order := ranks[start:offsets[i+1]], positions[start:offsets[i+1]]
		if len(own) < 2 {
			continue
		}
		least, placeBits := slices.Min(own), bits.Len(uint(len(own)))
		var spread uint64
		for _, rank := range own {
			spread |= rank - least
		}
		shift := bits.TrailingZeros64(spread) % 64
		if bits.Len64(spread>>shift)+placeBits > 64 {
			slices.SortFunc(order, func(a, b uint32) int { return cmp.Compare(ranks[a], ranks[b]) })
			continue
		}
		for place, rank := range own {
			own[place] = (rank-least)>>shift<<placeBits | uint64(place)
		}
		slices.Sort(own)
		for k, word := range own {
			order[k] = uint32(start) + uint32(word&(1<<placeBits-1))
		}
	}
}

// gather copies the elements at some positions, except that the listed rows are null, and their positions mean nothing.
func (e elements) gather(out *column.Output, typ arrow.DataType, positions, nulls []uint32) arrow.ArrayData {
	if len(nulls) == len(positions) {
		return out.Nulls(typ, len(nulls))
	}
	for _, row := range nulls {
		positions[row] = 0
	}
	var r column.Reader
	if r.Seek(e.column, column.Window{N: len(positions), Sel: positions}); !column.LayoutOf(typ).Kind.IsBytes() {
		return out.FromFixed(typ, r.Values(), nulls)
	}
	texts := make([][]byte, len(positions))
	r.Strings(texts, column.Sequence(new([]uint32), 0, len(positions)))
	for _, row := range nulls {
		texts[row] = nil
	}
	return out.FromStrings(typ, texts, nulls)
}
