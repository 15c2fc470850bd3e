package kernels

import (
	"math/bits"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/records"
)

// A trade turns the hands' tables into the commons. Each hand keeps one range of hashes in place, and gives the other
// groups away. Where the threads have seen the same keys, what it receives finds its row, in a table that is in its cache.
// The price is memory: the rows of the groups that have departed stay until output passes them.

// mergeTables opens the commons and trades, if no hand has yet sent a record and that pays.
func (r *dealing) mergeTables() {
	if r.commons.isOpen.Load() || r.depot.isOpen.Load() {
		return
	}
	groups, bytes := 0, int64(0)
	for _, h := range r.hands {
		groups, bytes = groups+h.groupsInTable(), bytes+h.bytesInTable()
	}
	// Few groups need few common tables, or else output batches would be tiny.
	r.commons.open(min(bits.Len(uint(groups/min(r.step.BatchRows, defaultBatchRows))), r.depot.commonBits))

	// No inbox can be emptied until its table has been read, so all records wait at once.
	recordBytes, ok := r.tradeBytes(bytes)
	inboxes := blocks.NewSource(blocks.Options{Budget: r.commons.budget})
	defer inboxes.Close()
	if !ok || inboxes.Charge(recordBytes) != nil {
		return
	}
	r.onAllHands((*hand).giveAway)
	r.onAllHands(func(h *hand) error { return r.commons.mind(r.ctx, h) })
	r.commons.closeInboxes()
}

// tradeBytes returns how much of the tables' bytes would change hands. It refuses if each would keep
// too small a share, or if the trade could cause a spill, here or elsewhere under a shared budget.
func (r *dealing) tradeBytes(bytes int64) (moved int64, ok bool) {
	tables := len(r.commons.tables)
	if tables > min(len(r.hands), fewThreads) {
		return 0, false
	}
	for _, h := range r.hands[:tables] {
		incoming := (bytes - h.bytesInTable()) / int64(tables)
		if moved += incoming; h.budget.Free() < incoming {
			return 0, false
		}
	}
	return moved, r.commons.budget.Free() >= moved && r.budget.Free() >= 2*moved
}

func (h *hand) bytesInTable() int64 {
	if h.table == nil {
		return 0
	}
	return h.table.keys.Bytes()
}

// giveAway makes the hand's table its common table, and leaves the groups of the others in their inboxes.
func (h *hand) giveAway() error {
	if h.groupsInTable() == 0 {
		return nil
	}
	c := h.commons
	to := h.newDealer(func(part int, chunk []byte, _ int) error {
		_, err := c.tables[part].inbox.Append(chunk)
		return err
	})
	if err := h.table.keepPart(h.number, to); err != nil {
		return err
	}
	if h.table.groups() > 0 {
		c.tables[h.number].table, h.table = h.table, nil
	}
	h.closeTable()
	return to.Flush()
}

// departed marks the groups that a table has given away. Their rows stay, as no key that it is given can be theirs.
type departed struct {
	marks []uint64
	count int
}

func (d *departed) mark(id uint32) uint64 {
	if word := int(id / 64); word < len(d.marks) {
		return d.marks[word] >> (id % 64) & 1
	}
	return 0
}

// groups is the number that the table has, whether emitted or not.
func (t *table) groups() int { return t.keys.Len() - t.departed.count }

// keepPart writes all groups but those of one part.
func (t *table) keepPart(part int, to *records.Writer) error {
	marks := make([]uint64, t.keys.Len()/64+1)
	t.departed.marks = marks
	for start := 0; start < t.keys.Len(); start += column.PassRows {
		n := min(column.PassRows, t.keys.Len()-start)
		leaving, count := column.Scratch(&t.ids, n), 0
		for i, of := range to.Parts(t.keys.PackGroups(t.keys.Range(start, n))) {
			id, leaves := uint32(start+i), uint64(min(of^uint32(part), 1))
			marks[id/64] |= leaves << (id % 64)
			leaving[count] = id
			count += int(leaves)
		}
		if t.departed.count += count; count == 0 {
			continue
		}
		if err := t.write(to, t.keys.Select(leaving[:count])); err != nil {
			return err
		}
	}
	return nil
}

// upcoming returns at least one and at most so many of the pending groups, and the id of the next after them.
func (t *table) upcoming(most int) (_ *pass.Groups, next int) {
	next, end := t.emitted, t.keys.Len()
	if t.departed.count == 0 {
		most = min(most, end-next)
		return t.keys.Range(next, most), next + most
	}
	ids, n := column.Scratch(&t.ids, min(most, end-next)), 0
	for ; n < len(ids) && next < end; next++ {
		ids[n] = uint32(next)
		n += int(1 - t.departed.mark(uint32(next)))
	}
	for t.departed.mark(uint32(next)) == 1 {
		next++
	}
	return t.keys.Select(ids[:n]), next
}
