package blockstore

import "github.com/blockagg/blockagg/internal/blocks"

// Arena holds byte strings, none of which ever moves. Their total size is not limited.
type Arena struct {
	source *blocks.Source
	arena  *blocks.Arena // nil once closed
}

// Ref locates a string in the [Arena] that returned it. It holds no pointer, and the zero value is the empty string.
type Ref struct {
	ref  blocks.Ref
	size int
}

// NewArena returns an empty arena.
func NewArena(cfg Config) *Arena {
	source := cfg.newSource()
	return &Arena{source, source.NewArena()}
}

// Add stores a copy of data.
func (a *Arena) Add(data []byte) (Ref, error) {
	if a.arena == nil {
		return Ref{}, ErrClosed
	}
	if len(data) == 0 {
		return Ref{}, nil
	}
	ref, stored, err := a.arena.Alloc(len(data))
	return Ref{ref, copy(stored, data)}, err
}

// Bytes returns the string at ref, or nil after Close.
func (a *Arena) Bytes(ref Ref) []byte {
	if a.arena == nil || !a.arena.Holds(ref.ref, ref.size) {
		return nil
	}
	return a.arena.Bytes(ref.ref, ref.size)
}

// Close frees all strings. Closing again does nothing.
func (a *Arena) Close() error {
	a.source.Close()
	a.arena = nil
	return nil
}
