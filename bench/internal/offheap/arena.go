// Package offheap holds inputs and reference answers where the Go collector
// cannot see them. On the heap they would act as ballast: collections would
// become rare, and the garbage of the code under test would look free.
package offheap

import (
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	slabBytes = 64 << 20
	alignment = 64 // what Arrow recommends for buffers
)

// Arena is a memory.Allocator over anonymous mappings. It hands a freed buffer
// out again for a request of the same size, so a stream of like batches stays
// small. The zero value is ready, and safe for concurrent use.
type Arena struct {
	mu     sync.Mutex
	slabs  [][]byte
	unused []byte
	freed  map[int][][]byte
}

// Allocate returns size zeroed bytes. It panics if the system has none, since
// memory.Allocator has no way to fail.
func (a *Arena) Allocate(size int) []byte {
	a.mu.Lock()
	defer a.mu.Unlock()
	if freed := a.freed[size]; len(freed) > 0 {
		buf := freed[len(freed)-1]
		a.freed[size] = freed[:len(freed)-1]
		clear(buf)
		return buf
	}
	padded := (size + alignment - 1) &^ (alignment - 1)
	if padded > len(a.unused) {
		a.addSlab(max(padded, slabBytes))
	}
	buf := a.unused[:size:size]
	a.unused = a.unused[padded:]
	return buf
}

func (a *Arena) addSlab(size int) {
	slab, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		panic(fmt.Errorf("map %d bytes: %w", size, err))
	}
	adviseHugePages(slab)
	a.slabs = append(a.slabs, slab)
	a.unused = slab
}

// Reallocate moves buf into a buffer of the new size.
func (a *Arena) Reallocate(size int, buf []byte) []byte {
	moved := a.Allocate(size)
	copy(moved, buf)
	a.Free(buf)
	return moved
}

// Free keeps buf for reuse.
func (a *Arena) Free(buf []byte) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.freed == nil {
		a.freed = map[int][][]byte{}
	}
	a.freed[len(buf)] = append(a.freed[len(buf)], buf)
}

// Close returns everything to the system. No buffer may be used afterwards.
func (a *Arena) Close() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var err error
	for _, slab := range a.slabs {
		err = errors.Join(err, unix.Munmap(slab))
	}
	a.slabs, a.unused, a.freed = nil, nil, nil
	return err
}
