package avx2

import (
	"math/bits"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// absorb writes, with each 64-bit product made from three 32-bit ones:
//
//	x := (hashes[i] + StableGamma) ^ words[i]
//	x = (x ^ x>>StableShift1) * StableFactor1
//	x = (x ^ x>>StableShift2) * StableFactor2
//	hashes[i] = x ^ x>>StableShift3
func absorb(r *routine) {
	hashes, words, gamma := r.base("hashes"), r.base("words"), r.splatWord(spec.StableGamma)
	halves := func(factor uint64) [2]reg.VecVirtual {
		return [2]reg.VecVirtual{r.splatWord(factor), r.splatWord(factor >> 32)}
	}
	first, second := halves(spec.StableFactor1), halves(spec.StableFactor2)
	r.loop("row", r.length("hashes"), spec.Lanes, func(i reg.GPVirtual) {
		xs := [2]reg.VecVirtual{r.YMM(), r.YMM()}
		fold := func(shift uint8) {
			for _, x := range xs {
				t := r.YMM()
				r.VPSRLQ(operand.U8(shift), x, t)
				r.VPXOR(t, x, x)
			}
		}
		multiply := func(factor [2]reg.VecVirtual) {
			for _, x := range xs {
				cross, t := r.YMM(), r.YMM()
				r.VPSRLQ(operand.U8(32), x, cross)
				r.VPMULUDQ(factor[0], cross, cross)
				r.VPMULUDQ(factor[1], x, t)
				r.VPMULUDQ(factor[0], x, x)
				r.VPADDQ(t, cross, cross)
				r.VPSLLQ(operand.U8(32), cross, cross)
				r.VPADDQ(cross, x, x)
			}
		}
		for half, x := range xs {
			r.VPADDQ(at(hashes, i, 64).Offset(32*half), gamma, x)
			r.VPXOR(at(words, i, 64).Offset(32*half), x, x)
		}
		fold(spec.StableShift1)
		multiply(first)
		fold(spec.StableShift2)
		multiply(second)
		fold(spec.StableShift3)
		for half, x := range xs {
			r.VMOVDQU(x, at(hashes, i, 64).Offset(32*half))
		}
	})
	r.leave()
}

// markInside writes a loop that marks the words in range, and lets narrow clear some of each step's marks.
func (r *routine) markInside(narrow func(i reg.GPVirtual, words operand.Mem, mark reg.GPVirtual)) {
	marks, words, sign := r.base("marks"), r.base("words"), r.splatWord(1<<63)
	base, span := r.splat(64, r.scalar("base")), r.splat(64, r.scalar("span"))
	// AVX2 compares only signed numbers, so both sides get their top bit inverted.
	r.VPXOR(sign, base, base)
	r.VPXOR(sign, span, span)
	r.loop("row", r.length("words"), spec.Lanes, func(i reg.GPVirtual) {
		outside, mark := [2]reg.VecVirtual{r.YMM(), r.YMM()}, r.GP64()
		for half, v := range outside {
			r.VMOVDQU(at(words, i, 64).Offset(32*half), v)
			r.VPSUBQ(base, v, v)
			r.VPCMPGTQ(span, v, v)
		}
		r.VMOVMSKPS(r.lowHalves(outside[0], outside[1]), mark.As32())
		r.NOTL(mark.As32())
		narrow(i, at(words, i, 64), mark)
		r.MOVB(mark.As8(), operand.Mem{Base: marks})
		r.INCQ(marks)
	})
	r.leave()
}

// markRange writes:
//
//	bit i of marks = words[i]-base <= span
func markRange(r *routine) { r.markInside(func(reg.GPVirtual, operand.Mem, reg.GPVirtual) {}) }

// markBitmap writes, with plain loads for the reason that gather gives:
//
//	prefetch the bit of words[i+Lookahead], if that is below prefetch
//	bit i of marks = words[i]-base <= span && bit min(words[i]-base, span) of bitmap
func markBitmap(r *routine) {
	bitmap, base, span, five := r.base("bitmap"), r.scalar("base"), r.scalar("span"), r.GP64()
	r.MOVL(operand.U32(5), five.As32())
	locate := func(value operand.Mem) (place reg.GPVirtual, word operand.Mem) {
		place, index := r.GP64(), r.GP64()
		r.MOVQ(value, place)
		r.SUBQ(base, place)
		r.CMPQ(place, span)
		r.CMOVQCC(span, place)
		r.SHRXQ(five, place, index)
		return place, at(bitmap, index, 32)
	}
	prefetch := r.prefetcher(func(value operand.Mem) operand.Mem { _, word := locate(value); return word })
	r.markInside(func(i reg.GPVirtual, words operand.Mem, mark reg.GPVirtual) {
		prefetch(i, words)
		set, loaded := r.zero(), r.GP32()
		for lane := spec.Lanes - 1; lane >= 0; lane-- {
			place, word := locate(words.Offset(8 * lane))
			r.MOVL(word, loaded)
			r.BTL(place.As32(), loaded)
			r.ADCL(set.As32(), set.As32())
		}
		r.ANDL(set.As32(), mark.As32())
	})
}

// prefetcher returns what writes the prefetches of a step: for the words Lookahead rows on, if those are below prefetch.
func (r *routine) prefetcher(target func(word operand.Mem) operand.Mem) func(i reg.GPVirtual, words operand.Mem) {
	last := r.scalar("prefetch")
	r.SUBQ(operand.U8(spec.Lookahead), last)
	return func(i reg.GPVirtual, words operand.Mem) {
		r.CMPQ(i, last)
		r.JGE(operand.LabelRef("probe"))
		for lane := range spec.Lanes {
			r.PREFETCHT0(target(words.Offset(8 * (spec.Lookahead + lane))))
		}
		r.Label("probe")
	}
}

// markBloom writes, with a block to a vector:
//
//	prefetch the block of hashes[i+Lookahead], if that is below prefetch
//	bit i of marks = each word j of the block has bit hi(hashes[i])*BloomSalts[j] >> BloomShift
func markBloom(r *routine) {
	marks, hashes, blocks := r.base("marks"), r.base("hashes"), r.base("blocks")
	mask, ones, salts := r.scalar("mask"), r.splatConstant(1), r.YMM()
	table := r.StaticGlobal("bloomSalts")
	r.DataAttributes(attr.RODATA | attr.NOPTR)
	for _, salt := range spec.BloomSalts {
		r.AppendDatum(operand.U32(salt))
	}
	r.VMOVDQU(table, salts)
	blockOf := func(hash operand.Mem) operand.Mem {
		offset := r.GP64()
		r.MOVL(hash, offset.As32())
		r.ANDQ(mask, offset)
		r.SHLQ(operand.U8(bits.TrailingZeros(4*spec.BloomBlockWords)), offset)
		return at(blocks, offset, 8)
	}
	prefetch := r.prefetcher(blockOf)
	r.loop("row", r.length("hashes"), spec.Lanes, func(i reg.GPVirtual) {
		prefetch(i, at(hashes, i, 64))
		mark := r.zero()
		for lane := spec.Lanes - 1; lane >= 0; lane-- {
			hash, wanted, block := at(hashes, i, 64).Offset(8*lane), r.YMM(), r.YMM()
			r.VPBROADCASTD(hash.Offset(4), wanted)
			r.VPMULLD(salts, wanted, wanted)
			r.VPSRLD(operand.U8(spec.BloomShift), wanted, wanted)
			r.VPSLLVD(wanted, ones, wanted)
			r.VMOVDQU(blockOf(hash), block)
			r.VPTEST(wanted, block) // carries if block has all of wanted
			r.ADCL(mark.As32(), mark.As32())
		}
		r.MOVB(mark.As8(), operand.Mem{Base: marks})
		r.INCQ(marks)
	})
	r.leave()
}
