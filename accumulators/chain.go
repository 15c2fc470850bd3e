package accumulators

import (
	"encoding/binary"
	"iter"
	"unsafe"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/pass"
)

const (
	// firstChunk holds one value of the widest kind. Every chunk is a multiple of it, so no fixed-width value is split.
	firstChunk = 32
	// Chunks double this many times, to 2 KiB: enough to hide the cost of starting one, and little to leave unfilled.
	chunkDoublings = 6
	largestChunk   = firstChunk << chunkDoublings
	// linkBytes is the Ref of the chunk before, with which each chunk starts.
	linkBytes = 8
	// lengthBytes comes before each string in a chain.
	lengthBytes = 4
)

// chain is one group's list of bytes, in chunks that are never copied.
type chain struct {
	newest blocks.Ref
	next   address // where the next byte goes
	room   uint32  // in the newest chunk
	chunks uint32
}

func chunkSize(number uint32) int { return firstChunk << min(number, chunkDoublings) }

func (ch *chain) size() int64 {
	doubled := min(ch.chunks, chunkDoublings)
	return firstChunk<<doubled - firstChunk + int64(ch.chunks-doubled)*largestChunk - int64(ch.room)
}

// chains is a chain for each group.
type chains struct {
	*slot
	store   *store
	longest uint32 // the most chunks in a chain

	touched byte // keeps the loads of warm from being removed

	notesGrowth bool
	grown       []uint32 // the rows for which extend has added a chunk
}

func (s *set) newChains() *chains {
	return &chains{slot: s.newSlot(cast.SizeOf[chain]()), store: &s.store}
}

func (c *chains) of(g *pass.Groups, i int) *chain { return pass.At[chain](g.Rows[i], c.offset) }

func (c *chains) addChunk(ch *chain, id uint32) error {
	size := chunkSize(ch.chunks)
	chunk, err := c.store.alloc(id, linkBytes+size)
	if err != nil {
		return err
	}
	*(*blocks.Ref)(chunk.start.pointer()) = ch.newest
	*ch = chain{newest: chunk.ref, next: chunk.start + linkBytes, room: uint32(size), chunks: ch.chunks + 1}
	c.longest = max(c.longest, ch.chunks)
	return nil
}

func (c *chains) write(ch *chain, id uint32, data []byte) error {
	for len(data) > 0 {
		if ch.room == 0 {
			if err := c.addChunk(ch, id); err != nil {
				return err
			}
		}
		n := copy(valuesAt[byte](ch.next, int(ch.room)), data)
		ch.next, ch.room, data = ch.next+address(n), ch.room-uint32(n), data[n:]
	}
	return nil
}

// extendTexts adds texts[k] to the chain of row list[k].
func (c *chains) extendTexts(g *pass.Groups, texts [][]byte, list []uint32) error {
	var length [lengthBytes]byte
	for k, i := range list {
		ch, value := c.of(g, int(i)), texts[k]
		if len(value) > longestText {
			return textTooLong(len(value))
		}
		binary.LittleEndian.PutUint32(length[:], uint32(len(value)))
		if err := c.write(ch, g.IDs[i], length[:]); err != nil {
			return err
		}
		if err := c.write(ch, g.IDs[i], value); err != nil {
			return err
		}
	}
	return nil
}

// nextText splits the first string off the bytes of a chain.
func nextText(data []byte) (text, rest []byte) {
	end := lengthBytes + int(binary.LittleEndian.Uint32(data))
	return data[lengthBytes:end], data[end:]
}

// mostBytes bounds the size of every chain.
func (c *chains) mostBytes() int64 { return (&chain{chunks: c.longest}).size() }

