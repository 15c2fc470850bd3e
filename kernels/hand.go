package kernels

import (
	"context"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/records"
)

const (
	// leastHandReduction is the rows for each group from which a full table has paid for turning its groups into records.
	leastHandReduction = 2.5
	// foldingPace is the bytes that a hand may fold for each that it has written, which spreads folding over many calls.
	foldingPace = 4
)

// hand is one thread's side of a depot. It groups rows in a table of its own while that pays, and otherwise writes them
// as records: to the commons if there are any, until the depot has been opened. The same table, when empty, folds piles,
// and in the end groups them for output.
type hand struct {
	*depot
	budget  *blocks.Budget // its share
	commons *commons       // nil if it is alone
	number  int

	// All from here on is nil until it is needed.
	scratch    *blocks.Source
	table      *table
	mostGroups int // that the table has held
	writer     *records.Writer
	reader     *records.Reader
	values     []*column.Column

	isLast  bool // it may go past its share for a key that needs that
	trial   trial
	writing bool            // to the piles
	dealer  *records.Writer // to the commons; nil until it has

	dueParts []int
	credit   int64 // bytes that may be folded now
	folder   *records.Writer

	// expansion is the bytes of table that each byte of the latest pile took.
	expansion float64
}

func (d *depot) newHand(shared *commons, number int) *hand {
	return &hand{depot: d, commons: shared, number: number, budget: d.budget.Sub(d.handLimit), trial: newTrial(d.plan)}
}

// prepareWriter readies the hand for taking a table's groups, at the least cost.
func (h *hand) prepareWriter() error {
	if h.scratch == nil {
		h.scratch = blocks.NewSource(blocks.Options{Budget: h.budget})
	}
	if h.writer != nil {
		return nil
	}
	if err := h.scratch.Charge(h.form.WriterBytes(h.bufferBytes, h.bits)); err != nil {
		return asNoRoom(err)
	}
	h.writer = h.newWriter()
	return nil
}

// prepareReader readies all but the table.
func (h *hand) prepareReader() error {
	if err := h.prepareWriter(); err != nil || h.reader != nil {
		return err
	}
	if err := h.scratch.Charge(h.scratchBytes(h.form) - h.scratch.Bytes()); err != nil {
		return asNoRoom(err)
	}
	h.reader, h.folder = records.NewReader(h.form.Shape, h.plan.routines, h.readBytes), h.newWriter()
	return nil
}

// prepare makes sure that there is a table, and all else.
func (h *hand) prepare() (err error) {
	if err = h.prepareReader(); err == nil && h.table == nil {
		h.table, err = newTable(h.plan, h.budget, rand.Uint64())
	}
	return err
}

func (h *hand) newWriter() *records.Writer {
	return records.NewWriter(h.form.Shape, h.plan.routines, h.bufferBytes)
}

// emptyTable keeps the table's memory, unless that has been far more than was needed, or leaves no room to manoeuvre.
func (h *hand) emptyTable() error {
	if h.table != nil {
		groups := h.table.keys.Len()
		if h.mostGroups = max(h.mostGroups, groups); groups == 0 {
			return nil
		}
		isCramped := h.handLimit > 0 && h.budget.Used() > h.handLimit/8*7
		if h.mostGroups <= 4*max(groups, leastOutputGroups) && !isCramped {
			h.table.forget()
			return nil
		}
		h.closeTable()
	}
	return h.prepare()
}

func (h *hand) closeTable() {
	h.table.close()
	h.table, h.mostGroups = nil, 0
}

// add takes all of a window. The hand must be prepared.
func (h *hand) add(ctx context.Context, in input, w column.Window) error {
	for w.N > 0 {
		take := h.group
		if h.trial.skipRows > 0 {
			take = h.write
		}
		taken, err := take(ctx, in, w)
		if err != nil {
			return err
		}
		w = w.Slice(taken, w.N)
	}
	if err := h.commons.mind(ctx, h); err != nil {
		return err
	}
	return h.foldDue(ctx)
}

// addUnique is add for rows whose keys will not come again soon.
func (h *hand) addUnique(ctx context.Context, in input, w column.Window) error {
	if len(h.dueParts) > 0 { // folding needs the table
		if err := h.flush(ctx); err != nil {
			return err
		}
	}
	h.trial.skipRows = max(h.trial.skipRows, w.N)
	return h.add(ctx, in, w)
}

// group adds a prefix of w to the table, which it empties if that is full or will not pay.
func (h *hand) group(ctx context.Context, in input, w column.Window) (int, error) {
	t := h.table
	taken, err := t.add(in, w)
	h.trial.rows += int64(taken)
	switch {
	case err != nil && !isOutOfMemory(err):
		return 0, err
	case err != nil && t.keys.Len() == 0:
		return h.write(ctx, in, w)
	case err == nil && !h.isSpent(t.keys.Len(), t.keys.Bytes()):
		return taken, nil
	}
	if t.suitsPiles(h.trial.tally(t.keys.Len())) {
		h.open()
	}
	h.trial.end(t.keys.Len(), leastHandReduction)
	return taken, h.flush(ctx)
}

func (h *hand) isSpent(groups int, bytes int64) bool {
	return h.trial.outgrows(groups, bytes, h.tableBytes) || h.trial.isOnlyLocal(groups, bytes, h.tableBytes, leastHandReduction)
}

// write makes records of the first pass of w.
func (h *hand) write(ctx context.Context, in input, w column.Window) (int, error) {
	w, h.values = w.Head(column.PassRows), h.values[:0]
	for _, place := range h.form.inputOf {
		h.values = append(h.values, in.values[place])
	}
	h.trial.skipRows -= w.N
	return w.N, h.outlet(ctx).WriteRows(h.table.keys.Pack(in.keys, w), h.values, w)
}

