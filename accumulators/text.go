package accumulators

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
)

const (
	inlineText = 16
	// longestText is the limit on one string in state.
	longestText = math.MaxInt32 - 7
)

// text is a string that can be replaced. Zero bytes are the empty string.
type text struct {
	size     uint32
	capacity uint32 // of the piece; with none, the string lies in the piece's place
	piece    piece
}

func (t *text) bytes() []byte {
	if t.capacity == 0 {
		return (*[inlineText]byte)(unsafe.Pointer(&t.piece))[:t.size]
	}
	return valuesAt[byte](t.piece.start, int(t.size))
}

// set replaces a group's string. An arena cannot reuse a hole, so the string keeps its room
// and outgrows it only in large steps. Room that is a whole block goes back when it is mostly unused.
func (t *text) set(s *store, id uint32, value []byte) error {
	room := int(t.capacity)
	if len(value) > max(room, inlineText) || len(value) < room/4 && room > s.source.BlockBytes()/8 {
		if err := t.move(s, id, len(value)); err != nil {
			return err
		}
	}
	t.size = uint32(len(value))
	copy(t.bytes(), value)
	return nil
}

// move makes room for size bytes, and takes at most twice that.
func (t *text) move(s *store, id uint32, size int) (err error) {
	if size > longestText {
		return textTooLong(size)
	}
	room := int64(size)
	if old := int64(t.capacity); room > old {
		room = max(room, old+old/2)
	}
	if t.free(s, id); size <= inlineText {
		return nil
	}
	step := max(int64(1)<<bits.Len64(uint64(room))/16, 8)
	room = min((room+step-1)&-step, longestText)
	if t.piece, err = s.alloc(id, int(room)); err == nil {
		t.capacity = uint32(room)
	}
	return err
}

func (t *text) free(s *store, id uint32) {
	if t.capacity > 0 {
		s.arenaOf(id).Free(t.piece.ref, int(t.capacity))
	}
	*t = text{}
}

// textDemand bounds what setting texts to strings of so many bytes asks of the store.
func textDemand(bytes int64) int64 { return 2 * bytes }

func textTooLong(size int) error {
	return fault.New(fault.ErrLimit, "an aggregate cannot keep a value of %d bytes: the limit is %d", size, longestText)
}

func emitTexts(out *column.Output, typ arrow.DataType, g *pass.Groups, at *slot, nulls []uint32) arrow.ArrayData {
	var bytes int64
	for _, row := range g.Rows {
		bytes += int64(pass.At[text](row, at.offset).size)
	}
	w := newTextWriter(out, typ, len(g.Rows), bytes, nil)
	if w == nil {
		return nil
	}
	for _, row := range g.Rows {
		w.add(pass.At[text](row, at.offset).bytes())
	}
	return w.array(nulls)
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
