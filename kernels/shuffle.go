package kernels

import (
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// transferBytes is where a worker cuts the state that it flushes, so that it stays in cache.
const transferBytes = 1 << 20

// shuffler merges one worker's state into the partitions. No row is copied:
// each partition reads its rows through a selection.
type shuffler struct {
	*parallel
	// out holds the state on its way, in memory that is used again and again.
	out     column.Output
	memory  recycler
	columns []*column.Column // of the state schema
	values  []*column.Column // those that a partition's aggregates read

	homes    []uint8
	selected []uint32
	ends     []int
	waiting  []int
}

func newShuffler(p *parallel) *shuffler {
	s := &shuffler{parallel: p, ends: make([]int, len(p.partitions))}
	s.out.Allocator = &s.memory
	for _, field := range p.merge.in.Fields() {
		s.columns = append(s.columns, column.New(field, p.merge.routines))
	}
	return s
}

// send merges n rows and releases s.out. The arrays are the state's columns, less the keys if those are given.
func (s *shuffler) send(hasher pass.Keys, keys []*column.Column, arrays []arrow.ArrayData, n int) error {
	defer s.release()
	if err := s.out.Err(); err != nil {
		return err
	}
	for i, c := range s.columns[len(keys):] {
		if err := c.Bind(arrays[i], 0, n); err != nil {
			return err
		}
	}
	if len(keys) == 0 {
		keys = s.columns[:len(s.merge.Keys)]
	}
	s.sort(hasher, keys, n)

	// Take whichever partition is free, and wait only when none is.
	for len(s.waiting) > 0 {
		next := slices.IndexFunc(s.waiting, func(i int) bool { return s.partitions[i].TryLock() })
		if next < 0 {
			next = 0
			s.partitions[s.waiting[0]].Lock()
		}
		i := s.waiting[next]
		s.waiting[next] = s.waiting[0]
		s.waiting = s.waiting[1:]
		err := s.mergeInto(i, keys)
		s.partitions[i].Unlock()
		if err != nil {
			return err
		}
	}
	return s.ctx.Err()
}

// sort orders the rows by partition, and lists the partitions that get any.
func (s *shuffler) sort(hasher pass.Keys, keys []*column.Column, n int) {
	homes, selected := column.Scratch(&s.homes, n), column.Scratch(&s.selected, n)
	var counts [maxPartitions]int
	if shift := 32 - bits.TrailingZeros(uint(len(s.partitions))); shift < 32 {
		for at := 0; at < n; at += column.PassRows {
			for i, hash := range hasher.Hash(keys, column.Window{Start: at, N: min(column.PassRows, n-at)}) {
				home := uint8(hash >> (shift & 31))
				homes[at+i] = home
				counts[home]++
			}
		}
	} else {
		clear(homes)
		counts[0] = n
	}
	end := 0
	for i := range s.ends {
		counts[i], end = end, end+counts[i]
		s.ends[i] = end
	}
	for i, home := range homes {
		selected[counts[home]] = uint32(i)
		counts[home]++
	}
	s.waiting = make([]int, 0, len(s.ends))
	for k, first := 0, rand.IntN(len(s.ends)); k < len(s.ends); k++ {
		if i := (first + k) % len(s.ends); len(s.rowsOf(i)) > 0 {
			s.waiting = append(s.waiting, i)
		}
	}
}

func (s *shuffler) rowsOf(partition int) []uint32 {
	if partition == 0 {
		return s.selected[:s.ends[0]]
	}
	return s.selected[s.ends[partition-1]:s.ends[partition]]
}

func (s *shuffler) mergeInto(partition int, keys []*column.Column) error {
	r, err := s.open(&s.partitions[partition])
	if err != nil {
		return err
	}
	if s.values == nil {
		for _, position := range r.states.Inputs() {
			s.values = append(s.values, s.columns[position])
		}
	}
	groups, handedOn := r.keys.Len(), r.handedOn
	r.beginBatch()
	// Equal passes, so that none is too short to hide its cache misses.
	rows := s.rowsOf(partition)
	passes := (len(rows)-1)/column.PassRows + 1
	for sel := range slices.Chunk(rows, (len(rows)-1)/passes+1) {
		if err := r.add(input{keys, s.values}, column.Window{N: len(sel), Sel: sel}); err != nil {
			return err
		}
	}
	if err := s.countGroups(r.keys.Len() - groups); err != nil {
		return err
	}
	if r.handedOn == handedOn {
		return nil
	}
	s.handedOn.Add(r.handedOn - handedOn)
	return s.sendAll(r.poll)
}

func (s *shuffler) release() {
	for _, c := range s.columns {
		c.Release()
	}
	s.out.Release()
	s.memory.reset()
}

// recycler is an allocator whose memory all comes back at once.
type recycler struct {
	chunk        []byte
	used, wanted int
}

func (r *recycler) Allocate(size int) []byte {
	padded := (size + 63) &^ 63
	if r.wanted += padded; padded > len(r.chunk)-r.used {
		return make([]byte, size, padded)
	}
	r.used += padded
	return r.chunk[r.used-padded:][:size]
}

func (r *recycler) Reallocate(size int, old []byte) []byte {
	return append(r.Allocate(size)[:0], old[:min(size, len(old))]...)[:size]
}

func (*recycler) Free([]byte) {}

func (r *recycler) reset() {
	if r.wanted > len(r.chunk) && len(r.chunk) < 2*transferBytes {
		r.chunk = make([]byte, min(r.wanted+r.wanted/4, 2*transferBytes))
	}
	r.used, r.wanted = 0, 0
}
