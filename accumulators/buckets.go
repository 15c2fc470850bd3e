package accumulators

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
)

// A bucket is a float rounded to seven significant bits, which moves it by at most 1/128 and leaves small integers as
// they are. Buckets are numbered in order. Stored state depends on these, and docs/formats.md has the encoding.
const (
	droppedBits     = 46
	subnormalSteps  = 46 << 6 // that seven bits need beyond the 64 which a subnormal's top bits have
	infiniteSteps   = 0x7ff<<6 + subnormalSteps
	zeroBucket      = 1 << 18
	nanBucket       = zeroBucket + infiniteSteps + 1
	bucketsFormat   = 1
	bucketCountBits = 44 // an entry has these below its bucket
	mostInBucket    = 1<<bucketCountBits - 1
)

func bucketOf(x float64) uint64 {
	word := math.Float64bits(x)
	size, sign := word&^signBit, uint64(int64(word)>>63)
	steps := (size+1<<(droppedBits-1))>>droppedBits + subnormalSteps
	if size-1<<52 >= (0x7fe-1)<<52 {
		if steps = rareSteps(size); x != x {
			sign = 0
		}
	}
	return zeroBucket + (steps ^ sign) - sign
}

// rareSteps takes zero, subnormals, and the floats from 2^1023 on.
func rareSteps(size uint64) uint64 {
	const infinity = 0x7ff << 52
	switch dropped := uint64(max(bits.Len64(size)-7, 0)); {
	case size < 1<<52:
		return dropped<<6 + (size+1<<dropped>>1)>>dropped
	case size < infinity:
		return min((size+1<<(droppedBits-1))>>droppedBits+subnormalSteps, infiniteSteps-1)
	}
	return infiniteSteps + min(size-infinity, 1)
}

func valueOf(bucket uint64) float64 {
	steps, sign := bucket-zeroBucket, uint64(0)
	if bucket < zeroBucket {
		steps, sign = -steps, signBit
	}
	switch dropped := max(steps>>6, 1) - 1; {
	case bucket == nanBucket:
		return math.NaN()
	case dropped < droppedBits:
		return math.Float64frombits((steps-dropped<<6)<<dropped | sign)
	}
	return math.Float64frombits((steps-subnormalSteps)<<droppedBits | sign)
}

// buckets counts the values in each bucket. None is ever merged with another, so the order of input cannot matter.
type buckets struct {
	sketches[uint64]
	numbers *floatInput // nil if merging
	keys    []uint32
}

func planApproxQuantile(p *planner, asked func(*planner) (fractions, error)) error {
	fractions, err := asked(p)
	if err != nil {
		return err
	}
	var in *input
	args := []*floatInput{nil}
	if p.merging {
		in, err = p.sketchPart("buckets")
	} else if args, err = p.floatArgs(1); err == nil {
		in = args[0].input
	}
	if err != nil {
		return err
	}
	c := share(p.set, "buckets", in, func() *buckets {
		p.scratch += rowListBytes
		return &buckets{sketches: newSketches[uint64](p, in, bucketCountBits, checkBuckets), numbers: args[0]}
	})
	p.sumsOut = true
	p.quantileResult(fractions, float64s, c.isEmpty, func(out *column.Output, typ arrow.DataType, g *pass.Groups, skipped, nulls []uint32) arrow.ArrayData {
		n := (len(g.Rows) - len(skipped)) * len(fractions.all)
		buffer := out.Buffer(8 * n)
		c.quantiles(cast.Slice[float64](buffer.Bytes())[:0], g, fractions)
		return out.Array(typ, n, nulls, buffer)
	})
	c.addPart(p, "buckets", c.encode)
	return nil
}

func (c *buckets) update(g *pass.Groups, n int) error {
	if g = g.PerRow(); c.merging {
		return c.eachState(g, n, c.merge)
	}
	rows, values, valid := g.Rows, c.numbers.floats(), c.in.validRows(n)
	keys := column.Scratch(&c.keys, len(valid))
	for k, i := range valid {
		keys[k] = uint32(bucketOf(values[i]))
	}
	if c.isFar() {
		c.warm(rows, valid, keys)
	}
	for k, i := range valid {
		s, bucket := c.of(rows[i]), uint64(keys[k])
		if slot := slotFor(s.slots(), bucket, bucketCountBits); *slot&mostInBucket-1 < mostInBucket-1 {
			*slot++
		} else if err := c.add(s, g.IDs[i], bucket, 1); err != nil {
			return err
		}
	}
	return nil
}

func (c *buckets) add(s *sketch[uint64], id uint32, bucket, count uint64) error {
	slot := slotFor(s.slots(), bucket, bucketCountBits)
	if *slot == 0 {
		if s.isFull() {
			if err := c.double(s, id); err != nil {
				return err
			}
			slot = slotFor(s.slots(), bucket, bucketCountBits)
		}
		*slot, s.count = bucket<<bucketCountBits, s.count+1
	}
	if count > mostInBucket-*slot&mostInBucket {
		return fault.New(fault.ErrOverflow, "column %q: a sketch counts at most %d nearly equal values", c.in.field.Name, uint64(mostInBucket))
	}
	*slot += count
	return nil
}

func (c *buckets) quantiles(dst []float64, g *pass.Groups, f fractions) {
	for _, row := range g.Rows {
		entries, total := c.entriesOf(c.of(row)), int64(0)
		for _, entry := range entries {
			total += int64(entry & mostInBucket)
		}
		for _, q := range f.all {
			if total == 0 && !f.isList {
				dst = append(dst, 0)
			}
			position := q.position(total)
			for _, entry := range entries {
				if position -= int64(entry & mostInBucket); position < 0 {
					dst = append(dst, valueOf(entry>>bucketCountBits))
					break
				}
			}
		}
	}
}

func (c *buckets) encode(state []byte, s *sketch[uint64]) []byte {
	state = append(state, bucketsFormat)
	var before uint64
	for _, entry := range c.entriesOf(s) {
		state = binary.AppendUvarint(binary.AppendUvarint(state, entry>>bucketCountBits-before), entry&mostInBucket)
		before = entry >> bucketCountBits
	}
	return state
}

// nextBucket decodes the entry after a bucket. Its count is 0 if it is impossible.
func nextBucket(state []byte, before uint64) (bucket, count uint64, rest []byte) {
	step, n := binary.Uvarint(state)
	if n <= 0 || step == 0 || step > nanBucket-before || before+step < zeroBucket-infiniteSteps {
		return 0, 0, nil
	}
	count, m := binary.Uvarint(state[n:])
	if m <= 0 || count > mostInBucket {
		return 0, 0, nil
	}
	return before + step, count, state[n+m:]
}

func (c *buckets) merge(s *sketch[uint64], id uint32, state []byte) (err error) {
	var bucket, count uint64
	for state = state[1:]; len(state) > 0 && err == nil; {
		bucket, count, state = nextBucket(state, bucket)
		err = c.add(s, id, bucket, count)
	}
	return err
}

func checkBuckets(state []byte) error {
	if len(state) < 2 || state[0] != bucketsFormat {
		return errors.New("a sketch has an unknown format, or is empty")
	}
	var bucket, count uint64
	for state = state[1:]; len(state) > 0; {
		if bucket, count, state = nextBucket(state, bucket); count == 0 {
			return errors.New("a sketch is cut short, or has an impossible bucket or count")
		}
	}
	return nil
}
