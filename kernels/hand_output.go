package kernels

import (
	"context"
	"math/bits"
	"math/rand/v2"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/piles"
	"github.com/blockagg/blockagg/internal/records"
)

// leastOutputGroups is the groups up to which small piles share a table, so that output batches are not tiny.
const leastOutputGroups = defaultBatchRows / 2

// next returns a batch of the groups of the queued piles, or nil once the queue is empty.
func (h *hand) next(ctx context.Context, out *outlet) (arrow.RecordBatch, error) {
	if h.table == nil || h.table.pending() == 0 {
		if err := h.load(ctx); err != nil || h.table.pending() == 0 {
			return nil, err
		}
	}
	n, arrays := h.table.emitInPlace(out)
	return out.Batch(h.plan.output, n, arrays)
}

// load fills the table with all the groups of the next piles.
func (h *hand) load(ctx context.Context) error {
	h.folding.RLock()
	defer h.folding.RUnlock()
	if h.writing { // the input has ended, and the Go heap grows to twice what is kept
		h.writer, h.writing = h.newWriter(), false
	}
	if err := h.emptyTable(); err != nil {
		return err
	}
	for read := int64(0); h.table.keys.Len() == 0 || h.table.keys.Len() < leastOutputGroups && read < h.tableBytes/64; {
		pile, ok := h.dequeue()
		if !ok {
			break
		}
		read += pile.Size()
		if err := h.loadPile(ctx, pile); err != nil {
			return err
		}
	}
	if !h.complete {
		h.groups.Add(int64(h.table.keys.Len()))
	}
	return nil
}

// loadPile adds a pile to the table, or else splits both into smaller piles.
func (h *hand) loadPile(ctx context.Context, pile queued) error {
	defer pile.Close()
	size, before := pile.Size(), h.table.keys.Bytes()
	h.reader.Open(pile.Read)
	// Only once by foresight, since a pile may be large with the records of one key.
	if foreseen := h.expansion * float64(size); pile.splits == 0 && foreseen > float64(h.largestPileTable()) {
		return h.split(ctx, pile, foreseen)
	}
	err := h.fill(ctx, records.FrameRecords, h.addFrame)
	if err != nil && !isOutOfMemory(err) {
		return err
	}
	if read := size - pile.Size(); read > 0 {
		h.expansion = float64(h.table.keys.Bytes()-before) / float64(read)
	}
	switch {
	case err == nil:
		return nil
	case h.table.keys.Len() == 0 || pile.splits >= maxRounds:
		return fault.New(ErrLimit, "%w in the memory limit of %d bytes", errGroupTooLarge, h.depot.budget.Limit())
	}
	return h.split(ctx, pile, h.expansion*float64(size))
}

// split queues piles with the table's groups and the rest of the reader's records, which would take so many bytes of table.
func (h *hand) split(ctx context.Context, pile queued, bytes float64) error {
	const smallerThanFull, leastBits = 4, 2
	n := min(max(bits.Len64(uint64(bytes*smallerThanFull/float64(h.tableBytes))), leastBits), h.bits)
	parts := make([]*piles.Pile, 1<<n)
	for i := range parts {
		parts[i] = pile.Shelf().NewPile()
	}
	h.writer.Divide(n, rand.Uint64(), func(part int, chunk []byte, _ int) error {
		_, err := parts[part].Append(chunk)
		return err
	})
	err := h.table.writeGroups(h.writer)
	if err == nil {
		err = h.fill(ctx, records.FrameRecords, h.rewrite)
	}
	if err == nil {
		err = h.writer.Flush()
	}
	if err != nil {
		return err
	}
	for _, part := range parts {
		h.enqueue(queued{part, pile.splits + 1})
	}
	return h.emptyTable()
}
