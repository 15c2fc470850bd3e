package accumulators

import (
	"math/bits"
	"slices"
	"unsafe"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/simd"
)

// A tallier finds the distinct values of one chain after another, in the order of first sight, and counts them.
type tallier struct {
	width  int
	secret [2]uint64
	slots  []uint32
	// Those of all chains since reset:
	values []byte
	counts []int64
}

func newTallier(seed uint64, width int) tallier {
	return tallier{width: width, secret: [2]uint64{simd.Mix(seed + 1), simd.Mix(seed+2) | 1}}
}

func (t *tallier) reset() { t.values, t.counts = t.values[:0], t.counts[:0] }

func (t *tallier) tally(c *chains, ch *chain, id uint32) (values []byte, counts []int64) {
	size := int(ch.size())
	n := size / t.width
	t.values, t.counts = slices.Grow(t.values, size), slices.Grow(t.counts, n)
	values, counts = t.values[len(t.values):][:size], t.counts[len(t.counts):][:n]
	c.read(values, ch, id)

	// A sparse table spares mispredictions, for as long as it stays in the nearest cache.
	const sparseValues = 1 << 10
	slots := 2 << bits.Len(uint(n))
	if n < sparseValues {
		slots *= 4
	}
	t.slots = slices.Grow(t.slots[:0], slots)[:slots]
	clear(t.slots)
	n = moversOf(t.width).tally(values, counts, t.slots, t.secret)
	t.values, t.counts = t.values[:len(t.values)+n*t.width], t.counts[:len(t.counts)+n]
	return values[:n*t.width], counts[:n]
}

func (moversFor[T]) tally(data []byte, counts []int64, slots []uint32, secret [2]uint64) (n int) {
	const golden = 0x9e3779b97f4a7c15
	values, mask, shift := cast.Slice[T](data), uint64(len(slots)-1), uint(bits.LeadingZeros64(uint64(len(slots)-1)))&63
	for i := range values {
		v, hash := values[i], secret[0]
		// The sizes are constants, so only one case is compiled.
		switch at := unsafe.Pointer(&values[i]); unsafe.Sizeof(v) {
		case 1:
			hash = folded(hash^uint64(*(*uint8)(at)), secret[1])
		case 2:
			hash = folded(hash^uint64(*(*uint16)(at)), secret[1])
		case 4:
			hash = folded(hash^uint64(*(*uint32)(at)), secret[1])
		case 8:
			hash = folded(hash^*(*uint64)(at), secret[1])
		default:
			for _, word := range unsafe.Slice((*uint64)(at), unsafe.Sizeof(v)/8) {
				hash = folded(hash^word, secret[1])
			}
		}
		for at := hash * golden >> shift; ; at = (at + 1) & mask {
			place := slots[at]
			if place == 0 {
				values[n], counts[n] = v, 1
				n++
				slots[at] = uint32(n)
				break
			}
			if values[place-1] == v {
				counts[place-1]++
				break
			}
		}
	}
	return n
}

func folded(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return high ^ low
}
