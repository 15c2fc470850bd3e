package avx2

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// routine is the function being written.
type routine struct {
	*build.Context
	bits int // width of its element type
}

func (r *routine) base(slice string) reg.Register   { return r.Load(r.Param(slice).Base(), r.GP64()) }
func (r *routine) length(slice string) reg.Register { return r.Load(r.Param(slice).Len(), r.GP64()) }
func (r *routine) scalar(name string) reg.Register  { return r.Load(r.Param(name), r.GP64()) }

func (r *routine) zero() reg.GPVirtual {
	x := r.GP64()
	r.XORL(x.As32(), x.As32())
	return x
}

func (r *routine) zeroVector() reg.VecVirtual {
	v := r.YMM()
	r.VPXOR(v, v, v)
	return v
}

// splat fills each lane of the given width with the low bits of x.
func (r *routine) splat(bits int, x reg.Register) reg.VecVirtual {
	v := r.YMM()
	r.VMOVQ(x, v.AsX())
	pick(bits, r.VPBROADCASTD, r.VPBROADCASTQ)(v.AsX(), v)
	return v
}

func (r *routine) splatConstant(value uint32) reg.VecVirtual {
	x := r.GP64()
	r.MOVL(operand.U32(value), x.As32())
	return r.splat(32, x)
}

func (r *routine) splatWord(value uint64) reg.VecVirtual {
	x := r.GP64()
	r.MOVQ(operand.U64(value), x)
	return r.splat(64, x)
}

// loop runs body with i = 0, step, ... while i < n.
func (r *routine) loop(name string, n reg.Register, step int, body func(i reg.GPVirtual)) {
	i := r.zero()
	r.CMPQ(i, n)
	r.JGE(operand.LabelRef(name + "_end"))
	r.Label(name)
	body(i)
	r.ADDQ(operand.U8(step), i)
	r.CMPQ(i, n)
	r.JL(operand.LabelRef(name))
	r.Label(name + "_end")
}

// returnAllZero returns whether v has no bit set.
func (r *routine) returnAllZero(v reg.VecVirtual) {
	ok := r.GP8()
	r.VPTEST(v, v)
	r.SETEQ(ok)
	r.Store(ok, r.ReturnIndex(0))
	r.leave()
}

// leave returns from a routine that used 256-bit registers, sparing Go's SSE code a transition penalty.
func (r *routine) leave() {
	r.VZEROUPPER()
	r.RET()
}

// lowHalves packs the low 32 bits of the 64-bit lanes of a, then b, into one vector.
func (r *routine) lowHalves(a, b reg.VecVirtual) reg.VecVirtual {
	v := r.YMM()
	r.VSHUFPS(operand.U8(0b10_00_10_00), b, a, v)
	r.VPERMQ(operand.U8(0b11_01_10_00), v, v)
	return v
}

// at addresses element i of an array whose elements are bits wide.
func at(base, i reg.Register, bits int) operand.Mem {
	return operand.Mem{Base: base, Index: i, Scale: uint8(bits / 8)}
}

// pick chooses between the 32-bit and 64-bit form of an instruction.
func pick[F any](bits int, narrow, wide F) F {
	if bits == 64 {
		return wide
	}
	return narrow
}
