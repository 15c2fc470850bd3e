package avx2

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// eachAddress writes the loop that both forms of resolve share:
//
//	rows[i] = &blocks[id>>shift][(id & (1<<shift-1)) * width]
//	then(i, rows[i])
func (r *routine) eachAddress(rows, width reg.Register, then func(i, row reg.GPVirtual)) {
	ids, blocks, shift := r.base("ids"), r.base("blocks"), r.scalar("shift")
	r.loop("row", r.length("ids"), 1, func(i reg.GPVirtual) {
		row, block := r.GP64(), r.GP64()
		r.MOVL(at(ids, i, 32), row.As32())
		r.SHRXQ(shift, row, block)
		r.BZHIQ(shift, row, row)
		r.LEAQ(at(block, block, 16), block) // a slice header is three words
		r.IMULQ(width, row)
		r.ADDQ(at(blocks, block, 64), row)
		r.MOVQ(row, at(rows, i, 64))
		then(i, row)
	})
	r.RET()
}

// resolve prefetches each row's first and last byte.
func resolve(r *routine) {
	width := r.scalar("width")
	r.eachAddress(r.base("rows"), width, func(_, row reg.GPVirtual) {
		r.PREFETCHT0(operand.Mem{Base: row})
		r.PREFETCHT0(at(row, width, 8).Offset(-1))
	})
}

// resolveFar prefetches each row's first, middle and last byte, and loads both
// ends of rows[i-Lookahead]. The loads pace the loop: without them, prefetches
// come faster than main memory serves them, and many are dropped.
func resolveFar(r *routine) {
	rows, width, half := r.base("rows"), r.scalar("width"), r.scalar("width")
	r.SHRQ(operand.U8(1), half)
	r.eachAddress(rows, width, func(i, row reg.GPVirtual) {
		r.PREFETCHT1(operand.Mem{Base: row})
		r.PREFETCHT1(at(row, half, 8))
		r.PREFETCHT1(at(row, width, 8).Offset(-1))
		r.CMPQ(i, operand.U8(spec.Lookahead))
		r.JL(operand.LabelRef("next"))
		r.MOVQ(at(rows, i, 64).Offset(-8*spec.Lookahead), row)
		r.MOVBLZX(operand.Mem{Base: row}, r.GP32())
		r.MOVBLZX(at(row, width, 8).Offset(-1), r.GP32())
		r.Label("next")
	})
}

// resolveFlat writes:
//
//	rows[i] = &block[ids[i]*width]
func resolveFlat(r *routine) {
	rows, ids := r.base("rows"), r.base("ids")
	block, width := r.splat(64, r.base("block")), r.splat(64, r.scalar("width"))
	r.loop("row", r.length("ids"), spec.Lanes, func(i reg.GPVirtual) {
		for half := range 2 {
			v := r.YMM()
			r.VPMOVZXDQ(at(ids, i, 32).Offset(16*half), v)
			r.VPMULUDQ(width, v, v)
			r.VPADDQ(block, v, v)
			r.VMOVDQU(v, at(rows, i, 64).Offset(32*half))
		}
	})
	r.leave()
}
