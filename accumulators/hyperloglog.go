package accumulators

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
	"github.com/blockagg/blockagg/internal/stablehash"
)

// Stored state depends on these. docs/formats.md has the encoding.
const (
	// A dense sketch has a byte for each value of the top bits of a hash, with the most leading zeros of the rest, plus one.
	registerBits = 14
	registers    = 1 << registerBits
	// An entry of a sparse one has more of the top bits, and then that number for what follows those.
	entryBits, zerosBits = 26, 6
	mostEntries          = registers / 4 / 2 * 3 / 4

	sparseFormat, denseFormat = 1, 2
)

// hyperLogLog counts distinct hashes. A group's sketch turns dense when it would double to the size of the registers,
// which depends only on the set of its values.
type hyperLogLog struct {
	sketches[uint32]
	hasher        stablehash.Hasher
	raises        []raising
	hashes        []uint64
	left, entries []uint32
}

func planApproxCountDistinct(p *planner) (err error) {
	args := make([]*input, 1)
	if p.merging {
		args[0], err = p.sketchPart("hll")
	} else {
		args, err = p.argsInPlace(1)
	}
	if err != nil {
		return err
	}
	c := share(p.set, "hyperloglog", args[0], func() *hyperLogLog {
		p.scratch += column.ReaderBytes(args[0].Width) + 4*wordListBytes + 2*rowListBytes
		return &hyperLogLog{sketches: newSketches[uint32](p, args[0], 0, checkHyperLogLog)}
	})
	p.result(arrow.PrimitiveTypes.Int64, false, emitCounts(c))
	c.addPart(p, "hll", c.encode)
	return nil
}

type counting = sketch[uint32]

func isDense(s *counting) bool { return s.capacity == registers/4 }

func registersOf(s *counting) *[registers]uint8 { return (*[registers]uint8)(s.piece.start.pointer()) }

// A raising is the least that a register must become. They are listed first and then applied, so that their cache misses overlap.
type raising struct {
	register address
	zeros    uint32
}

func raisingOf(s *counting, hash uint64) raising {
	return raising{s.piece.start + address(hash>>(64-registerBits)), uint32(bits.LeadingZeros64(hash<<registerBits|1<<(registerBits-1)) + 1)}
}

// apply has no branch, which would be mispredicted until a sketch had many times as many values as registers.
func (r raising) apply() {
	register := (*uint8)(r.register.pointer())
	*register = uint8(max(uint32(*register), r.zeros))
}

func entryOf(hash uint64) uint32 {
	return uint32(hash>>(64-entryBits))<<zerosBits | uint32(bits.LeadingZeros64(hash<<entryBits|1<<(entryBits-1))+1)
}

// hashOf returns the least hash that has an entry.
func hashOf(entry uint32) uint64 {
	return uint64(entry>>zerosBits)<<(64-entryBits) | 1<<(64-entryBits)>>(entry%(1<<zerosBits))
}

func (c *hyperLogLog) update(g *pass.Groups, n int) error {
	if g = g.PerRow(); c.merging {
		return c.eachState(g, n, c.merge)
	}
	loop, data := raiseLoops[c.in.Kind], []byte(nil)
	if loop != nil {
		data = c.in.Values()
	} else {
		loop, data = raiseLoops[column.Uint64], cast.Bytes(c.hasher.Words(c.in.column, c.in.window))
	}
	valid, raises, hashes, left := c.in.validRows(n), column.Scratch(&c.raises, n), column.Scratch(&c.hashes, n), column.Scratch(&c.left, n)
	left = left[:loop(g.Rows, c.offset, data, valid, raises, hashes, left)]
	for _, r := range raises[:len(valid)-len(left)] {
		r.apply()
	}
	entries := column.Scratch(&c.entries, len(left))
	for k := range entries {
		entries[k] = entryOf(hashes[k])
	}
	if c.isFar() {
		c.warm(g.Rows, left, entries)
	}
	for k, i := range left {
		if err := c.add(c.of(g.Rows[i]), g.IDs[i], entries[k]); err != nil {
			return err
		}
	}
	return nil
}

