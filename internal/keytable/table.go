package keytable

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/simd"
)

// table implements pass.Keys.
type table struct {
	pass.Env
	layout
	loops  keyLoops
	seed   []uint64
	secret []uint64

	rows            *blocks.Rows
	arena           *blocks.Arena
	index           index
	direct          direct
	perfect         perfect
	aliases         aliases
	nullIDs         []uint32 // ascending: the groups whose key is null, where nullByTag holds
	inArena         bool     // some key has been long
	longBytesStored int64
	appended        bool // so keys may repeat
	drained         int
	mode            string
	failure         error

	packed  *pass.Packed // own, or a caller's
	own     pass.Packed
	groups  pass.Groups
	runs    runs
	neutral [8]byte

	longHashes                                     []uint64
	hashes, ids, fresh, unequal, candidates, nulls []uint32
	stored                                         []simd.Text
	same                                           []byte
	cached, missed, picked                         []uint32
	wholeWindow                                    [1]uint32
}

// New returns a table whose rows have stateBytes behind each key.
func New(env pass.Env, keys []arrow.Field, stateBytes int) (pass.Keys, error) {
	l, err := newLayout(keys, env.Verbatim)
	if err != nil {
		return nil, err
	}
	t := &table{
		Env: env, layout: l, loops: loopsFor(l.words), seed: simd.ExpandSeed(env.Seed, l.words),
		secret: simd.ExpandSeed(^cmp.Or(env.TextSeed, env.Seed), simd.SecretWords)[1:],
		rows:   env.Source.NewRows(8*l.words + stateBytes), arena: env.Source.NewArena(), index: newIndex(env), mode: modeNone,
	}
	t.direct, t.own = newDirect(t), pass.NewPacked(l.shape())
	return t, env.Source.Charge(t.scratchBytes())
}

// The modes, as Stats reports them.
const (
	modeNone   = "none"
	modeDirect = "direct"
	modeCodes  = "codes"
	modePacked = "packed"
	modeArena  = "arena"
	modeRuns   = "runs"
)

// scratchBytes bounds what passes need besides blocks.
func (l *layout) scratchBytes() int64 {
	const listsOfRows, listsOfAddresses = 12, 2
	bytes := int64(column.PassRows * (4*listsOfRows + 8*listsOfAddresses + 8*l.words))
	for _, k := range l.columns {
		bytes += column.ReaderBytes(k.Width)
	}
	return bytes + int64(len(l.strings))*pass.LongBytes
}

func (t *table) KeyBytes() int   { return 8 * t.words }
func (t *table) Len() int        { return t.rows.Len() }
func (t *table) Mode() string    { return t.mode }
func (t *table) Probes() float64 { return t.index.probes() }

func (t *table) Fields() []arrow.Field {
	fields := make([]arrow.Field, len(t.columns))
	for i, k := range t.columns {
		fields[i] = k.field
	}
	return fields
}

func (t *table) Intern(keys []*column.Column, w column.Window) (*pass.Groups, error) {
	if len(t.columns) == 0 {
		return t.internGlobal(w.N)
	}
	var err error
	cells := t.directCells(keys, w)
	isAliased := cells == nil && t.failure == nil && t.aliasesServe(keys, w)
	switch {
	case t.failure != nil:
		err = t.failure
	case cells != nil:
		t.mode, err = modeDirect, t.internDirect(keys, w, cells)
	case isAliased:
		t.mode, err = modeCodes, t.internAliased(keys, w)
	default:
		err = t.internWhole(keys, w)
	}
	if t.groups.Ends != nil {
		t.mode = modeRuns
	}
	return &t.groups, err
}

// internWhole packs every key of a window, or a few for each stretch.
func (t *table) internWhole(keys []*column.Column, w column.Window) error {
	t.seek(keys, w)
	if ends := t.findStretches(w.N); ends != nil {
		t.mode = modeRuns
		return t.internStretches(w, ends)
	}
	t.packWords(w.N)
	if t.mode = modePacked; t.findPerfectly() {
		return nil
	}
	if t.digest(true); t.packed.HasLong() {
		t.mode = modeArena
	}
	return t.internPacked()
}

// internGlobal makes the window one run of the only group.
func (t *table) internGlobal(n int) (*pass.Groups, error) {
	if err := t.rows.Grow(1 - t.Len()); err != nil {
		return nil, err
	}
	t.groups.Resolve(t.Routines, t.rows, column.Sequence(&t.ids, 0, 1))
	t.wholeWindow[0] = uint32(n)
	t.groups.Ends = t.wholeWindow[:]
	return &t.groups, nil
}

// internPacked sets t.groups to the groups of the packed keys. It takes a
// matching tag for a matching key at first, and then checks.
func (t *table) internPacked() error {
	hashes, ids := t.hash(), column.Scratch(&t.ids, t.packed.N)
	fresh, err := t.index.insert(t.Routines, ids, hashes, column.Scratch(&t.fresh, len(ids)))
	if err != nil {
		return err
	}
	if err := t.addRows(ids, fresh); err != nil {
		return err
	}
	if len(fresh) < len(ids) {
		if err := t.settle(t.mismatches(), ids, hashes); err != nil {
			return err
		}
	}
	return t.index.keepUp()
}

