package keytable

import (
	"math"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

const (
	// The array may have cellsPerGroup cells for each group that exists, within these bounds.
	// The upper one keeps building an array to about a millisecond.
	fewestCells, mostCells = 1 << 10, 1 << 21
	cellsPerGroup          = 16
	// However few the groups, it may also have a cell for each rowsPerCell rows seen, up to sparseCells.
	// Several columns often leave most of their combinations unused, and a cell that no key has is never loaded.
	rowsPerCell, sparseCells = 2, 1 << 19
	// longestWait is the most rows between attempts, each of which scans one pass for its range.
	longestWait = 256 * column.PassRows
)

// direct caches the ids of keys whose columns all lie in small ranges. A key's
// cell is the number whose digits are its columns' places in their ranges.
type direct struct {
	digits []digit // nil if some column can never be a digit
	pool   *blocks.Pool
	array  []uint32 // id by cell, or NoGroup; nil while not in use
	block  []byte   // its memory, which is kept if it is small, since dictionaries may change with each batch

	rows          int64 // seen in all
	late          bool  // this array was built after a wait
	hits, misses  int64 // of this array
	wait, backoff int   // rows until the next attempt, and after the next failure

	cells []uint32
}

// digit is one column's range. Null has the code after the last value's.
type digit struct {
	base       uint64
	size       uint64
	dictionary uint64 // the DictionaryID whose indices the codes are
	// seen spans the values of the passes that were scanned, in ranks.
	seen span
}

// span is an inclusive range, empty if low > high.
type span struct{ low, high uint64 }

var emptySpan = span{low: math.MaxUint64}

func newDirect(t *table) direct {
	for _, k := range t.columns {
		if !k.coded && k.Kind != column.Bool && !k.Kind.IsInteger() {
			return direct{}
		}
	}
	d := direct{digits: make([]digit, len(t.columns)), pool: t.Source.NewPool()}
	d.forget()
	return d
}

func (d *direct) forget() {
	for i := range d.digits {
		d.digits[i].seen = emptySpan
	}
}

// directCells returns the cells of a window, or nil if it has to be hashed.
func (t *table) directCells(keys []*column.Column, w column.Window) []uint32 {
	d := &t.direct
	if d.digits == nil {
		return nil
	}
	d.rows += int64(w.N)
	if d.array != nil {
		if cells := t.encode(keys, w); cells != nil {
			return cells
		}
		d.retire(keys)
	}
	if d.wait > 0 {
		d.wait, d.late = d.wait-w.N, true
		return nil
	}
	if !t.buildDirect(keys, w) {
		d.delay()
		return nil
	}
	return t.encode(keys, w)
}

// retire drops an array that does not cover the keys, and decides when to build the next.
func (d *direct) retire(keys []*column.Column) {
	recoded := false
	for i, key := range keys {
		recoded = recoded || d.digits[i].dictionary != key.DictionaryID
	}
	switch {
	case d.hits > int64(len(d.array)/4)+2*d.misses: // it was worth its building and its misses
		d.backoff = 0
	case d.late && recoded: // it may have seen only the last rows of its dictionaries, and the next will see all
	default:
		d.delay()
		d.wait = max(d.wait, 2*len(d.array)) // so that arrays built in vain cost little for each row
	}
	d.late, d.array, d.hits, d.misses = false, nil, 0, 0
	if len(d.block) > 4*fewestCells {
		d.drop()
	}
}

func (d *direct) delay() {
	d.wait, d.backoff = d.backoff, min(max(2*d.backoff, column.PassRows), longestWait)
}

func (d *direct) drop() {
	if d.block != nil {
		d.pool.Put(d.block)
		d.block, d.array, d.hits, d.misses = nil, nil, 0, 0
	}
}

// codesOf returns the column that holds a key column's codes.
func codesOf(key *column.Column) *column.Column {
	if key.Indices != nil {
		return key.Indices
	}
	return key
}

// encode returns the window's cells, or nil if a value is outside its range.
func (t *table) encode(keys []*column.Column, w column.Window) []uint32 {
	cells := column.Scratch(&t.direct.cells, w.N)
	for i, key := range keys {
		digit, reader, codes := &t.direct.digits[i], &t.columns[i].reader, codesOf(key)
		if digit.dictionary != key.DictionaryID {
			return nil
		}
		reader.Seek(codes, w)
		radix := uint32(digit.size + 1)
		if i == 0 {
			radix = 0 // wipes what the scratch held
		}
		values := reader.Filled(codes.IntegerBytes(&t.neutral, digit.base))
		if !t.Routines.RangeCodes(cells, values, codes.Width, digit.base, uint32(digit.size-1), radix) {
			return nil
		}
		for _, row := range reader.Nulls {
			cells[row] += uint32(digit.size)
		}
	}
	return cells
}

func (t *table) allowedCells() uint64 {
	sparse := min(t.direct.rows/rowsPerCell, sparseCells)
	if limit := t.Source.Limit(); limit > 0 {
		sparse = min(sparse, limit/256) // a sixty-fourth of it, since groups may yet need the room
	}
	return uint64(min(max(cellsPerGroup*int64(t.Len()), sparse, fewestCells), mostCells))
}

// buildDirect makes an empty array that covers the window, if one is small enough.
func (t *table) buildDirect(keys []*column.Column, w column.Window) bool {
	d := &t.direct
	for i, key := range keys {
		switch {
		case key.Indices != nil:
		case key.Kind == column.Bool || key.Kind.IsInteger():
			d.digits[i].scan(&t.columns[i].reader, key, w)
		default: // a table of dictionary keys may be given the same values in another encoding
			return false
		}
	}
	allowed := t.allowedCells()
	// Margins let the range grow by a factor between rebuilds.
	cells := d.plan(keys, 8)
	if cells > allowed {
		cells = d.plan(keys, math.MaxUint64)
	}
	if cells > mostCells {
		d.forget() // the keys may have moved on to another small range
	}
	if cells > allowed || !t.makeRoomForCells(int(cells)) {
		return false
	}
	d.array = cast.Slice[uint32](d.block)[:cells]
	d.array[0] = simd.NoGroup
	for filled := 1; filled < len(d.array); filled *= 2 {
		copy(d.array[filled:], d.array[:filled])
	}
	return true
}

func (t *table) makeRoomForCells(cells int) bool {
	d := &t.direct
	if len(d.block) >= 4*cells {
		return true
	}
	if d.drop(); !t.Source.Hold(4 * int64(cells)) {
		return false
	}
	d.block, t.failure = d.pool.Get(4 * cells)
	return t.failure == nil
}

// rankBias turns a column's integers into unsigned ones in the same order.
func rankBias(c *column.Column) uint64 {
	if c.Kind.IsSigned() {
		return 1 << 63
	}
	return 0
}

func (g *digit) scan(r *column.Reader, c *column.Column, w column.Window) {
	r.Seek(c, w)
	values, nulls, bias := r.Values(), r.Nulls, rankBias(c)
	for i := range w.N {
		if len(nulls) > 0 && nulls[0] == uint32(i) {
			nulls = nulls[1:]
			continue
		}
		rank := uint64(c.Integer(values, i)) ^ bias
		g.seen = span{min(g.seen.low, rank), max(g.seen.high, rank)}
		if g.seen.high-g.seen.low >= mostCells {
			return
		}
	}
}

// plan sets each range, with a margin of 1/slack of its size on both sides, and
// returns the cells needed, or some number above mostCells.
func (d *direct) plan(keys []*column.Column, slack uint64) uint64 {
	cells := uint64(1)
	for i, key := range keys {
		g := &d.digits[i]
		g.base, g.size, g.dictionary = 0, 1, key.DictionaryID
		switch {
		case key.Indices != nil:
			g.size = uint64(key.Len())
		case g.seen.low <= g.seen.high:
			size := min(g.seen.high-g.seen.low, mostCells) + 1
			g.base, g.size = g.seen.low^rankBias(key)-size/slack, size+2*(size/slack)
		}
		if cells *= g.size + 1; cells > mostCells {
			break
		}
	}
	return cells
}

// internDirect looks cells up, and sends the keys that miss through the index.
func (t *table) internDirect(keys []*column.Column, w column.Window, cells []uint32) error {
	d := &t.direct
	cells, ends := t.collapseCells(cells)
	ids := column.Scratch(&t.cached, len(cells))
	d.hits += int64(w.N)
	if t.Routines.Gather32(ids, d.array, cells) == simd.NoGroup {
		// Where keys are clustered, most rows of a pass have new ones, and only the first of each is looked up.
		missed, n := column.Scratch(&t.missed, len(ids)), 0
		for i, id := range ids {
			if id == simd.NoGroup {
				cell := &d.array[cells[i]]
				missed[n] = uint32(i)
				n += int(*cell >> 31)
				*cell = 0
			}
		}
		found, err := t.internMissed(keys, w, missed[:n], ends)
		if err != nil {
			return err
		}
		for at, id := range found {
			d.array[cells[missed[at]]] = id
		}
		t.Routines.Gather32(ids, d.array, cells)
		d.hits, d.misses = d.hits-int64(n), d.misses+int64(n)
	}
	t.groups.Resolve(t.Routines, t.rows, ids)
	t.groups.Ends = ends
	return nil
}

// internMissed returns the ids of the listed rows of a window, or of the listed runs if it has any.
func (t *table) internMissed(keys []*column.Column, w column.Window, missed, ends []uint32) ([]uint32, error) {
	picked := column.Scratch(&t.picked, len(missed))
	copy(picked, missed)
	if ends != nil {
		for i, run := range missed {
			picked[i] = ends[run] - 1
		}
	}
	t.pack(keys, w.Pick(picked))
	err := t.internPacked()
	return t.groups.IDs, err
}
