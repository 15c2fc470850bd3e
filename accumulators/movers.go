package accumulators

import (
	"math/bits"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/pass"
)

// movers is the loops that copy values of one width without looking at them.
type movers interface {
	// keep copies each listed value into its row.
	keep(rows []pass.Row, offset int, data []byte, list []uint32)
	// gather copies each row's value to dst.
	gather(dst []byte, rows []pass.Row, offset int)
	// pick copies the listed values to dst.
	pick(dst, data []byte, list []uint32)
	// markUnlike keeps each listed value whose row has seen none, and flags each row whose own value is another.
	markUnlike(rows []pass.Row, offset, seen, flag int, data []byte, list []uint32)
	// extend adds each listed value to its group's chain.
	extend(c *chains, g *pass.Groups, data []byte, list []uint32) error
	// tally moves the distinct values of data to its front, counts each, and returns how many there are.
	// slots is a power of two of zeros, more than there are values.
	tally(data []byte, counts []int64, slots []uint32, secret [2]uint64) int
}

var moversByWidth = [...]movers{
	moversFor[uint8]{}, moversFor[uint16]{}, moversFor[uint32]{}, moversFor[uint64]{}, moversFor[[2]uint64]{}, moversFor[[4]uint64]{},
}

// moversOf takes the width of a fixed kind, which is a power of two up to 32.
func moversOf(width int) movers { return moversByWidth[bits.TrailingZeros(uint(width))] }

type moversFor[T comparable] struct{}

func (moversFor[T]) keep(rows []pass.Row, offset int, data []byte, list []uint32) {
	values := cast.Slice[T](data)
	for _, i := range list {
		*pass.At[T](rows[i], offset) = values[i]
	}
}

func (moversFor[T]) gather(dst []byte, rows []pass.Row, offset int) {
	pass.Gather(cast.Slice[T](dst), rows, offset)
}

func (moversFor[T]) pick(dst, data []byte, list []uint32) {
	to, from := cast.Slice[T](dst)[:len(list)], cast.Slice[T](data)
	for k, i := range list {
		to[k] = from[i]
	}
}

func (moversFor[T]) extend(c *chains, g *pass.Groups, data []byte, list []uint32) error {
	values, rows, offset, width := cast.Slice[T](data), g.Rows, c.offset, cast.SizeOf[T]()
	for _, i := range list {
		ch := pass.At[chain](rows[i], offset)
		if ch.room == 0 {
			if err := c.addChunk(ch, g.IDs[i]); err != nil {
				return err
			}
			if c.notesGrowth {
				c.grown = append(c.grown, i)
			}
		}
		*(*T)(ch.next.pointer()) = values[i]
		ch.next += address(width)
		ch.room -= uint32(width)
	}
	return nil
}

func (moversFor[T]) markUnlike(rows []pass.Row, offset, seen, flag int, data []byte, list []uint32) {
	values := cast.Slice[T](data)[:len(rows)]
	for _, i := range list {
		row, differs := rows[i], uint8(0)
		if !*pass.At[bool](row, seen) {
			*pass.At[T](row, offset), *pass.At[bool](row, seen) = values[i], true
		}
		if *pass.At[T](row, offset) != values[i] {
			differs = 1
		}
		*pass.At[uint8](row, flag) |= differs
	}
}
