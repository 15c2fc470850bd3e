package kernels

import (
	"context"
	"iter"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/piles"
	"github.com/blockagg/blockagg/internal/records"
)

// commons is tables that all threads share, each with one range of hashes. Where keys repeat, grouping records
// there at once costs less than keeping them in piles: they stay in the cache, and no group is written again.
//
// A table stays in the cache of the one hand that minds it, and the others leave their records in its inbox.
// Fetching a row from another core's cache can cost twice as much as from main memory. Nobody waits for a
// hand that is held up: whoever finds an inbox full groups its records.
type commons struct {
	plan   *plan
	sizes  *depotSizes
	budget *blocks.Budget
	seed   uint64

	opening sync.Once
	isOpen  atomic.Bool
	tables  []commonTable
}

type commonTable struct {
	sync.Mutex
	*table // nil until it gets a record, or a hand's table
	inbox  *piles.Pile
	_      [40]byte // a cache line to itself
}

// open makes room for tables by so many bits of a hash, unless it has.
func (c *commons) open(bits int) {
	c.opening.Do(func() {
		c.tables = make([]commonTable, 1<<bits)
		for i := range c.tables {
			// The hands or the trade are charged for these pages, which therefore never spill.
			opts := piles.Options{Options: blocks.Options{Sparse: true}, PageBytes: c.sizes.readBytes / 4, ReadBytes: c.sizes.readBytes}
			c.tables[i].inbox = piles.NewShelf(opts).NewPile()
		}
		c.isOpen.Store(true)
	})
}

// deliver takes a hand's chunk for a table.
func (c *commons) deliver(ctx context.Context, h *hand, part int, chunk []byte) error {
	t := &c.tables[part]
	if part%c.sizes.hands == h.number || len(chunk) > max(c.sizes.inboxBytes, c.sizes.readBytes) {
		h.reader.OpenChunk(chunk)
		t.Lock()
		defer t.Unlock()
		return c.group(ctx, h, t)
	}
	size, err := t.inbox.Append(chunk)
	if err != nil || size < int64(c.sizes.inboxBytes) {
		return err
	}
	return c.emptyInbox(ctx, h, t)
}

// mind groups the records that wait for a hand's tables, and moves those to the piles if there are any.
func (c *commons) mind(ctx context.Context, h *hand) error {
	if c == nil || !c.isOpen.Load() {
		return nil
	}
	for t := range c.mindedBy(h) {
		if err := c.emptyInbox(ctx, h, t); err != nil {
			return err
		}
		if err := c.yieldToPiles(h, t); err != nil {
			return err
		}
	}
	return nil
}

// yieldToPiles leaves a table's memory to the piles, once those are in use.
func (c *commons) yieldToPiles(h *hand, t *commonTable) error {
	if !h.isOpen.Load() {
		return nil
	}
	if err := h.prepareWriter(); err != nil {
		return err
	}
	t.Lock()
	defer t.Unlock()
	return t.moveTo(h.toPiles())
}

func (c *commons) mindedBy(h *hand) iter.Seq[*commonTable] {
	return func(yield func(*commonTable) bool) {
		for part := h.number; part < len(c.tables) && yield(&c.tables[part]); {
			part += c.sizes.hands
		}
	}
}

func (c *commons) emptyInbox(ctx context.Context, h *hand, t *commonTable) error {
	if t.inbox.Size() == 0 {
		return nil
	}
	if err := h.prepareReader(); err != nil {
		return err
	}
	t.Lock()
	defer t.Unlock()
	h.reader.Open(t.inbox.Read)
	return c.group(ctx, h, t)
}

// group adds all that the hand's reader has to a locked table. At a limit it moves the table and the rest to the piles.
func (c *commons) group(ctx context.Context, h *hand, t *commonTable) (err error) {
	if t.table == nil {
		t.table, err = newTable(c.plan, c.budget, rand.Uint64())
	}
	if err == nil {
		err = h.fill(ctx, t.passRows(records.FrameRecords), func(f *records.Frame) error { return t.addFrame(f, h.form) })
	}
	if !isOutOfMemory(err) {
		return err
	}
	if err := t.moveTo(h.toPiles()); err != nil {
		return err
	}
	return h.fill(ctx, records.FrameRecords, h.rewrite)
}

func (t *commonTable) moveTo(w *records.Writer) error {
	if t.table == nil {
		return nil
	}
	defer t.drop()
	return t.moveGroups(w)
}

func (t *commonTable) drop() {
	t.close()
	t.table = nil
}

// next returns the next batch of a table whose input has ended, or nil.
func (t *commonTable) next(out *outlet) (arrow.RecordBatch, error) {
	if t.table == nil {
		return nil, nil
	}
	return t.table.next(out)
}

func (c *commons) groups() (groups int64) {
	for i := range c.tables {
		if t := &c.tables[i]; t.table != nil {
			groups += int64(t.groups())
		}
	}
	return groups
}

// closeInboxes is for when no more records will come.
func (c *commons) closeInboxes() {
	for i := range c.tables {
		c.tables[i].inbox.Shelf().Close()
	}
}

func (c *commons) close() {
	for i := range c.tables {
		c.tables[i].drop()
	}
	c.closeInboxes()
}
