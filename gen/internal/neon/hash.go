package neon

import "github.com/blockagg/blockagg/gen/internal/spec"

// hash writes, for eight keys a step, in two independent sets of four:
//
//	for each word w, with its seed s: sum += (lo(w)+lo(s)) * (hi(w)+hi(s)) + w
//	t := lo(sum)*lo(seed[0]) + hi(sum)*hi(seed[0])
//	h := lo(t) ^ hi(t)
//	h = (h ^ h>>HashFold) * HashMix
//	dst[i] = max(h ^ h>>HashFold, MinHash)
func hash(r *routine) {
	dst, words, seed := r.base("dst"), r.base("words"), r.base("seed")
	stride, seeds := r.scalar("stride"), r.length("seed")
	mix, floor := r.splat(32, r.constant(spec.HashMix)), r.splat(32, r.constant(spec.MinHash))
	factors := r.pair()
	r.op("VLD2R.P", mem(seed, 8), list(32, factors[:]...))

	r.loop("keys", r.length("dst"), spec.Lanes, func(i reg) {
		sums := [2][2]vec{{r.zeroVector(), r.zeroVector()}, {r.zeroVector(), r.zeroVector()}}
		column, next, left := r.reg(), r.reg(), r.reg()
		s, w, halves, hashes := r.pair(), [2][2]vec{r.pair(), r.pair()}, [2][2]vec{r.pair(), r.pair()}, r.pair()
		r.op("ADD", scaled(i, 64), words, column)
		r.op("MOVD", seed, next)
		r.op("SUB", imm(1), seeds, left)
		r.label("words")
		r.op("VLD2R.P", mem(next, 8), list(32, s[:]...))
		r.op("VLD1", mem(column, 0), list(64, w[0][0], w[0][1], w[1][0], w[1][1]))
		for set, sum := range sums {
			r.hashWords(sum, w[set], s, halves[set])
		}
		r.op("ADD", scaled(stride, 64), column)
		r.op("SUBS", imm(1), left)
		r.op("BNE", "words")

		for set, sum := range sums {
			low, high, h := halves[set][0], halves[set][1], hashes[set]
			r.split(sum, halves[set])
			r.word(umull, sum[0], low, factors[0])
			r.word(umull2, sum[1], low, factors[0])
			r.word(umlal, sum[0], high, factors[1])
			r.word(umlal2, sum[1], high, factors[1])
			r.split(sum, halves[set])
			r.lanewise("VEOR", 8, low, high, h)
			fold := func() {
				r.op("VUSHR", imm(spec.HashFold), h.lanes(32), low.lanes(32))
				r.lanewise("VEOR", 8, low, h, h)
			}
			fold()
			r.word(mul, h, h, mix)
			fold()
			r.lanewise("VUMAX", 32, floor, h, h)
		}
		r.op("VST1.P", list(32, hashes[:]...), mem(dst, 32))
	})
	r.op("RET")
}

// split parts four words into their low and their high halves.
func (r *routine) split(words, halves [2]vec) {
	r.lanewise("VUZP1", 32, words[1], words[0], halves[0])
	r.lanewise("VUZP2", 32, words[1], words[0], halves[1])
}

// hashWords adds the terms of four words to sum. The seeds are split into halves, and scratch is spoiled.
func (r *routine) hashWords(sum, words, seeds, scratch [2]vec) {
	r.split(words, scratch)
	for k := range 2 {
		r.lanewise("VADD", 64, words[k], sum[k], sum[k])
		r.lanewise("VADD", 32, seeds[k], scratch[k], scratch[k])
	}
	r.word(umlal, sum[0], scratch[0], scratch[1])
	r.word(umlal2, sum[1], scratch[0], scratch[1])
}
