package neon

import "github.com/blockagg/blockagg/gen/internal/spec"

// absorb writes, with each 64-bit product made from three 32-bit ones:
//
//	x := (hashes[i] + StableGamma) ^ words[i]
//	x = (x ^ x>>StableShift1) * StableFactor1
//	x = (x ^ x>>StableShift2) * StableFactor2
//	hashes[i] = x ^ x>>StableShift3
func absorb(r *routine) {
	hashes, words, gamma, zero := r.base("hashes"), r.base("words"), r.splat(64, r.constant(spec.StableGamma)), r.zeroVector()
	halvesOf := func(factor uint64) [2]vec {
		return [2]vec{r.splat(32, r.constant(factor)), r.splat(32, r.constant(factor>>32))}
	}
	first, second := halvesOf(spec.StableFactor1), halvesOf(spec.StableFactor2)
	r.loop("row", r.length("hashes"), spec.Lanes, func(reg) {
		for range 2 {
			x, t, cross := r.pair(), r.pair(), r.vec()
			fold := func(shift int) {
				for k := range x {
					r.op("VUSHR", imm(shift), x[k].lanes(64), t[k].lanes(64))
					r.lanewise("VEOR", 8, t[k], x[k], x[k])
				}
			}
			multiply := func(factor [2]vec) {
				r.split(x, t)
				r.word(mul, cross, t[0], factor[1])
				r.word(mla, cross, t[1], factor[0])
				r.lanewise("VZIP1", 32, cross, zero, x[0])
				r.lanewise("VZIP2", 32, cross, zero, x[1])
				r.word(umlal, x[0], t[0], factor[0])
				r.word(umlal2, x[1], t[0], factor[0])
			}
			r.op("VLD1", mem(hashes, 0), list(64, x[:]...))
			r.op("VLD1.P", mem(words, 32), list(64, t[:]...))
			for k := range x {
				r.lanewise("VADD", 64, gamma, x[k], x[k])
				r.lanewise("VEOR", 8, t[k], x[k], x[k])
			}
			fold(spec.StableShift1)
			multiply(first)
			fold(spec.StableShift2)
			multiply(second)
			fold(spec.StableShift3)
			r.op("VST1.P", list(64, x[:]...), mem(hashes, 32))
		}
	})
	r.op("RET")
}

// prefetcher returns what writes the prefetches of a step: for the rows Lookahead on, if those are below prefetch.
func (r *routine) prefetcher(target func(ahead int) reg) func(i reg) {
	last := r.scalar("prefetch")
	r.op("SUB", imm(spec.Lookahead), last)
	return func(i reg) {
		r.op("CMP", last, i)
		r.op("BGE", "probe")
		for lane := range spec.Lanes {
			r.op("PRFM", mem(target(spec.Lookahead+lane), 0), "PLDL1KEEP")
		}
		r.label("probe")
	}
}

// markEach writes a loop over a slice that stores a bit for each of the eight 32-bit lanes, all ones or all zeros, of a step.
func (r *routine) markEach(slice string, step func(i reg) [2]vec) {
	marks, weights, mark := r.base("marks"), r.splat(64, r.constant(0x8040201008040201)), r.reg()
	r.loop("row", r.length(slice), spec.Lanes, func(i reg) {
		passed := step(i)
		r.narrowToBytes(passed)
		r.lanewise("VAND", 8, weights, passed[0], passed[0])
		r.op("VUADDLV", passed[0].half(8), passed[0])
		r.op("VMOV", passed[0].lane(8, 0), mark)
		r.op("MOVB.P", mark, mem(marks, 1))
	})
	r.op("RET")
}

// markInside marks the words in range. narrow gets four words less base, and may clear their lanes of inside.
func (r *routine) markInside(words reg, prefetch func(i reg), narrow func(places [2]vec, inside vec)) {
	base, span := r.splat(64, r.scalar("base")), r.splat(64, r.scalar("span"))
	r.markEach("words", func(i reg) [2]vec {
		prefetch(i)
		passed := r.pair()
		for _, inside := range passed {
			places, wide := r.pair(), r.pair()
			r.op("VLD1.P", mem(words, 32), list(64, places[:]...))
			for k, place := range places {
				r.lanewise("VSUB", 64, base, place, place)
				r.word(cmhs64, wide[k], span, place)
			}
			r.lanewise("VUZP1", 32, wide[1], wide[0], inside)
			narrow(places, inside)
		}
		return passed
	})
}