func (c *hyperLogLog) add(s *counting, id, entry uint32) (err error) {
	for err == nil {
		if isDense(s) {
			raisingOf(s, hashOf(entry)).apply()
			break
		}
		switch slot := slotFor(s.slots(), entry, 0); {
		case *slot != 0:
			return nil
		case !s.isFull():
			*slot, s.count = entry, s.count+1
			return nil
		case s.count == mostEntries:
			err = c.makeDense(s, id)
		default:
			err = c.double(s, id)
		}
	}
	return err
}

func (c *hyperLogLog) makeDense(s *counting, id uint32) error {
	largest := c.largest // a dense one never grows
	err := c.resize(s, id, registers/4, func(old []uint32) {
		for _, entry := range old {
			if entry != 0 {
				raisingOf(s, hashOf(entry)).apply()
			}
		}
	})
	c.largest, s.count = largest, 1
	return err
}

func (c *hyperLogLog) merge(s *counting, id uint32, state []byte) (err error) {
	if state[0] == sparseFormat {
		for state = state[1:]; len(state) > 0 && err == nil; state = state[4:] {
			err = c.add(s, id, binary.LittleEndian.Uint32(state))
		}
		return err
	}
	if !isDense(s) {
		if err := c.makeDense(s, id); err != nil {
			return err
		}
	}
	own := registersOf(s)
	for i, zeros := range (*[registers]uint8)(state[1:]) {
		own[i] = uint8(max(uint32(own[i]), uint32(zeros)))
	}
	return nil
}

func (c *hyperLogLog) encode(state []byte, s *counting) []byte {
	if isDense(s) {
		return append(append(state, denseFormat), registersOf(s)[:]...)
	}
	state = append(state, sparseFormat)
	for _, entry := range c.entriesOf(s) {
		state = binary.LittleEndian.AppendUint32(state, entry)
	}
	return state
}

func checkHyperLogLog(state []byte) error {
	switch size := len(state) - 1; {
	case size == registers && state[0] == denseFormat:
		if most := slices.Max(state[1:]); most == 0 || most > 64-registerBits+1 {
			return errors.New("a sketch has impossible registers")
		}
		return nil
	case size < 4 || size > 4*mostEntries || size%4 != 0 || state[0] != sparseFormat:
		return errors.New("a sketch has an unknown format, or the wrong size")
	}
	for at, before := 1, uint32(0); at < len(state); at += 4 {
		entry := binary.LittleEndian.Uint32(state[at:])
		if zeros := entry % (1 << zerosBits); entry <= before || zeros == 0 || zeros > 64-entryBits+1 {
			return errors.New("a sketch has an impossible entry, or one out of order")
		}
		before = entry
	}
	return nil
}

// counts takes a sparse sketch for exact: two of its hashes share an entry about once in 170 full ones.
func (c *hyperLogLog) counts(dst []int64, g *pass.Groups) {
	for i, row := range g.Rows {
		if s := c.of(row); isDense(s) {
			dst[i] = estimate(registersOf(s))
		} else {
			dst[i] = int64(s.count)
		}
	}
}

// estimate is Ertl's, which needs no table of corrections. The conversions keep products from being fused, so that all CPUs agree.
func estimate(all *[registers]uint8) int64 {
	var having [64]int
	for _, zeros := range all {
		having[zeros%64]++
	}
	sum := 0.0
	for _, count := range slices.Backward(having[1:]) {
		sum = (sum + float64(count)) / 2
	}
	empty := float64(having[0]) / registers
	sigma := empty
	for weight := 1.0; empty > 0 && empty < 1; weight *= 2 {
		empty *= empty
		sigma += float64(empty * weight)
	}
	return int64(min(math.Round(registers*registers/(2*math.Ln2)/(sum+float64(registers*sigma))), 1<<62))
}
