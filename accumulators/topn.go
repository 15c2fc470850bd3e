package accumulators

import (
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
)

const (
	// largestN is the limit on the n of min_n and max_n.
	largestN = 1_000_000
	// firstHeap is the entries for which a heap first has room.
	firstHeap = 4
)

func planMinN(p *planner) error { return planTopN(p, opMin, "least") }
func planMaxN(p *planner) error { return planTopN(p, opMax, "greatest") }

// planTopN plans min_n or max_n, whose state is its result.
func planTopN(p *planner, op op, part string) error {
	if p.agg.N < 1 || p.agg.N > largestN {
		return fault.New(fault.ErrConfig, "aggregate %q: n must be from 1 to %d, not %d", p.agg.Name, largestN, p.agg.N)
	}
	f, err := p.feed(part)
	if err != nil {
		return err
	}
	by, err := p.orderOf(op, f.values)
	if err != nil {
		return err
	}
	c := &topN{slot: p.newSlot(cast.SizeOf[heap]()), order: by, set: p.set, feed: f, store: &p.store, name: p.agg.Name, n: uint32(p.agg.N), entryBytes: 8}
	if !by.isRanked() {
		c.entryBytes = cast.SizeOf[text]()
	}
	p.cells, p.sumsOut = append(p.cells, c), true
	typ := arrow.ListOf(f.values.valueType())
	p.result(typ, true, c.emit).measure = c.measure
	p.part(part, typ, true, c.emit).measure = c.measure
	return nil
}

// topN keeps each group's n best values.
type topN struct {
	*slot
	order
	set        *set
	feed       *feed
	store      *store
	name       string
	n          uint32
	entryBytes int

	largest  uint32 // the greatest capacity
	entrants []uint32
}

func (c *topN) update(g *pass.Groups, n int) error {
	if c.isRanked() {
		return c.feed.each(g, n, c.addRanks)
	}
	return c.feed.each(g, n, c.addTexts)
}

// lengthen adds a zero entry to a heap that has fewer than n.
func (c *topN) lengthen(h *heap, id uint32) error {
	if h.count == h.capacity {
		capacity := min(max(2*h.capacity, firstHeap), c.n)
		entries, err := c.store.alloc(id, int(capacity)*c.entryBytes)
		if err != nil {
			return err
		}
		if size := int(h.capacity) * c.entryBytes; size > 0 {
			copy(valuesAt[byte](entries.start, size), valuesAt[byte](h.entries.start, size))
			c.store.arenaOf(id).Free(h.entries.ref, size)
		}
		h.entries, h.capacity, c.largest = entries, capacity, max(c.largest, capacity)
	}
	h.count++
	return nil
}

func (c *topN) addRanks(g *pass.Groups, valid []uint32) error {
	rows, offset, ranks := g.Rows, c.offset, c.ranks(len(g.Rows))
	// With no branch in this loop, its cache misses overlap.
	entrants, k := column.Scratch(&c.entrants, len(valid)), 0
	for _, i := range valid {
		_, tooLow := bits.Sub64(ranks[i], pass.At[heap](rows[i], offset).threshold, 0)
		entrants[k] = i
		k += int(tooLow ^ 1)
	}
	for _, i := range entrants[:k] {
		h, rank := pass.At[heap](rows[i], offset), ranks[i]
		if h.count < c.n {
			if err := c.lengthen(h, g.IDs[i]); err != nil {
				return err
			}
			raiseRank(h.ranks(), rank)
		} else if rank >= h.threshold {
			sinkRank(h.ranks(), rank)
		}
		if h.count == c.n {
			h.threshold = min(h.ranks()[0], math.MaxUint64-1) + 1
		}
	}
	return nil
}

func (c *topN) addTexts(g *pass.Groups, valid []uint32) error {
	for k, value := range c.texts(valid) {
		h, id := pass.At[heap](g.Rows[valid[k]], c.offset), g.IDs[valid[k]]
		if h.count < c.n {
			if err := c.lengthen(h, id); err != nil {
				return err
			}
			if err := h.texts()[h.count-1].set(c.store, id, value); err != nil {
				return err
			}
			c.raiseLast(h.texts())
		} else if root := &h.texts()[0]; c.compare(value, root.bytes()) > 0 {
			if err := root.set(c.store, id, value); err != nil {
				return err
			}
			c.sinkRoot(h.texts())
		}
	}
	return nil
}

// demand uses that a heap's new arrays add up to less than three times the last, which is at most n
// entries, and at most twice the entries that the heap had and got.
func (c *topN) demand(rows, groups int) int64 {
	input, heaps := c.feed.load(rows), int64(min(rows, groups))
	entries := min(heaps*int64(c.n), heaps*int64(max(2*c.largest, firstHeap))+2*int64(input.values))
	return 3*entries*int64(c.entryBytes) + textDemand(input.longBytes)
}

func (c *topN) measure(sizes []int64, g *pass.Groups) {
	for i, row := range g.Rows {
		h := pass.At[heap](row, c.offset)
		if sizes[i] += int64(h.count) * int64(c.entryBytes); !c.isRanked() {
			for _, t := range h.texts() {
				sizes[i] += int64(t.size)
			}
		}
	}
}

func (c *topN) emit(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
	shape, total := c.set.newListShape(len(g.Rows)), int64(0)
	for _, row := range g.Rows {
		if total += int64(pass.At[heap](row, c.offset).count); total > mostElements {
			return listTooLong(out, c.name)
		}
		shape.endAt(int(total))
	}
	// Sorted from the worst, a heap is still a heap, so it needs no copy.
	var bytes int64
	for _, row := range g.Rows {
		if h := pass.At[heap](row, c.offset); c.isRanked() {
			slices.Sort(h.ranks())
		} else {
			bytes += c.sortTexts(h.texts())
		}
	}
	if !c.in.Kind.IsBytes() {
		return shape.around(out, typ, c.emitFixed(out, elementType(typ), g, int(total)))
	}
	w := newTextWriter(out, elementType(typ), int(total), bytes, nil)
	if w == nil {
		return nil
	}
	for _, row := range g.Rows {
		entries := pass.At[heap](row, c.offset).texts()
		for j := len(entries) - 1; j >= 0; j-- {
			w.add(entries[j].bytes())
		}
	}
	return shape.around(out, typ, w.array(nil))
}

// emitFixed writes the n entries of sorted heaps, each heap from its best.
func (c *topN) emitFixed(out *column.Output, typ arrow.DataType, g *pass.Groups, n int) arrow.ArrayData {
	var h *heap
	rows, left, ranked := g.Rows, 0, c.isRanked()
	return fixedArray(out, typ, n, nil, func(values []byte, from, to int) {
		ranks := column.Scratch(&c.rankScratch, to-from)
		for i := range ranks {
			for ; left == 0; rows = rows[1:] {
				h = pass.At[heap](rows[0], c.offset)
				left = int(h.count)
			}
			if left--; ranked {
				ranks[i] = h.ranks()[left]
			} else {
				c.undigit(values, i, h.texts()[left].bytes())
			}
		}
		if ranked {
			c.unrank(values, ranks)
		}
	})
}

func (c *topN) discard(g *pass.Groups) {
	for i, id := range g.IDs {
		h := pass.At[heap](g.Rows[i], c.offset)
		if !c.isRanked() {
			for j, texts := 0, h.texts(); j < len(texts); j++ {
				texts[j].free(c.store, id)
			}
		}
		if h.capacity > 0 {
			c.store.arenaOf(id).Free(h.entries.ref, int(h.capacity)*c.entryBytes)
		}
		*h = heap{}
	}
}

func (c *topN) clear() { c.largest = 0 }
