package accumulators

import (
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
)

// planStringAgg plans a function whose state is its result, so merging is the same work.
func planStringAgg(p *planner) error {
	in, err := p.argOrPart("joined")
	if err != nil {
		return err
	}
	if !in.Kind.IsBytes() || column.IsNested(in.field.Type) {
		return p.unsupported(in)
	}
	var typ arrow.DataType = arrow.BinaryTypes.Binary
	if text, ok := column.StorageType(in.field.Type).(arrow.BinaryDataType); ok && text.IsUtf8() {
		typ = arrow.BinaryTypes.String
		if !utf8.ValidString(p.agg.Separator) {
			return fault.New(fault.ErrConfig, "aggregate %q: the separator of text must be UTF-8", p.agg.Name)
		}
	}
	p.ordered, p.collects = true, true
	c := share(p.set, "joined by "+p.agg.Separator, in, func() *joined {
		p.scratch += textListBytes
		return &joined{chains: p.newChains(), seen: p.newSlot(1), in: in, separator: []byte(p.agg.Separator), nulls: &p.nullScratch}
	})
	p.result(typ, true, c.emit).measure = c.measure
	p.part("joined", typ, true, c.emit).measure = c.measure
	return nil
}

// joined keeps each group's strings as one. An empty string is a value too, so it has a flag.
type joined struct {
	*chains
	seen      *slot
	in        *input
	separator []byte

	texts [][]byte
	nulls *[]uint32
}

func (c *joined) update(g *pass.Groups, n int) error {
	g = g.PerRow()
	valid := c.in.validRows(n)
	texts := column.Scratch(&c.texts, len(valid))
	c.in.Strings(texts, valid)
	for k, i := range valid {
		ch, seen, text := c.of(g, int(i)), pass.At[bool](g.Rows[i], c.seen.offset), texts[k]
		if size := len(c.separator) + len(text); size <= int(ch.room) && len(c.separator) == 1 {
			room := valuesAt[byte](ch.next, size)
			room[0] = c.separator[0]
			copy(room[1:], text)
			ch.next, ch.room = ch.next+address(size), ch.room-uint32(size)
			continue
		}
		if *seen {
			if err := c.write(ch, g.IDs[i], c.separator); err != nil {
				return err
			}
		}
		if *seen = true; len(text) > longestText {
			return textTooLong(len(text))
		}
		if err := c.write(ch, g.IDs[i], text); err != nil {
			return err
		}
	}
	return nil
}

func (c *joined) demand(rows, groups int) int64 {
	return c.demandFor(c.in.BytesOver(0)+int64(rows)*int64(len(c.separator)), min(rows, groups))
}

func (c *joined) emit(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
	var total int64
	for i := range g.Rows {
		total += c.of(g, i).size()
	}
	w := newTextWriter(out, typ, len(g.Rows), total, nil)
	if w == nil {
		return nil
	}
	for i, id := range g.IDs {
		c.warm(g, i)
		text := w.data.Bytes()[w.end:][:c.of(g, i).size()]
		c.read(text, c.of(g, i), id)
		w.add(text)
	}
	return w.array(unseen(c.nulls, g, c.seen))
}