// addRows creates a row for each packed key that fresh lists, and resolves ids.
func (t *table) addRows(ids, fresh []uint32) error {
	if err := t.rows.Grow(len(fresh)); err != nil {
		return err
	}
	if len(fresh) == len(ids) {
		t.groups.Span(t.rows, t.Len()-len(ids), ids)
	} else {
		t.groups.Resolve(t.Routines, t.rows, ids)
	}
	return t.storeFresh(fresh)
}

// storeFresh copies the listed packed keys into their rows in t.groups.
func (t *table) storeFresh(fresh []uint32) error {
	ids := t.groups.IDs
	if len(fresh) == 0 {
		return nil
	}
	if t.packed.HasLong() {
		if err := t.storeLong(fresh); err != nil {
			return err
		}
	}
	t.loops.store(t.groups.Rows, t.packed.Words, t.packed.Stride, fresh)
	for _, i := range t.packed.Nulls {
		if n := len(t.nullIDs); n == 0 || t.nullIDs[n-1] < ids[i] {
			t.nullIDs = append(t.nullIDs, ids[i])
		}
	}
	return nil
}

// settle finds or creates the groups of keys whose tag led to another key.
func (t *table) settle(unequal, ids, hashes []uint32) (err error) {
	if len(unequal) == 0 {
		return nil
	}
	for n, i := range unequal {
		if ids[i] = t.findExactly(int(i), hashes[i]); ids[i] != simd.NoGroup {
			continue
		}
		if ids[i], err = t.index.add(hashes[i]); err != nil {
			return err
		}
		if err := t.rows.Grow(1); err != nil {
			return err
		}
		if err := t.storeLong(unequal[n : n+1]); err != nil {
			return err
		}
		for j, row := 0, t.storedWords(ids[i]); j < t.words; j++ {
			row[j] = t.packed.Word(j)[i]
		}
	}
	t.groups.Resolve(t.Routines, t.rows, ids)
	return nil
}

func (t *table) Append(keys []*column.Column, w column.Window) (*pass.Groups, error) {
	t.packed, t.appended = &t.own, true
	if len(t.columns) > 0 {
		t.pack(keys, w)
	}
	if err := t.rows.Grow(w.N); err != nil {
		return &t.groups, err
	}
	return t.Range(t.Len()-w.N, w.N), t.storeFresh(column.Sequence(&t.fresh, 0, w.N))
}

func (t *table) Lookup(keys []*column.Column, w column.Window) []uint32 {
	ids := column.Scratch(&t.ids, w.N)
	if len(t.columns) == 0 || t.Len() == 0 {
		for i := range ids {
			ids[i] = uint32(t.Len()) - 1 // the only group, or NoGroup
		}
		return ids
	}
	t.pack(keys, w)
	hashes, found := t.hash(), column.Scratch(&t.fresh, w.N)
	t.Routines.Find(ids, hashes, &t.index.Index)
	for i, id := range ids {
		found[i] = uint32(max(int32(id), 0)) // any row serves for an absent key
	}
	t.groups.Resolve(t.Routines, t.rows, found)
	for _, i := range t.mismatches() {
		if ids[i] != simd.NoGroup {
			ids[i] = t.findExactly(int(i), hashes[i])
		}
	}
	return ids
}

func (t *table) Hash(keys []*column.Column, w column.Window) []uint32 {
	t.pack(keys, w)
	return t.hash()
}

func (t *table) Need(keys []*column.Column, w column.Window, groups int) int64 {
	if groups == 0 {
		return 0
	}
	var long int64
	for i, k := range t.columns {
		if k.Kind.IsBytes() {
			k.reader.Seek(keys[i], w)
			long += t.longBytes(&k.reader)
		}
	}
	return t.rows.Need(groups) + t.index.need(groups) + t.arena.Need(long)
}

// longBytes bounds what a window's strings take in the arena. A table that
// dwarfs them can reserve for all of them, and spare the look at each length.
func (t *table) longBytes(r *column.Reader) int64 {
	if all, known := r.SpanBytes(); known && all <= t.Source.Bytes()/64 {
		return all
	}
	if all, known := r.SerialBytes(); known {
		return all
	}
	return r.BytesOver(simd.InlineString)
}

func (t *table) Select(ids []uint32) *pass.Groups {
	t.groups.Resolve(t.Routines, t.rows, ids)
	return &t.groups
}

func (t *table) Range(first, n int) *pass.Groups {
	t.groups.Span(t.rows, first, column.Sequence(&t.ids, first, n))
	return &t.groups
}

func (t *table) Drain(id int) {
	// The index has at most 40 bytes a group, so at this rate it is gone early in the
	// output, and yet no call frees more than its own rows' worth.
	const shedPerGroup, leastShed = 512, 1 << 20
	t.index.shed(max(shedPerGroup*int64(id-t.drained), leastShed))
	t.direct.drop()
	t.aliases.drop()
	t.rows.FreeBefore(id)
	t.drained = id
}

func (t *table) Clear() {
	t.rows.Clear()
	t.nullIDs, t.drained = t.nullIDs[:0], 0
}