// demandFor bounds what adding so many bytes to so many chains asks of the store. Of a chain's new
// chunks all but the last are filled, and that is no larger than the first and the filled ones together,
// nor than the largest size of chunk.
func (c *chains) demandFor(bytes int64, chains int) int64 {
	chunks := min(2*bytes+int64(chains)*int64(chunkSize(c.longest)), bytes+int64(chains)*largestChunk)
	// Each chunk has a link, and a chain has one chunk of each smaller size.
	return chunks + linkBytes*min(chunks/firstChunk, chunks/largestChunk+int64(chains)*chunkDoublings)
}

// backwards yields the filled part of each chunk of a group, from the newest.
func (c *chains) backwards(ch *chain, id uint32) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		arena, ref, unfilled := c.store.arenaOf(id), ch.newest, int(ch.room)
		for number := ch.chunks; number > 0; number-- {
			chunk := arena.Bytes(ref, linkBytes+chunkSize(number-1)-unfilled)
			if ref, unfilled = cast.Slice[blocks.Ref](chunk)[0], 0; !yield(chunk[linkBytes:]) {
				return
			}
		}
	}
}

// abreast is how many chains are followed together. One alone is a series of cache misses, whereas those of several overlap.
const abreast = 16

// A walk follows a chain from its newest chunk.
type walk struct {
	arena  *blocks.Arena
	ref    blocks.Ref
	chunks uint32 // that are left
}

func (c *chains) walkOf(ch *chain, id uint32) walk {
	return walk{c.store.arenaOf(id), ch.newest, ch.chunks}
}

// step returns the next chunk, with its link.
func (w *walk) step() (blocks.Ref, []byte) {
	w.chunks--
	ref, chunk := w.ref, w.arena.Bytes(w.ref, linkBytes+chunkSize(w.chunks))
	w.ref = *(*blocks.Ref)(unsafe.Pointer(&chunk[0]))
	return ref, chunk
}

// warm brings the short chains of the next few groups to the cache, if i is the first of those.
func (c *chains) warm(g *pass.Groups, i int) {
	if i%abreast != 0 {
		return
	}
	var walks [abreast]walk
	longest := uint32(0)
	for k := range min(abreast, len(g.Rows)-i) {
		if ch := c.of(g, i+k); ch.chunks <= chunkDoublings+2 {
			walks[k], longest = c.walkOf(ch, g.IDs[i+k]), max(longest, ch.chunks)
		}
	}
	for range longest {
		for k := range walks {
			if walks[k].chunks > 0 {
				_, chunk := walks[k].step()
				c.touched += touch(chunk)
			}
		}
	}
}

// touch loads each cache line of data.
func touch(data []byte) (sum byte) {
	const line = 64
	for at := len(data) - 1; at > 0; at -= line {
		sum += data[at]
	}
	return sum
}

// read copies a chain to dst, which has its size.
func (c *chains) read(dst []byte, ch *chain, id uint32) {
	end := len(dst)
	for chunk := range c.backwards(ch, id) {
		end -= copy(dst[end-len(chunk):], chunk)
	}
}

func (c *chains) measure(sizes []int64, g *pass.Groups) {
	for i := range g.Rows {
		sizes[i] += c.of(g, i).size()
	}
}

func (c *chains) discard(g *pass.Groups) {
	var all [abreast]walk
	for first := 0; first < len(g.IDs); first += abreast {
		walks := all[:min(abreast, len(g.IDs)-first)]
		for k := range walks {
			ch := c.of(g, first+k)
			walks[k], *ch = c.walkOf(ch, g.IDs[first+k]), chain{}
		}
		freeChunks(walks)
	}
}

func (c *chains) free(ch *chain, id uint32) {
	freeChunks([]walk{c.walkOf(ch, id)})
	*ch = chain{}
}

func freeChunks(walks []walk) {
	for more := true; more; {
		more = false
		for k := range walks {
			if w := &walks[k]; w.chunks > 0 {
				ref, chunk := w.step()
				w.arena.Free(ref, len(chunk))
				more = true
			}
		}
	}
}

func (c *chains) clear() { c.longest = 0 }
