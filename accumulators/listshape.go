package accumulators

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
)

// mostElements is what the offsets of a list array can count. Tests lower it.
var mostElements int64 = math.MaxInt32

func listTooLong(out *column.Output, name string) arrow.ArrayData {
	out.Fail(fault.New(fault.ErrLimit, "aggregate %q: its values do not fit in a list array, which holds at most %d", name, mostElements))
	return nil
}

func elementType(list arrow.DataType) arrow.DataType { return list.(*arrow.ListType).Elem() }

// listShape is the offsets of a list array in which a list with no values is null.
type listShape struct {
	offsets []int32
	nulls   []uint32
}

func (s *set) newListShape(lists int) *listShape {
	offsets := cast.Slice[int32](cast.Bytes(column.Scratch(&s.countScratch, lists/2+1)))
	return &listShape{offsets: append(offsets[:0], 0), nulls: s.nullList(lists)}
}

// endAt ends the next list before the given element.
func (s *listShape) endAt(element int) {
	if row := len(s.offsets) - 1; s.offsets[row] == int32(element) {
		s.nulls = append(s.nulls, uint32(row))
	}
	s.offsets = append(s.offsets, int32(element))
}

func (s *listShape) around(out *column.Output, typ arrow.DataType, elements arrow.ArrayData) arrow.ArrayData {
	if out.Err() != nil {
		return nil
	}
	return out.List(typ, s.offsets, s.nulls, elements)
}
