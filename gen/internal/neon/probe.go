package neon

import "github.com/blockagg/blockagg/gen/internal/spec"

// idsOffset is where a bucket's ids start.
const idsOffset = spec.BucketSlots * 4

// prober holds the registers that insert and find share.
type prober struct {
	*routine
	ids, hashes, segments, shift, mask reg
	i, hash, segment, number, bucket   reg
	slot, id                           reg
	tags, equal                        [2]vec
}

func newProber(r *routine) *prober {
	return &prober{
		routine: r,
		ids:     r.base("ids"), hashes: r.base("hashes"), segments: r.base("segments"),
		shift: r.scalar("shift"), mask: r.scalar("mask"),
		i: r.reg(), hash: r.reg(), segment: r.reg(), number: r.reg(), bucket: r.reg(), slot: r.reg(), id: r.reg(),
		tags: r.pair(), equal: r.pair(),
	}
}

// locate sets bucket to the home of hashes[i], and number to its place in the segment.
func (p *prober) locate(i reg) {
	p.op("MOVWU", at(p.hashes, i, 32), p.hash)
	p.op("LSR", p.shift, p.hash, p.segment)
	p.op("MOVD", at(p.segments, p.segment, 64), p.segment)
	p.op("AND", p.mask, p.hash, p.number)
	p.op("ADD", scaled(p.number, 8*spec.BucketBytes), p.segment, p.bucket)
}

// match sets slot to the address of the first of tags that equals tag, or jumps to otherwise.
// NEON has no mask instruction, so the eight results are narrowed to a byte each.
func (p *prober) match(tag vec, otherwise string) {
	for k, equal := range p.equal {
		p.lanewise("VCMEQ", 32, tag, p.tags[k], equal)
	}
	p.narrowToBytes(p.equal)
	p.op("VMOV", p.equal[0].lane(64, 0), p.slot)
	p.op("CBZ", p.slot, otherwise)
	p.op("RBIT", p.slot, p.slot)
	p.op("CLZ", p.slot, p.slot)
	p.op("ADD", p.slot.String()+">>1", p.bucket, p.slot) // 8 bits a slot here, 4 bytes there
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
// vacant and full set id, or jump to "done".
func (p *prober) walk(vacant, full func()) {
	n, prefetched, empty, tag := p.length("hashes"), p.scalar("prefetch"), p.zeroVector(), p.vec()
	p.op("MOVD", imm(spec.Lookahead), p.slot)
	p.op("CMP", prefetched, p.slot)
	p.op("CSEL", "LT", p.slot, prefetched, p.slot)
	p.loop("warm", p.slot, 1, func(i reg) {
		p.locate(i)
		p.op("PRFM", mem(p.bucket, 0), "PLDL1KEEP")
	})

	p.op("MOVD", imm(0), p.i)
	p.op("B", "more")
	p.label("ahead")
	p.locate(p.slot)
	p.op("PRFM", mem(p.bucket, 0), "PLDL1KEEP")
	p.label("row")
	p.locate(p.i)
	p.op("VDUP", p.hash, tag.lanes(32))
	p.label("bucket")
	p.op("VLD1", mem(p.bucket, 0), list(32, p.tags[:]...))
	p.match(tag, "absent")
	p.op("MOVWU", mem(p.slot, idsOffset), p.id)
	p.label("store")
	p.op("MOVW", p.id, at(p.ids, p.i, 32))
	p.op("ADD", imm(1), p.i)
	p.label("more")
	p.op("ADD", imm(spec.Lookahead), p.i, p.slot)
	p.op("CMP", prefetched, p.slot)
	p.op("BLT", "ahead")
	p.op("CMP", n, p.i)
	p.op("BLT", "row")
	p.op("B", "done")

	p.label("absent")
	p.match(empty, "overflow")
	vacant()
	p.op("B", "store")

	p.label("overflow")
	p.op("ADD", imm(1), p.number)
	p.op("AND", p.mask, p.number)
	p.op("ADD", scaled(p.number, 8*spec.BucketBytes), p.segment, p.bucket)
	p.op("AND", p.mask, p.hash, p.slot)
	p.op("CMP", p.slot, p.number)
	p.op("BNE", "bucket")
	full()
	p.label("done")
}

// insert gives an absent hash the next id and notes its row in fresh. It stops at a full segment.
func insert(r *routine) {
	p := newProber(r)
	fresh, next := r.base("fresh"), r.scalar("next")
	p.walk(func() {
		r.op("MOVW", p.hash, mem(p.slot, 0))
		r.op("MOVW", next, mem(p.slot, idsOffset))
		r.op("MOVW.P", p.i, mem(fresh, 4))
		r.op("MOVD", next, p.id)
		r.op("ADD", imm(1), next)
	}, func() {})
	r.result("MOVD", p.i, "done")
	r.result("MOVD", next, "end")
	r.op("RET")
}

// find gives an absent hash an id of all ones.
func find(r *routine) {
	p := newProber(r)
	missing := func() { r.op("MOVD", imm(-1), p.id) }
	p.walk(missing, func() {
		missing()
		r.op("B", "store")
	})
	r.op("RET")
}
