package avx2

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// hash writes, for eight keys a step:
//
//	for each word w, with its seed s: sum += (lo(w)+lo(s)) * (hi(w)+hi(s)) + w
//	t := lo(sum)*lo(seed[0]) + hi(sum)*hi(seed[0])
//	h := lo(t) ^ hi(t)
//	h = (h ^ h>>HashFold) * HashMix
//	dst[i] = max(h ^ h>>HashFold, MinHash)
func hash(r *routine) {
	dst, words, seed := r.base("dst"), r.base("words"), r.base("seed")
	stride, seeds := r.scalar("stride"), r.length("seed")
	r.SHLQ(operand.U8(3), stride)
	mix, floor := r.splatConstant(spec.HashMix), r.splatConstant(spec.MinHash)
	lowFactor, highFactor := r.YMM(), r.YMM()
	r.VPBROADCASTQ(operand.Mem{Base: seed}, lowFactor)
	r.VPSRLQ(operand.U8(32), lowFactor, highFactor)

	r.loop("keys", r.length("dst"), spec.Lanes, func(i reg.GPVirtual) {
		sums := [2]reg.VecVirtual{r.zeroVector(), r.zeroVector()}
		column, j, s := r.GP64(), r.GP64(), r.YMM()
		r.LEAQ(at(words, i, 64), column)
		r.MOVL(operand.U32(1), j.As32())
		r.Label("words")
		r.VPBROADCASTQ(at(seed, j, 64), s)
		for half, sum := range sums {
			w := r.YMM()
			r.VMOVDQU(operand.Mem{Base: column, Disp: 32 * half}, w)
			r.hashWords(sum, w, s)
		}
		r.ADDQ(stride, column)
		r.INCQ(j)
		r.CMPQ(j, seeds)
		r.JL(operand.LabelRef("words"))

		t := r.YMM()
		for _, sum := range sums {
			r.VPSRLQ(operand.U8(32), sum, t)
			r.VPMULUDQ(lowFactor, sum, sum)
			r.VPMULUDQ(highFactor, t, t)
			r.VPADDQ(t, sum, sum)
			r.VPSRLQ(operand.U8(32), sum, t)
			r.VPXOR(t, sum, sum)
		}
		h := r.lowHalves(sums[0], sums[1])
		r.VPSRLD(operand.U8(spec.HashFold), h, t)
		r.VPXOR(t, h, h)
		r.VPMULLD(mix, h, h)
		r.VPSRLD(operand.U8(spec.HashFold), h, t)
		r.VPXOR(t, h, h)
		r.VPMAXUD(floor, h, h)
		r.VMOVDQU(h, at(dst, i, 32))
	})
	r.leave()
}

// hashWords adds the term of each word of w to sum, and spoils w.
func (r *routine) hashWords(sum, w reg.VecVirtual, seed operand.Op) {
	high := r.YMM()
	r.VPADDQ(w, sum, sum)
	r.VPADDD(seed, w, w)
	r.VPSRLQ(operand.U8(32), w, high)
	r.VPMULUDQ(high, w, w)
	r.VPADDQ(w, sum, sum)
}