// outlet returns the writer that records go to now.
func (h *hand) outlet(ctx context.Context) *records.Writer {
	if h.commons == nil || h.isOpen.Load() {
		return h.toPiles()
	}
	if h.dealer == nil {
		h.commons.open(h.commonBits)
		h.dealer = h.newDealer(func(part int, chunk []byte, _ int) error { return h.commons.deliver(ctx, h, part, chunk) })
	}
	return h.dealer
}

// newDealer returns a writer with a part for each table of the open commons.
func (h *hand) newDealer(sink records.Sink) *records.Writer {
	w := records.NewWriter(h.form.Shape, h.plan.routines, h.commonBufferBytes)
	w.Divide(bits.TrailingZeros(uint(len(h.commons.tables))), h.commons.seed, sink)
	return w
}

// toPiles returns the writer, ready for the depot's piles.
func (h *hand) toPiles() *records.Writer {
	if !h.writing {
		h.open()
		h.writer.Divide(h.bits, h.seed, h.putChunk)
		h.writing = true
	}
	return h.writer
}

func (h *hand) putChunk(part int, chunk []byte, textBytes int) error {
	isDue, err := h.put(part, chunk, textBytes)
	if isDue && !slices.Contains(h.dueParts, part) {
		h.dueParts = append(h.dueParts, part)
	}
	if len(h.dueParts) > 0 {
		h.credit += foldingPace * int64(len(chunk))
	}
	return err
}

// flush moves the table's groups on.
func (h *hand) flush(ctx context.Context) error {
	if h.groupsInTable() == 0 {
		return nil
	}
	if err := h.table.writeGroups(h.outlet(ctx)); err != nil {
		return err
	}
	return h.emptyTable()
}

func (h *hand) groupsInTable() int {
	if h.table == nil {
		return 0
	}
	return h.table.keys.Len()
}

// settle leaves all that the hand has taken in the commons or the depot.
func (h *hand) settle(ctx context.Context) error {
	h.trial.restart()
	err := h.flush(ctx)
	if err == nil && h.dealer != nil {
		err = h.dealer.Flush()
	}
	if err == nil && h.writing {
		err = h.writer.Flush()
	}
	return err
}

// foldDue replaces the records of some piles that have grown large by their groups.
func (h *hand) foldDue(ctx context.Context) error {
	for h.credit > 0 && len(h.dueParts) > 0 && h.table.keys.Len() == 0 {
		part := h.dueParts[0]
		h.dueParts = slices.Delete(h.dueParts, 0, 1)
		if err := h.foldPart(ctx, part); err != nil {
			return err
		}
	}
	if len(h.dueParts) == 0 {
		h.credit = min(h.credit, 0)
	}
	return nil
}

func (h *hand) foldPart(ctx context.Context, part int) error {
	pile := h.parts[part].Detach(h.dueBytes(part))
	if pile == nil {
		return nil // another hand has, or the groups have proved more
	}
	defer pile.Close()
	size := pile.Size()
	h.credit -= size
	var written, tableBytes int64
	h.folder.Divide(0, 0, func(_ int, chunk []byte, textBytes int) error {
		written += int64(len(chunk))
		_, err := h.put(part, chunk, textBytes)
		return err
	})
	h.reader.Open(pile.Read)
	for full := true; full; {
		err := h.fill(ctx, records.FrameRecords, h.addFrame)
		if full = isOutOfMemory(err) && h.table.keys.Len() > 0; err != nil && !full {
			return err
		}
		tableBytes += h.table.keys.Bytes()
		if err := h.table.writeGroups(h.folder); err != nil {
			return err
		}
		if err := h.emptyTable(); err != nil {
			return err
		}
	}
	err := h.folder.Flush()
	h.parts[part].folded.Store(written)
	h.noteFolded(written)
	h.expansion = float64(tableBytes) / float64(size)
	return err
}

// addFrame does not take a refusal from an empty table while a new one might have room.
func (h *hand) addFrame(f *records.Frame) error {
	for {
		err := h.table.addFrame(f, h.form)
		if !isOutOfMemory(err) || h.table.keys.Len() > 0 {
			return err
		}
		switch limit := h.budget.Limit(); {
		case h.mostGroups > 0: // the memory that it has kept may be of the wrong kind
		case h.isLast && f.Keys.N == 1 && limit < h.depot.budget.Limit():
			h.budget = h.depot.budget.Sub(2 * limit)
		default:
			return err
		}
		h.closeTable()
		if err := h.prepare(); err != nil {
			return asFailure(err)
		}
	}
}

// fill gives add the reader's frames, of up to most records. Where the table has no room, it stops at the first record that does not fit.
func (h *hand) fill(ctx context.Context, most int, add func(*records.Frame) error) error {
	for {
		f, err := h.reader.Next(most)
		if f == nil {
			return err
		}
		switch err := add(f); {
		case err == nil:
		case !isOutOfMemory(err):
			return err
		case f.Keys.N == 1:
			h.reader.Unread()
			return err
		default:
			h.reader.Unread()
			most = f.Keys.N / 2
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
}

// rewrite makes records of a frame's again.
func (h *hand) rewrite(f *records.Frame) error {
	if f.States != nil {
		return h.writer.WriteGroups(&f.Keys, f.States, 0)
	}
	return h.writer.WriteRows(&f.Keys, f.Values, column.Window{N: f.Keys.N})
}

func (h *hand) close() {
	h.closeTable()
	if h.scratch != nil {
		h.scratch.Close()
	}
	h.scratch, h.writer, h.folder, h.dealer, h.reader = nil, nil, nil, nil, nil
}
