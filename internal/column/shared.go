package column

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
)

// shared binds the whole of an array that many batches may have in common, and checks it only when it is new.
type shared struct {
	// held is retained, which keeps it unchanged until the next batch's array is compared with it.
	held       *array.Data
	last, next outline
}

// outline is all that decides an array's values.
type outline struct {
	numbers []int
	buffers [][]byte
}

// bind binds c to data, and reports whether its values may differ from the last array's.
func (s *shared) bind(c *Column, data *array.Data) (changed bool, err error) {
	s.next.reset()
	s.next.add(data, MaxDepth)
	alike := s.held != nil && slices.Equal(s.next.numbers, s.last.numbers)
	if !alike || !slices.EqualFunc(s.next.buffers, s.last.buffers, sameMemory) {
		if err := c.bind(data, 0, max(data.Len(), 0)); err != nil {
			s.release()
			return true, err
		}
		changed = !alike || !slices.EqualFunc(s.next.buffers, s.last.buffers, bytes.Equal)
	}
	if data != s.held {
		data.Retain()
		if s.held != nil {
			s.held.Release()
		}
	}
	s.held, s.last, s.next = data, s.next, s.last
	s.next.reset()
	return changed, nil
}

func (s *shared) release() {
	if s.held != nil {
		s.held.Release()
	}
	s.held = nil
	s.last.reset()
	s.next.reset()
}

func sameMemory(a, b []byte) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

func (o *outline) reset() {
	clear(o.buffers)
	o.numbers, o.buffers = o.numbers[:0], o.buffers[:0]
}

func (o *outline) add(data *array.Data, depth int) {
	if data == nil || depth < 0 {
		o.numbers = append(o.numbers, -1)
		return
	}
	o.numbers = append(o.numbers, len(data.Buffers()), len(data.Children()), data.Offset(), data.Len())
	for i := range data.Buffers() {
		if i == 0 && data.NullN() == 0 {
			o.buffers = append(o.buffers, nil)
		} else {
			o.buffers = append(o.buffers, buffer(data, i))
		}
	}
	for i := range data.Children() {
		o.add(child(data, i), depth-1)
	}
	dictionary, _ := data.Dictionary().(*array.Data)
	o.add(dictionary, depth-1)
}
