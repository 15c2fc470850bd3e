package neon

import (
	"fmt"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// packStrings writes, in general registers because the two words go to different places:
//
//	if the string is long, or fewer than 16 bytes of data start with it { rest = append(rest, i); continue }
//	lo[i], hi[i] = (its 16 bytes & masks[length].keep) | masks[length].mark
func packStrings(r *routine) {
	lo, hi, data := r.base("lo"), r.base("hi"), r.base("data")
	starts, ends, masks, rest := r.base("starts"), r.base("ends"), r.base("masks"), r.base("rest")
	lastStart, left := r.length("data"), r.constant(0)
	r.op("SUB", imm(16), lastStart)
	var row reg
	r.loop("row", r.length("lo"), 1, func(i reg) {
		row = i
		start, size, low, high, keepLow, keepHigh := r.reg(), r.reg(), r.reg(), r.reg(), r.reg(), r.reg()
		load := pick(r.bits, "MOVW", "MOVD")
		r.op(load, at(starts, i, r.bits), start)
		r.op(load, at(ends, i, r.bits), size)
		r.op("SUB", start, size)
		r.op("CMP", imm(spec.InlineString), size)
		r.op("BHI", "leave")
		r.op("CMP", lastStart, start)
		r.op("BGT", "leave")
		r.op("ADD", data, start)
		r.op("ADD", scaled(size, 256), masks, size)
		r.op("LDP", mem(start, 0), fmt.Sprintf("(%v, %v)", low, high))
		r.op("LDP", mem(size, 0), fmt.Sprintf("(%v, %v)", keepLow, keepHigh))
		r.op("MOVD", mem(size, 24), size)
		r.op("AND", keepLow, low)
		r.op("AND", keepHigh, high)
		r.op("ORR", size, high)
		r.op("MOVD", low, at(lo, i, 64))
		r.op("MOVD", high, at(hi, i, 64))
		r.label("next")
	})
	r.result("MOVD", left, "left")
	r.op("RET")
	r.label("leave")
	r.op("MOVW", row, at(rest, left, 32))
	r.op("ADD", imm(1), left)
	r.op("B", "next")
}

// widen writes:
//
//	dst[i] = uint64(src[i]) << shift | the bits of dst[i] below shift
func widen(r *routine) {
	dst, src, amount, ones := r.base("dst"), r.base("src"), r.scalar("shift"), r.constant(1<<64-1)
	r.op("LSL", amount, ones)
	shift, above := r.splat(64, amount), r.splat(64, ones)
	r.loop("row", r.length("dst"), spec.Lanes, func(reg) {
		for _, four := range r.loadWords(src) {
			words, v := r.pair(), r.pair()
			r.op("VLD1", mem(dst, 0), list(64, words[:]...))
			r.op("VUXTL", four.half(32), v[0].lanes(64))
			r.op("VUXTL2", four.lanes(32), v[1].lanes(64))
			for k, word := range words {
				r.word(ushl64, v[k], v[k], shift)
				r.lanewise("VBIT", 8, above, v[k], word)
			}
			r.op("VST1.P", list(64, words[:]...), mem(dst, 32))
		}
	})
	r.op("RET")
}

// rangeCodes writes:
//
//	code := values[i] - base, wrapping as T does
//	cells[i] = cells[i]*radix + uint32(code)
//	ok = ok && code <= last
func rangeCodes(r *routine) {
	cells, values := r.base("cells"), r.base("values")
	base, last, radix := r.splat(max(r.bits, 32), r.scalar("base")), r.splat(32, r.scalar("last")), r.splat(32, r.scalar("radix"))
	largest, union := r.zeroVector(), r.zeroVector()
	var wrap vec
	if r.bits < 32 {
		wrap = r.splat(32, r.constant(1<<r.bits-1))
	}
	r.loop("row", r.length("cells"), spec.Lanes, func(reg) {
		var codes [2]vec
		if r.bits == 64 {
			codes = r.pair()
			for _, code := range codes {
				v := r.pair()
				r.op("VLD1.P", mem(values, 32), list(64, v[:]...))
				for _, two := range v {
					r.lanewise("VSUB", 64, base, two, two)
					r.lanewise("VORR", 8, two, union, union)
				}
				r.lanewise("VUZP1", 32, v[1], v[0], code)
			}
		} else {
			codes = r.loadWords(values)
		}
		before := r.pair()
		r.op("VLD1", mem(cells, 0), list(32, before[:]...))
		for k, code := range codes {
			if r.bits < 64 {
				r.lanewise("VSUB", 32, base, code, code)
			}
			if r.bits < 32 {
				r.lanewise("VAND", 8, wrap, code, code)
			}
			r.lanewise("VUMAX", 32, code, largest, largest)
			r.word(mla, code, before[k], radix)
		}
		r.op("VST1.P", list(32, codes[:]...), mem(cells, 32))
	})
	r.lanewise("VUMAX", 32, last, largest, largest)
	r.lanewise("VEOR", 8, last, largest, largest)
	r.op("VUSHR", imm(32), union.lanes(64), union.lanes(64))
	r.lanewise("VORR", 8, union, largest, largest)
	r.returnAllZero(largest)
}
