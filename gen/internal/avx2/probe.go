package avx2

import (
	"math/bits"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// idsOffset is where a bucket's ids start.
const idsOffset = spec.BucketSlots * 4

// prober holds the registers that insert and find share.
type prober struct {
	*routine
	ids, hashes, segments, shift, mask reg.Register
	i, bucket, offset, slot            reg.GPVirtual
	tag                                reg.VecVirtual
}

func newProber(r *routine) *prober {
	return &prober{
		routine: r,
		ids:     r.base("ids"), hashes: r.base("hashes"), segments: r.base("segments"),
		shift: r.scalar("shift"), mask: r.scalar("mask"),
		i: r.GP64(), bucket: r.GP64(), offset: r.GP64(), slot: r.GP64(), tag: r.YMM(),
	}
}

// locate sets bucket to the home of the hash in memory at h, and offset to its place in the segment.
func (p *prober) locate(h operand.Mem) {
	p.MOVL(h, p.offset.As32())
	p.SHRXQ(p.shift, p.offset, p.bucket)
	p.MOVQ(at(p.segments, p.bucket, 64), p.bucket)
	p.SHLQ(operand.U8(bits.TrailingZeros(spec.BucketBytes)), p.offset)
	p.ANDQ(p.mask, p.offset)
	p.ADDQ(p.offset, p.bucket)
}

// match sets slot to the first slot of bucket that holds tag, or jumps to otherwise.
func (p *prober) match(tag reg.VecVirtual, otherwise string) {
	equal := p.YMM()
	p.VPCMPEQD(operand.Mem{Base: p.bucket}, tag, equal)
	p.VMOVMSKPS(equal, p.slot.As32())
	p.TZCNTL(p.slot.As32(), p.slot.As32())
	p.JC(operand.LabelRef(otherwise))
}

// walk writes the loop that both routines share:
//
//	for i, h := range hashes {
//		prefetch the bucket of hashes[i+Lookahead]
//		for each bucket from h's home on, around the segment {
//			if a tag equals h { ids[i] = its id; break }
//			if a slot is empty { vacant(); break }
//		}
//		if no bucket is left { full() }
//	}
//
// vacant and full leave the id in slot, or jump to "done".
func (p *prober) walk(vacant, full func()) {
	n, lastPrefetch, empty := p.length("hashes"), p.scalar("prefetch"), p.zeroVector()
	p.SHLQ(operand.U8(bits.TrailingZeros(spec.BucketBytes)), p.mask)

	p.MOVL(operand.U32(spec.Lookahead), p.slot.As32())
	p.CMPQ(lastPrefetch, p.slot)
	p.CMOVQLT(lastPrefetch, p.slot)
	p.SUBQ(operand.U8(spec.Lookahead), lastPrefetch)
	p.loop("warm", p.slot, 1, func(i reg.GPVirtual) {
		p.locate(at(p.hashes, i, 32))
		p.PREFETCHT0(operand.Mem{Base: p.bucket})
	})

	p.XORL(p.i.As32(), p.i.As32())
	p.JMP(operand.LabelRef("more"))
	p.Label("ahead")
	p.locate(at(p.hashes, p.i, 32).Offset(4 * spec.Lookahead))
	p.PREFETCHT0(operand.Mem{Base: p.bucket})
	p.Label("row")
	p.locate(at(p.hashes, p.i, 32))
	p.VPBROADCASTD(at(p.hashes, p.i, 32), p.tag)
	p.Label("bucket")
	p.match(p.tag, "absent")
	p.MOVL(at(p.bucket, p.slot, 32).Offset(idsOffset), p.slot.As32())
	p.Label("store")
	p.MOVL(p.slot.As32(), at(p.ids, p.i, 32))
	p.INCQ(p.i)
	p.Label("more")
	p.CMPQ(p.i, lastPrefetch)
	p.JL(operand.LabelRef("ahead"))
	p.CMPQ(p.i, n)
	p.JL(operand.LabelRef("row"))
	p.JMP(operand.LabelRef("done"))

	p.Label("absent")
	p.match(empty, "overflow")
	vacant()
	p.JMP(operand.LabelRef("store"))

	p.Label("overflow")
	p.SUBQ(p.offset, p.bucket)
	p.ADDQ(operand.U8(spec.BucketBytes), p.offset)
	p.ANDQ(p.mask, p.offset)
	p.ADDQ(p.offset, p.bucket)
	p.MOVL(at(p.hashes, p.i, 32), p.slot.As32())
	p.SHLQ(operand.U8(bits.TrailingZeros(spec.BucketBytes)), p.slot)
	p.ANDQ(p.mask, p.slot)
	p.CMPQ(p.slot, p.offset)
	p.JNE(operand.LabelRef("bucket"))
	full()
	p.Label("done")
}

// insert gives an absent hash the next id and notes its row in fresh. It stops at a full segment.
func insert(r *routine) {
	p := newProber(r)
	fresh, next := r.base("fresh"), r.GP64()
	r.Load(r.Param("next"), next)
	p.walk(func() {
		r.VMOVD(p.tag.AsX(), at(p.bucket, p.slot, 32))
		r.MOVL(next.As32(), at(p.bucket, p.slot, 32).Offset(idsOffset))
		r.MOVL(p.i.As32(), operand.Mem{Base: fresh})
		r.ADDQ(operand.U8(4), fresh)
		r.MOVL(next.As32(), p.slot.As32())
		r.INCQ(next)
	}, func() {})
	r.Store(p.i, r.Return("done"))
	r.Store(next, r.Return("end"))
	r.leave()
}

// find gives an absent hash an id of all ones.
func find(r *routine) {
	p := newProber(r)
	missing := func() { r.MOVL(operand.I32(-1), p.slot.As32()) }
	p.walk(missing, func() {
		missing()
		r.JMP(operand.LabelRef("store"))
	})
	r.leave()
}
