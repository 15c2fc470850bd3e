package pass

import (
	"unsafe"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

// Row is the address of a group's row.
//
// Lists of rows live in memory that the collector does not scan, which spares
// the write barriers. That is sound because a list is read only between
// Resolve and the next change to the blocks, which their owner keeps alive.
type Row = unsafe.Pointer

// At returns the T at offset in row.
func At[T any](row Row, offset int) *T { return (*T)(unsafe.Add(row, offset)) }

// Groups gives the group of each row of a window, or of each run of rows.
type Groups struct {
	IDs  []uint32
	Rows []Row
	// Ends, unless nil, says where the run of rows that belongs to each group ends.
	Ends []uint32
	// Total is the number of groups in the table.
	Total int

	addresses []uintptr
	expanded  *Groups
	ids       []uint32
}

// Resolve makes g the groups with the given ids, one for each row.
func (g *Groups) Resolve(routines simd.Routines, store *blocks.Rows, ids []uint32) {
	blocks, shift, width := store.Blocks()
	addresses := g.resize(len(ids))
	for i := 0; i < len(ids); i += column.PassRows {
		routines.Resolve(addresses[i:], ids[i:min(i+column.PassRows, len(ids))], blocks, shift, width)
	}
	g.IDs, g.Ends, g.Total = ids, nil, store.Len()
}

// Span is Resolve for ids that count up from first. Their rows lie in order, so they need no prefetching.
func (g *Groups) Span(store *blocks.Rows, first int, ids []uint32) {
	blocks, shift, width := store.Blocks()
	addresses, n := g.resize(len(ids)), len(ids)
	for done := 0; done < n; {
		block, at := (first+done)>>shift, (first+done)&(1<<shift-1)
		more := min(n-done, 1<<shift-at)
		next := uintptr(unsafe.Pointer(&blocks[block][at*width]))
		for i := range addresses[done : done+more] {
			addresses[done+i], next = next, next+uintptr(width)
		}
		done += more
	}
	g.IDs, g.Ends, g.Total = ids, nil, store.Len()
}

func (g *Groups) resize(n int) []uintptr {
	addresses := column.Scratch(&g.addresses, n)
	g.Rows = unsafe.Slice((*Row)(unsafe.Pointer(unsafe.SliceData(addresses))), n)
	return addresses
}

// PerRow returns g with its runs written out.
func (g *Groups) PerRow() *Groups {
	if g.Ends == nil {
		return g
	}
	if g.expanded == nil {
		g.expanded = new(Groups)
	}
	e, n, i := g.expanded, int(g.Ends[len(g.Ends)-1]), 0
	addresses, ids := e.resize(n), column.Scratch(&e.ids, n)
	for run, end := range g.Ends {
		for address, id := g.addresses[run], g.IDs[run]; i < int(end); i++ {
			addresses[i], ids[i] = address, id
		}
	}
	e.IDs, e.Total = ids, g.Total
	return e
}

// Begin returns room for the addresses and ids of n groups that lie in no list of rows. End must follow.
func (g *Groups) Begin(n int) (addresses []uintptr, ids []uint32) {
	return g.resize(n), column.Scratch(&g.ids, n)
}

// End makes g the first n of those, in a table of so many.
func (g *Groups) End(n, total int) {
	g.IDs, g.Rows, g.Ends, g.Total = g.ids[:n], g.Rows[:n], nil, total
}

// Gather copies the T at offset in each row to dst.
func Gather[T any](dst []T, rows []Row, offset int) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = *At[T](row, offset)
	}
}

// RowList makes lists of addresses. Each is valid until the next call.
type RowList struct{ groups Groups }

// Pick returns the address at offset in each of the listed rows, or in all if list is nil.
func (l *RowList) Pick(rows []Row, list []uint32, offset int) []Row {
	if list == nil {
		for i, addresses := 0, l.groups.resize(len(rows)); i < len(rows); i++ {
			addresses[i] = uintptr(rows[i]) + uintptr(offset)
		}
		return l.groups.Rows
	}
	for i, addresses := 0, l.groups.resize(len(list)); i < len(list); i++ {
		addresses[i] = uintptr(rows[list[i]]) + uintptr(offset)
	}
	return l.groups.Rows
}

// Over returns the address of each size bytes of data, which the caller keeps alive on the heap.
func (l *RowList) Over(data []byte, size int) []Row {
	for i, addresses := 0, l.groups.resize(len(data)/size); i < len(addresses); i++ {
		addresses[i] = uintptr(unsafe.Pointer(&data[i*size]))
	}
	return l.groups.Rows
}

// SpareRows is how many rows Divert takes turns with, so that an update seldom waits for the one before.
const SpareRows = 4

// Divert returns rows with one of the SpareRows in spare, which the caller keeps alive on the heap, in place of each that is listed.
func (l *RowList) Divert(rows []Row, listed []uint32, spare []byte) []Row {
	addresses, first, size := l.groups.resize(len(rows)), uintptr(unsafe.Pointer(&spare[0])), uintptr(len(spare)/SpareRows)
	copy(addresses, unsafe.Slice((*uintptr)(unsafe.Pointer(&rows[0])), len(rows)))
	for n, i := range listed {
		addresses[i] = first + uintptr(n)%SpareRows*size
	}
	return l.groups.Rows
}
