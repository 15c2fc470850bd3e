package kernels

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
