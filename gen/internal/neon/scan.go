package neon

import "github.com/blockagg/blockagg/gen/internal/spec"

// gather writes, with lane loads, as NEON has no gather:
//
//	prefetch src[indices[i+Lookahead]], if there is one
//	dst[i] = src[indices[i]]
//	union |= dst[i]
func gather(r *routine) {
	dst, src, indices, n := r.base("dst"), r.base("src"), r.base("indices"), r.length("dst")
	union, lastPrefetch, x := r.zeroVector(), r.reg(), r.reg()
	r.op("SUB", imm(spec.Lookahead), n, lastPrefetch)
	address := func(ahead int) {
		r.op("MOVWU", mem(indices, 4*ahead), x)
		r.op("ADD", scaled(x, r.bits), src, x)
	}
	r.loop("row", n, spec.Lanes, func(i reg) {
		r.op("CMP", lastPrefetch, i)
		r.op("BGE", "load")
		for lane := range spec.Lanes {
			address(spec.Lookahead + lane)
			r.op("PRFM", mem(x, 0), "PLDL1KEEP")
		}
		r.label("load")
		perVector := 128 / r.bits
		for first := 0; first < spec.Lanes; first += perVector {
			v := r.zeroVector() // breaks the dependence on the last step
			for lane := range perVector {
				address(first + lane)
				r.op("VLD1", mem(x, 0), v.lane(r.bits, lane))
			}
			r.lanewise("VORR", 8, v, union, union)
			r.op("VST1.P", list(r.bits, v), mem(dst, 16))
		}
		r.op("ADD", imm(4*spec.Lanes), indices)
	})
	all := r.union(union)
	if r.bits == 32 {
		r.op("ORR", all.String()+">>32", all)
	}
	r.result(pick(r.bits, "MOVW", "MOVD"), all, "union")
	r.op("RET")
}

// neighbours runs body on eight values at a time, and the eight that start one element on.
func (r *routine) neighbours(body func(values, next []vec)) {
	here, n, ahead := r.base("values"), r.length("values"), r.reg()
	r.op("SUB", imm(1), n)
	r.op("ADD", imm(r.bits/8), here, ahead)
	load := func(from reg) (vectors []vec) {
		for range r.bits / 16 {
			vectors = append(vectors, r.vec())
		}
		r.op("VLD1.P", mem(from, r.bits), list(r.bits, vectors...))
		return vectors
	}
	r.loop("row", n, spec.Lanes, func(reg) { body(load(here), load(ahead)) })
}

// ascending writes:
//
//	ok = ok && values[i] <= values[i+1]
func ascending(r *routine) {
	falls := r.zeroVector()
	r.neighbours(func(values, next []vec) {
		for k, v := range values {
			r.word(pick(r.bits, cmgt32, cmgt64), v, v, next[k])
			r.lanewise("VORR", 8, v, falls, falls)
		}
	})
	r.returnAllZero(falls)
}

// changes writes:
//
//	if values[i] != values[i+1] { set bit i of marks }
func changes(r *routine) {
	marks, weights := r.base("marks"), r.splat(64, r.constant(0x8040201008040201))
	r.neighbours(func(same, next []vec) {
		for k, v := range same {
			r.lanewise("VCMEQ", r.bits, next[k], v, v)
		}
		if r.bits == 64 {
			r.lanewise("VUZP1", 32, same[1], same[0], same[0])
			r.lanewise("VUZP1", 32, same[3], same[2], same[1])
		}
		r.narrowToBytes([2]vec(same))
		equal, known := r.reg(), r.reg()
		r.lanewise("VAND", 8, weights, same[0], same[0])
		r.op("VUADDLV", same[0].half(8), same[0])
		r.op("VMOV", same[0].lane(8, 0), equal)
		r.op("MOVBU", mem(marks, 0), known)
		r.op("ORN", equal, known)
		r.op("MOVB.P", known, mem(marks, 1))
	})
	r.op("RET")
}
