package accumulators

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

func planList(p *planner) error {
	f, err := p.feed("list")
	if err != nil {
		return err
	}
	p.ordered = true
	c := share(p.set, "list", f.source, func() *listCell { return &listCell{p.newLists(f.values.Layout), f} })
	typ := arrow.ListOf(f.values.valueType())
	p.result(typ, true, c.emitter(p.agg.Name)).measure = c.measure
	p.part("list", typ, true, c.emitter(p.agg.Name)).measure = c.measure
	return nil
}

// listCell keeps every value.
type listCell struct {
	*lists
	feed *feed
}

func (c *listCell) update(g *pass.Groups, n int) error {
	return c.feed.each(g, n, func(g *pass.Groups, valid []uint32) error { return c.add(g, c.feed.values, valid) })
}

func (c *listCell) demand(rows, groups int) int64 {
	return c.demandOf(c.feed.load(rows), min(rows, groups))
}

// lists is a list of values of one layout for each group.
type lists struct {
	*chains
	set    *set
	layout column.Layout
	texts  [][]byte
	// standing, if set, returns for some groups the values that stand for their lists on output.
	standing func(g *pass.Groups) [][]byte
}

func (s *set) newLists(layout column.Layout) *lists {
	if s.collects, s.sumsOut = true, true; layout.Kind.IsBytes() {
		s.scratch += textListBytes
	}
	return &lists{chains: s.newChains(), set: s, layout: layout}
}

// add adds the listed rows of in's window to their groups.
func (l *lists) add(g *pass.Groups, in *input, rows []uint32) error {
	if !l.layout.Kind.IsBytes() {
		return moversOf(l.layout.Width).extend(l.chains, g, in.Values(), rows)
	}
	texts := column.Scratch(&l.texts, len(rows))
	in.Strings(texts, rows)
	return l.extendTexts(g, texts, rows)
}

// newKeyLists returns lists for addKeys, which copies the values that it makes canonical.
func (p *planner) newKeyLists(layout column.Layout) *lists {
	if !layout.Kind.IsBytes() {
		p.scratch += wordListBytes
	}
	return p.newLists(layout)
}

// addKeys is add for values that are compared as keys are.
func (l *lists) addKeys(g *pass.Groups, in *input, rows []uint32) error {
	if l.layout.Kind.IsBytes() || len(rows) == 0 {
		return l.add(g, in, rows)
	}
	return moversOf(l.layout.Width).extend(l.chains, g, in.keyValues(), rows)
}

func (l *lists) demandOf(input load, groups int) int64 {
	if l.layout.Kind.IsBytes() {
		input.bytes += lengthBytes * int64(input.values)
	}
	return l.demandFor(input.bytes, groups)
}

func (l *lists) emitter(name string) emitter {
	return func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		return l.emit(out, typ, g, l.instead(g), name)
	}
}

func (l *lists) instead(g *pass.Groups) [][]byte {
	if l.standing == nil {
		return nil
	}
	return l.standing(g)
}

// emit takes a group's values from instead, where that has some.
func (l *lists) emit(out *column.Output, typ arrow.DataType, g *pass.Groups, instead [][]byte, name string) arrow.ArrayData {
	var total int64
	for i := range g.Rows {
		if instead != nil && instead[i] != nil {
			total += int64(len(instead[i]))
		} else {
			total += l.of(g, i).size()
		}
	}
	isText := l.layout.Kind.IsBytes()
	if total > math.MaxInt || !isText && total/int64(l.layout.Width) > mostElements {
		return listTooLong(out, name)
	}
	if isText {
		return l.emitTexts(out, typ, g, int(total), name)
	}
	width := l.layout.Width
	w, shape, at := newFixedWriter(out, elementType(typ), int(total)/width), l.set.newListShape(len(g.Rows)), 0
	for i, id := range g.IDs {
		if instead == nil {
			l.warm(g, i)
		}
		if instead != nil && instead[i] != nil {
			w.put(at, instead[i])
			at += len(instead[i]) / width
		} else {
			ch := l.of(g, i)
			at += int(ch.size()) / width
			start := at
			for chunk := range l.backwards(ch, id) {
				start -= len(chunk) / width
				w.put(start, chunk)
			}
		}
		shape.endAt(at)
	}
	return shape.around(out, typ, w.array(nil))
}

// emitTexts reads the chains into the array's own buffer, and there closes the gaps that their lengths leave.
func (l *lists) emitTexts(out *column.Output, typ arrow.DataType, g *pass.Groups, total int, name string) arrow.ArrayData {
	var buffer *memory.Buffer
	if isFlatText(elementType(typ)) {
		buffer = out.Buffer(total)
	} else {
		buffer = memory.NewBufferBytes(make([]byte, total))
	}
	data, shape, at, count := buffer.Bytes(), l.set.newListShape(len(g.Rows)), 0, 0
	for i, id := range g.IDs {
		l.warm(g, i)
		ch := l.of(g, i)
		own := data[at:][:ch.size()]
		l.read(own, ch, id)
		for at += len(own); len(own) > 0; count++ {
			_, own = nextText(own)
		}
		if int64(count) > mostElements {
			return listTooLong(out, name)
		}
		shape.endAt(count)
	}
	w := newTextWriter(out, elementType(typ), count, int64(total-lengthBytes*count), buffer)
	if w == nil {
		return nil
	}
	for text := []byte(nil); len(data) > 0; w.add(text) {
		text, data = nextText(data)
	}
	return shape.around(out, typ, w.array(nil))
}
