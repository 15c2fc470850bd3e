package accumulators

import (
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

type sketchEntry interface{ uint32 | uint64 }

// A sketch is one group's hash table of entries that are not 0. It starts in the place of its piece, and doubles when three quarters full.
type sketch[T sketchEntry] struct {
	count, capacity uint32
	piece           piece
}

func (s *sketch[T]) slots() []T {
	if s.capacity == 0 {
		return unsafe.Slice((*T)(unsafe.Pointer(&s.piece)), unsafe.Sizeof(s.piece)/unsafe.Sizeof(T(0)))
	}
	return valuesAt[T](s.piece.start, int(s.capacity))
}

func (s *sketch[T]) isFull() bool { return int(s.count) >= len(s.slots())*3/4 }

func homeOf(key uint32, slots int) int {
	const golden = 0x9e3779b9
	return int(uint64(key*golden) * uint64(slots) >> 32)
}

// slotFor returns the slot of the entry whose top bits, from shift, are key, or else an empty one.
func slotFor[T sketchEntry](slots []T, key T, shift uint) *T {
	for at := homeOf(uint32(key), len(slots)); ; at = (at + 1) & (len(slots) - 1) {
		if slot := &slots[at]; *slot>>shift == key || *slot == 0 {
			return slot
		}
	}
}

// sketches is a sketch for each group, of an argument's values or merged from state.
type sketches[T sketchEntry] struct {
	*slot
	in      *input
	merging bool
	store   *store
	shift   uint

	held, largest int64 // bytes
	texts         [][]byte
	sorted        []T
	touched       T // keeps the loads of warm from being removed
}

// newSketches gives state a check of each value.
func newSketches[T sketchEntry](p *planner, in *input, shift uint, check func([]byte) error) sketches[T] {
	c := sketches[T]{slot: p.newSlot(cast.SizeOf[sketch[T]]()), in: in, merging: p.merging, store: &p.store, shift: shift}
	if p.merging {
		p.scratch += textListBytes
		in.checks = append(in.checks, func(in *input) error {
			for _, row := range in.validRows(in.checkedRows) {
				if err := check(in.String(int(row))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return c
}

// sketchPart finds the state, which any layout of binary may hold.
func (p *planner) sketchPart(part string) (*input, error) {
	in, err := p.readablePart(part)
	if err != nil {
		return nil, err
	}
	if binary, ok := in.valueType().(arrow.BinaryDataType); !ok || binary.IsUtf8() {
		return nil, p.wantType(in, arrow.BinaryTypes.Binary)
	}
	return in, nil
}

func (c *sketches[T]) of(row pass.Row) *sketch[T] { return pass.At[sketch[T]](row, c.offset) }

func (c *sketches[T]) isEmpty(row pass.Row) bool { return c.of(row).count == 0 }

// isFar reports whether the sketches have outgrown the nearer caches.
func (c *sketches[T]) isFar() bool { return c.held > 2<<20 }

// warm loads the slot at which each listed row's search will start. A search mispredicts too often for its misses to overlap.
func (c *sketches[T]) warm(rows []pass.Row, listed, keys []uint32) {
	var sum T
	for k, i := range listed {
		if s := pass.At[sketch[T]](rows[i], c.offset); s.capacity > 0 {
			sum += valuesAt[T](s.piece.start, int(s.capacity))[homeOf(keys[k], int(s.capacity))]
		}
	}
	c.touched = sum
}

// resize gives a sketch so many empty slots, and has move put the old entries there.
func (c *sketches[T]) resize(s *sketch[T], id uint32, capacity int, move func(old []T)) error {
	bytes := capacity * cast.SizeOf[T]()
	room, err := c.store.alloc(id, bytes)
	if err != nil {
		return err
	}
	old := *s
	s.capacity, s.piece = uint32(capacity), room
	c.held, c.largest = c.held+int64(bytes), max(c.largest, int64(bytes))
	clear(s.slots())
	move(old.slots())
	c.free(&old, id)
	return nil
}

func (c *sketches[T]) double(s *sketch[T], id uint32) error {
	return c.resize(s, id, 2*len(s.slots()), func(old []T) {
		slots := s.slots()
		for _, entry := range old {
			if entry != 0 {
				*slotFor(slots, entry>>c.shift, c.shift) = entry
			}
		}
	})
}

func (c *sketches[T]) free(s *sketch[T], id uint32) {
	if bytes := int(s.capacity) * cast.SizeOf[T](); bytes > 0 {
		c.store.arenaOf(id).Free(s.piece.ref, bytes)
		c.held -= int64(bytes)
	}
	*s = sketch[T]{}
}

// entriesOf returns a sketch's entries in order, until the next call.
func (c *sketches[T]) entriesOf(s *sketch[T]) []T {
	c.sorted = slices.DeleteFunc(append(c.sorted[:0], s.slots()...), func(entry T) bool { return entry == 0 })
	slices.Sort(c.sorted)
	return c.sorted
}

// demand lets each sketch double once. Any further doubling comes after new entries have filled three eighths of the last.
func (c *sketches[T]) demand(rows, groups int) int64 {
	const inline = int64(unsafe.Sizeof(piece{}))
	touched, entries := int64(min(rows, groups)), int64(rows)
	if c.merging {
		entries = c.in.BytesOver(0) / 2
	}
	return 2*min(touched*max(c.largest, inline), c.held+touched*inline) + entries*int64(cast.SizeOf[T]())*16/3
}

// eachState calls merge for each state of a window.
func (c *sketches[T]) eachState(g *pass.Groups, n int, merge func(s *sketch[T], id uint32, state []byte) error) error {
	valid := c.in.validRows(n)
	texts := column.Scratch(&c.texts, len(valid))
	c.in.Strings(texts, valid)
	for k, i := range valid {
		if err := merge(c.of(g.Rows[i]), g.IDs[i], texts[k]); err != nil {
			return err
		}
	}
	return nil
}

// addPart takes what appends the state of a sketch that is not empty.
func (c *sketches[T]) addPart(p *planner, part string, encode func([]byte, *sketch[T]) []byte) {
	p.part(part, arrow.BinaryTypes.Binary, true, func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		texts, nulls := make([][]byte, len(g.Rows)), p.nullList(len(g.Rows))
		var all []byte
		for i, row := range g.Rows {
			if c.isEmpty(row) {
				nulls = append(nulls, uint32(i))
				continue
			}
			start := len(all)
			all = encode(all, c.of(row))
			texts[i] = all[start:]
		}
		return out.FromStrings(typ, texts, nulls)
	}).measure = func(sizes []int64, g *pass.Groups) {
		for i, row := range g.Rows {
			sizes[i] += int64(len(c.of(row).slots()) * cast.SizeOf[T]())
		}
	}
}

func (c *sketches[T]) discard(g *pass.Groups) {
	for i, id := range g.IDs {
		c.free(c.of(g.Rows[i]), id)
	}
}

func (c *sketches[T]) clear() { c.largest = 0 }
