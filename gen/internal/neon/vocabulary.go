package neon

import "fmt"

func (r *routine) constant(value uint64) reg {
	x := r.reg()
	r.op("MOVD", fmt.Sprintf("$%#x", value), x)
	return x
}

func (r *routine) splat(bits int, x reg) vec {
	v := r.vec()
	r.op("VDUP", x, v.lanes(bits))
	return v
}

func (r *routine) zeroVector() vec {
	v := r.vec()
	r.lanewise("VEOR", 8, v, v, v)
	return v
}

// loop runs body with i = 0, step, ... while i < n.
func (r *routine) loop(name string, n reg, step int, body func(i reg)) {
	i := r.constant(0)
	r.op("CMP", n, i)
	r.op("BGE", name+"_end")
	r.label(name)
	body(i)
	r.op("ADD", imm(step), i)
	r.op("CMP", n, i)
	r.op("BLT", name)
	r.label(name + "_end")
}

// union returns the OR of v's two halves.
func (r *routine) union(v vec) reg {
	low, high := r.reg(), r.reg()
	r.op("VMOV", v.lane(64, 0), low)
	r.op("VMOV", v.lane(64, 1), high)
	r.op("ORR", high, low)
	return low
}

// returnAllZero returns whether v has no bit set.
func (r *routine) returnAllZero(v vec) {
	x := r.union(v)
	r.op("CMP", imm(0), x)
	r.op("CSET", "EQ", x)
	r.result("MOVB", x, "ok")
	r.op("RET")
}

// loadWords loads eight elements as two vectors of 32-bit lanes, and moves src past them.
func (r *routine) loadWords(src reg) [2]vec {
	words := r.pair()
	switch r.bits {
	case 8:
		r.op("VLD1.P", mem(src, 8), "["+words[1].half(8)+"]")
		r.op("VUXTL", words[1].half(8), words[1].lanes(16))
	case 16:
		r.op("VLD1.P", mem(src, 16), list(16, words[1]))
	default:
		r.op("VLD1.P", mem(src, 32), list(32, words[:]...))
		return words
	}
	r.op("VUXTL", words[1].half(16), words[0].lanes(32))
	r.op("VUXTL2", words[1].lanes(16), words[1].lanes(32))
	return words
}

// pick chooses between the 32-bit and 64-bit form of an instruction.
func pick[T any](bits int, narrow, wide T) T {
	if bits == 64 {
		return wide
	}
	return narrow
}

// narrowToBytes leaves the low bytes of eight 32-bit lanes in the low half of the first vector.
func (r *routine) narrowToBytes(words [2]vec) {
	r.lanewise("VUZP1", 16, words[1], words[0], words[0])
	r.lanewise("VUZP1", 8, words[0], words[0], words[0])
}
