package accumulators

import (
	"slices"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

const (
	// firstReview is the values at which a group is first looked at: one more than a first chunk has words.
	firstReview = firstChunk/8 + 1
	// A group is looked at again when it has reviewGrowth times the distinct values that it had.
	reviewGrowth = 4
	// mostWaiting bounds a group's values, and so the time and memory that one review takes.
	mostWaiting = 1 << 17
	// closingLead keeps the first few groups from deciding for all.
	closingLead = 32
	// promoted marks a group whose values go to the pairs.
	promoted = -1
)

// A backlog stands before a table of pairs. A group's values wait in its list, repeats and all, and are told apart on
// output, in a table that fits the cache. Once half are repeats, or there are too many, the group is promoted to the pairs.
// A nil backlog has no group waiting.
type backlog struct {
	*lists
	dues *slot // for a waiting group, the number of values at its next review
	pair pairer

	waiting, promotions int // groups
	// isClosed means that most groups have been promoted, so new ones do not wait.
	isClosed bool

	tallier
	staying, going []uint32
	moving         promotion

	dueGroups pass.Groups
	dueList   pass.RowList
	dueIDs    []uint32
}

// A pairer takes the listed values of in. Each counts once, or weights times.
type pairer func(g *pass.Groups, in *input, valid []uint32, weights []int64) error

// promotion gathers a pass of the distinct values of groups that have ceased to wait.
type promotion struct {
	in          input
	values      []byte
	weights     []int64
	owners, ids []uint32
	rows        pass.RowList
	groups      pass.Groups
}

// newBacklog returns nil for strings, and under a limit, where a promotion could not foresee its memory.
func (p *planner) newBacklog(values *input, pair pairer) *backlog {
	if values.Kind.IsBytes() || p.Source.Limit() > 0 {
		return nil
	}
	b := &backlog{lists: p.newKeyLists(values.Layout), dues: p.newSlot(4), pair: pair, tallier: newTallier(p.Seed, values.Width)}
	b.moving.in = input{Layout: values.Layout, field: values.field, column: column.NewPlain(values.Layout, p.Routines)}
	b.standing = b.distinctValues
	return b
}

func (b *backlog) dueOf(row pass.Row) *int32 { return pass.At[int32](row, b.dues.offset) }

func (b *backlog) waits(row pass.Row) bool { return b != nil && *b.dueOf(row) > 0 }

// listsBehind returns the lists for the values of b's pairs, which are those in which the other groups' wait.
func (p *planner) listsBehind(b *backlog, values *input) *lists {
	if b == nil {
		return p.newKeyLists(values.Layout)
	}
	return b.lists
}

func (b *backlog) add(g *pass.Groups, in *input, valid []uint32) error {
	staying, going := b.divide(g.Rows, valid)
	if err := b.pair(g, in, going, nil); err != nil {
		return err
	}
	b.grown, b.notesGrowth = b.grown[:0], true
	err := b.addKeys(g, in, staying)
	if b.notesGrowth = false; err != nil {
		return err
	}
	rows, due := b.dueRows(g), &b.dueGroups
	if len(rows) == 0 {
		return nil
	}
	due.Rows, due.IDs = b.dueList.Pick(g.Rows, rows, 0), column.Scratch(&b.dueIDs, len(rows))
	moversOf(4).pick(cast.Bytes(due.IDs), cast.Bytes(g.IDs), rows)
	for k, i := range rows {
		b.warm(due, k)
		if err := b.review(g, i); err != nil {
			return err
		}
	}
	return b.flush(g)
}

// divide lists the rows whose groups wait or will, and the others.
func (b *backlog) divide(rows []pass.Row, valid []uint32) (staying, going []uint32) {
	switch {
	case b.promotions == 0:
		return valid, nil
	case b.isClosed && b.waiting == 0:
		return nil, valid
	}
	staying, going = column.Scratch(&b.staying, len(valid)), column.Scratch(&b.going, len(valid))
	least, offset, gone := int32(0), b.dues.offset, 0
	if b.isClosed {
		least = 1
	}
	for k, i := range valid {
		staying[k-gone], going[gone] = i, i
		gone += int(uint32(*pass.At[int32](rows[i], offset)-least) >> 31)
	}
	return staying[:len(valid)-gone], going[:gone]
}

// dueRows keeps those of the grown rows whose groups are due for review. A group may be there twice.
func (b *backlog) dueRows(g *pass.Groups) []uint32 {
	rows := b.grown[:0]
	for _, i := range b.grown {
		due := b.dueOf(g.Rows[i])
		if *due == 0 {
			*due, b.waiting = firstReview, b.waiting+1
		}
		if b.of(g, int(i)).size() >= int64(*due)*int64(b.layout.Width) {
			rows = append(rows, i)
		}
	}
	return rows
}

func (b *backlog) review(g *pass.Groups, i uint32) error {
	due, ch, id := b.dueOf(g.Rows[i]), b.of(g, int(i)), g.IDs[i]
	size := int(ch.size()) / b.layout.Width
	if *due == promoted || size < int(*due) {
		return nil
	}
	b.reset()
	values, counts := b.tally(b.chains, ch, id)
	if most := staggered(mostWaiting, id); size < 2*len(counts) && size < most {
		*due = int32(min(staggered(reviewGrowth*len(counts), id), most))
		return nil
	}
	b.free(ch, id)
	*due, b.waiting, b.promotions = promoted, b.waiting-1, b.promotions+1
	b.isClosed = b.isClosed || b.promotions > b.waiting+closingLead
	for m := &b.moving; len(counts) > 0; {
		n := min(len(counts), column.PassRows-len(m.owners))
		m.values, values = append(m.values, values[:n*b.layout.Width]...), values[n*b.layout.Width:]
		m.weights, counts = append(m.weights, counts[:n]...), counts[n:]
		for range n {
			m.owners, m.ids = append(m.owners, i), append(m.ids, id)
		}
		if len(m.owners) < column.PassRows {
			break
		}
		if err := b.flush(g); err != nil {
			return err
		}
	}
	return nil
}

// staggered is from n to twice n, so that groups that grow alike are not all reviewed in one call.
func staggered(n int, id uint32) int {
	const golden = 0x9e3779b9
	return n + int(uint64(n)*uint64(id*golden)>>32)
}

func (b *backlog) flush(g *pass.Groups) error {
	m, n := &b.moving, len(b.moving.owners)
	if n == 0 {
		return nil
	}
	m.in.column.Present(m.values, nil, n)
	m.in.Seek(m.in.column, column.Window{N: n})
	m.groups.IDs, m.groups.Rows = m.ids, m.rows.Pick(g.Rows, m.owners, 0)
	err := b.pair(&m.groups, &m.in, everyRow[:n], m.weights)
	m.values, m.weights, m.owners, m.ids = m.values[:0], m.weights[:0], m.owners[:0], m.ids[:0]
	return err
}

// tallyAll returns the distinct values of each waiting group, and their counts, until the next tally.
func (b *backlog) tallyAll(g *pass.Groups) (values, counts [][]byte) {
	if b == nil || b.waiting == 0 {
		return nil, nil
	}
	values, counts = make([][]byte, len(g.Rows)), make([][]byte, len(g.Rows))
	total := 0
	for i, row := range g.Rows {
		if b.waits(row) {
			total += int(b.of(g, i).size()) / b.layout.Width
		}
	}
	b.reset()
	b.values, b.counts = slices.Grow(b.values, total*b.layout.Width), slices.Grow(b.counts, total)
	for i, row := range g.Rows {
		if b.warm(g, i); b.waits(row) {
			own, weights := b.tally(b.chains, b.of(g, i), g.IDs[i])
			values[i], counts[i] = own, cast.Bytes(weights)
		}
	}
	return values, counts
}

func (b *backlog) distinctValues(g *pass.Groups) [][]byte {
	values, _ := b.tallyAll(g)
	return values
}

func (b *backlog) distinctCounts(g *pass.Groups) [][]byte {
	_, counts := b.tallyAll(g)
	return counts
}

// countDistinct sets dst for the waiting groups.
func (b *backlog) countDistinct(dst []int64, g *pass.Groups) {
	if b == nil || b.waiting == 0 {
		return
	}
	for i, row := range g.Rows {
		if b.warm(g, i); b.waits(row) {
			b.reset()
			_, counts := b.tally(b.chains, b.of(g, i), g.IDs[i])
			dst[i] = int64(len(counts))
		}
	}
}

func (b *backlog) clear() {
	if b != nil {
		b.lists.clear()
		b.waiting, b.promotions, b.isClosed = 0, 0, false
	}
}