// markRange writes:
//
//	bit i of marks = words[i]-base <= span
func markRange(r *routine) { r.markInside(r.base("words"), func(reg) {}, func([2]vec, vec) {}) }

// markBitmap writes, with lane loads, which read word 0 for a value out of range:
//
//	prefetch the bit of words[i+Lookahead], if that is below prefetch
//	bit i of marks = words[i]-base <= span && bit words[i]-base of bitmap
func markBitmap(r *routine) {
	words, bitmap, base, span, address := r.base("words"), r.base("bitmap"), r.scalar("base"), r.scalar("span"), r.reg()
	ones, lastBit := r.splat(32, r.constant(1)), r.splat(32, r.constant(31))
	prefetch := r.prefetcher(func(ahead int) reg {
		r.op("MOVD", mem(words, 8*ahead), address)
		r.op("SUB", base, address)
		r.op("CMP", span, address)
		r.op("CSEL", "LS", address, span, address)
		r.op("ADD", address.String()+">>3", bitmap, address)
		return address
	})
	r.markInside(words, prefetch, func(places [2]vec, inside vec) {
		place, index, found := places[0], places[1], r.zeroVector()
		r.lanewise("VUZP1", 32, places[1], places[0], place)
		r.lanewise("VAND", 8, inside, place, place)
		r.op("VUSHR", imm(5), place.lanes(32), index.lanes(32))
		for lane := range 4 {
			r.op("VMOV", index.lane(32, lane), address)
			r.op("ADD", scaled(address, 32), bitmap, address)
			r.op("VLD1", mem(address, 0), found.lane(32, lane))
		}
		r.lanewise("VAND", 8, lastBit, place, place)
		r.word(ushl32, place, ones, place)
		r.lanewise("VCMTST", 32, place, found, found)
		r.lanewise("VAND", 8, found, inside, inside)
	})
}

// markBloom writes, with a block to two vectors:
//
//	prefetch the block of hashes[i+Lookahead], if that is below prefetch
//	bit i of marks = each word j of the block has bit hi(hashes[i])*BloomSalts[j] >> BloomShift
func markBloom(r *routine) {
	hashes, blocks, mask := r.base("hashes"), r.base("blocks"), r.scalar("mask")
	ones, fourHits, salts, x := r.splat(32, r.constant(1)), r.splat(32, r.constant(1<<32-4)), r.pair(), r.reg()
	for j := 0; j < spec.BloomBlockWords; j += 2 {
		r.op("VMOV", r.constant(uint64(spec.BloomSalts[j+1])<<32|uint64(spec.BloomSalts[j])), salts[j/4].lane(64, j/2%2))
	}
	address := func(ahead int) reg {
		r.op("MOVWU", mem(hashes, 8*ahead), x)
		r.op("AND", mask, x)
		r.op("ADD", scaled(x, 32*spec.BloomBlockWords), blocks, x)
		return x
	}
	prefetch := r.prefetcher(address)
	r.markEach("hashes", func(i reg) [2]vec {
		prefetch(i)
		passed, keys, block, wanted := r.pair(), r.pair(), r.pair(), r.pair()
		hits := [4]vec{r.vec(), r.vec(), r.vec(), r.vec()}
		for _, four := range passed {
			r.op("VLD1", mem(hashes, 0), list(64, keys[:]...))
			for lane, hit := range hits {
				r.op("VLD1", mem(address(lane), 0), list(32, block[:]...))
				r.op("VDUP", keys[lane/2].lane(32, lane%2*2+1), hit.lanes(32))
				for k, w := range wanted {
					r.word(mul, w, hit, salts[k])
					r.op("VUSHR", imm(spec.BloomShift), w.lanes(32), w.lanes(32))
					r.word(ushl32, w, ones, w)
					r.lanewise("VCMTST", 32, block[k], w, w)
				}
				r.lanewise("VAND", 8, wanted[0], wanted[1], hit)
			}
			// A hit is -1, so a key passes if its four lanes add up to -4.
			r.lanewise("VADDP", 32, hits[1], hits[0], hits[0])
			r.lanewise("VADDP", 32, hits[3], hits[2], hits[2])
			r.lanewise("VADDP", 32, hits[2], hits[0], four)
			r.lanewise("VCMEQ", 32, fourHits, four, four)
			r.op("ADD", imm(32), hashes)
		}
		return passed
	})
}
