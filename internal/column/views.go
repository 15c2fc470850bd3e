package column

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/cast"
)

const (
	// ViewBytes is the size of a string or binary view.
	ViewBytes = 16
	// InlineView is the longest string that a view holds itself, after its 4-byte length.
	InlineView = 12
)

// view is a view of a string that lies in a buffer.
type view struct{ size, prefix, buffer, offset int32 }

func (c *Column) bindViews(data *array.Data) error {
	clear(c.buffers)
	c.buffers = c.buffers[:0]
	for i := 2; i < len(data.Buffers()); i++ {
		c.buffers = append(c.buffers, buffer(data, i))
	}
	if c.sparse {
		return nil
	}
	return c.checkViews(0, c.length)
}

// checkViews ignores null rows, beneath which the format allows anything.
func (c *Column) checkViews(from, to int) error {
	for i, v := range cast.Slice[view](c.values)[from:to] {
		switch {
		case uint32(v.size) <= InlineView || c.isNull(from+i):
		case v.size < 0:
			return fmt.Errorf("a view has length %d", v.size)
		case v.buffer < 0 || int(v.buffer) >= len(c.buffers):
			return fmt.Errorf("a view points into buffer %d, and there are %d", v.buffer, len(c.buffers))
		case v.offset < 0 || int64(v.offset)+int64(v.size) > int64(len(c.buffers[v.buffer])):
			return fmt.Errorf("a view of %d bytes at offset %d is outside its buffer of %d", v.size, v.offset, len(c.buffers[v.buffer]))
		}
	}
	return nil
}

func (c *Column) viewAt(i int) []byte {
	raw := c.values[i*ViewBytes:][:ViewBytes]
	v := &cast.Slice[view](raw)[0]
	if uint32(v.size) <= InlineView {
		return raw[4 : 4+v.size]
	}
	if c.isNull(i) {
		return nil
	}
	return c.buffers[v.buffer][v.offset:][:v.size]
}

// Views returns the window's views, with anything beneath its nulls, or nil for a column of another type.
// It is valid until the next call.
func (r *Reader) Views() []byte {
	c, w := r.column, r.at
	if c.form != viewForm {
		return nil
	}
	views := c.values[w.Start*ViewBytes:]
	if w.Sel == nil {
		return views[:w.N*ViewBytes]
	}
	gathered := scratchBytes(&r.filled, w.N, ViewBytes)
	r.isCopied = false
	gather[view](gathered, views, w.Sel)
	return gathered
}

func (r *Reader) viewBytesOver(size int) (total int64) {
	for i := range r.at.N {
		if n := len(r.column.viewAt(r.row(i))); n > size {
			total += int64(n)
		}
	}
	return total
}

func (o *Output) views(typ arrow.DataType, texts [][]byte, nulls []uint32) *array.Data {
	buffers := []*memory.Buffer{o.Buffer(len(texts) * ViewBytes)}
	raw := buffers[0].Bytes()
	clear(raw)
	views, sizes := cast.Slice[view](raw), []int{0}
	for i, text := range texts {
		if views[i].size = int32(len(text)); len(text) <= InlineView {
			copy(raw[i*ViewBytes+4:], text)
			continue
		}
		if len(text) > math.MaxInt32-sizes[len(sizes)-1] {
			sizes = append(sizes, 0)
		}
		last := len(sizes) - 1
		views[i] = view{int32(len(text)), int32(binary.NativeEndian.Uint32(text)), int32(last), int32(sizes[last])}
		sizes[last] += len(text)
	}
	for _, size := range sizes {
		if size > 0 {
			buffers = append(buffers, o.Buffer(size))
		}
	}
	for i, v := range views {
		if v.size > InlineView {
			copy(buffers[1+v.buffer].Bytes()[v.offset:], texts[i])
		}
	}
	return o.Array(typ, len(texts), nulls, buffers...)
}
