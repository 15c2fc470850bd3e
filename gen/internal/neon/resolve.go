package neon

import "github.com/blockagg/blockagg/gen/internal/spec"

// eachAddress writes the loop that both forms of resolve share:
//
//	rows[i] = &blocks[id>>shift][(id & (1<<shift-1)) * width]
//	prefetch the row's first, middle and last byte
func (r *routine) eachAddress(hint string) {
	rows, ids, blocks := r.base("rows"), r.base("ids"), r.base("blocks")
	shift, width, inBlock, lastByte := r.scalar("shift"), r.scalar("width"), r.constant(1), r.reg()
	r.op("LSL", shift, inBlock)
	r.op("SUB", imm(1), inBlock)
	r.op("SUB", imm(1), width, lastByte)
	r.loop("row", r.length("ids"), 1, func(i reg) {
		row, block := r.reg(), r.reg()
		r.op("MOVWU", at(ids, i, 32), row)
		r.op("LSR", shift, row, block)
		r.op("AND", inBlock, row)
		r.op("ADD", scaled(block, 16), block) // a slice header is three words
		r.op("MOVD", at(blocks, block, 64), block)
		r.op("MADD", width, block, row, row)
		r.op("MOVD", row, at(rows, i, 64))
		r.prefetchSpan(row, lastByte, hint)
	})
	r.op("RET")
}

// resolve prefetches into the first-level cache, and resolveFar into the second, which takes more misses at once.
func resolve(r *routine) { r.eachAddress("PSTL1KEEP") }

func resolveFar(r *routine) { r.eachAddress("PSTL2KEEP") }

// resolveFlat writes:
//
//	rows[i] = &block[ids[i]*width]
func resolveFlat(r *routine) {
	rows, ids := r.base("rows"), r.base("ids")
	block, width := r.splat(64, r.base("block")), r.splat(32, r.scalar("width"))
	r.loop("row", r.length("ids"), spec.Lanes, func(reg) {
		for _, four := range r.loadWords(ids) {
			addresses := r.pair()
			for k, multiplyAdd := range []encoded{umlal, umlal2} {
				r.lanewise("VMOV", 8, block, addresses[k])
				r.word(multiplyAdd, addresses[k], four, width)
			}
			r.op("VST1.P", list(64, addresses[:]...), mem(rows, 32))
		}
	})
	r.op("RET")
}
