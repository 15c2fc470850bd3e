package neon

import (
	"bytes"
	"errors"
	"fmt"
	"math/bits"
	"strings"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// routine is the function being written.
type routine struct {
	text      *bytes.Buffer
	bits      int            // width of its element type
	frame     map[string]int // offsets of parameters and results
	registers int
	vectors   int
	err       error
}

func newRoutine(text *bytes.Buffer, r spec.Routine, name string) *routine {
	f, size := &routine{text: text, bits: r.Bits, frame: map[string]int{}}, 0
	// Parameters are whole words, and only a last result is ever smaller, so nothing needs padding.
	for _, p := range append(r.Params[:len(r.Params):len(r.Params)], r.Results...) {
		f.frame[p.Name] = size
		size += sizeOf(r.TypeOf(p))
	}
	fmt.Fprintf(text, "\n// func %s%s\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, strings.TrimPrefix(r.Signature(), "func"), name, size)
	return f
}

func sizeOf(typ string) int {
	switch {
	case strings.HasPrefix(typ, "[]"):
		return 24
	case typ == "bool":
		return 1
	case typ == "uint32":
		return 4
	}
	return 8
}

// reg is a general register.
type reg int

func (r reg) String() string { return fmt.Sprintf("R%d", int(r)) }

// reg returns an unused register. It stops before R18, from where the platform and the runtime have claims.
func (r *routine) reg() reg {
	if r.registers++; r.registers > 18 {
		r.err = errors.New("out of registers")
	}
	return reg(r.registers - 1)
}

// vec is a vector register.
type vec int

func (v vec) String() string { return fmt.Sprintf("V%d", int(v)) }

func (r *routine) vec() vec {
	if r.vectors++; r.vectors > 32 {
		r.err = errors.New("out of vector registers")
	}
	return vec(r.vectors - 1)
}

// pair returns two neighbouring registers, as the loads and stores of several need.
func (r *routine) pair() [2]vec { return [2]vec{r.vec(), r.vec()} }

// lanes is v as a full vector of lanes that are so many bits wide.
func (v vec) lanes(bits int) string {
	return fmt.Sprintf("V%d.%s%d", int(v), laneLetters[bits], 128/bits)
}

// half is the low half of v.
func (v vec) half(bits int) string {
	return fmt.Sprintf("V%d.%s%d", int(v), laneLetters[bits], 64/bits)
}

// lane is one lane of v.
func (v vec) lane(bits, i int) string { return fmt.Sprintf("V%d.%s[%d]", int(v), laneLetters[bits], i) }

var laneLetters = map[int]string{8: "B", 16: "H", 32: "S", 64: "D"}

func list(bits int, vectors ...vec) string {
	var names []string
	for _, v := range vectors {
		names = append(names, v.lanes(bits))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func imm[T int | uint64](value T) string { return fmt.Sprintf("$%d", value) }

// mem addresses offset bytes from base. After an instruction that ends in .P, it means base, which then moves by offset.
func mem(base reg, offset int) string {
	if offset == 0 {
		return fmt.Sprintf("(%v)", base)
	}
	return fmt.Sprintf("%d(%v)", offset, base)
}

// scaled is i times the size of an element that is so many bits wide.
func scaled(i reg, width int) string {
	return fmt.Sprintf("%v<<%d", i, bits.TrailingZeros(uint(width/8)))
}

// at addresses element i of an array whose elements are so many bits wide.
func at(base, i reg, width int) string { return fmt.Sprintf("(%v)(%s)", base, scaled(i, width)) }

// op writes an instruction. As always in Go's assembly, the destination is last.
func (r *routine) op(name string, operands ...any) {
	texts := make([]string, len(operands))
	for i, operand := range operands {
		texts[i] = fmt.Sprint(operand)
	}
	fmt.Fprintf(r.text, "\t%s\n", strings.TrimSpace(fmt.Sprintf("%-6s %s", name, strings.Join(texts, ", "))))
}

// lanewise writes an instruction all of whose operands are full vectors of one lane width.
func (r *routine) lanewise(name string, bits int, vectors ...vec) {
	operands := make([]any, len(vectors))
	for i, v := range vectors {
		operands[i] = v.lanes(bits)
	}
	r.op(name, operands...)
}

func (r *routine) label(name string) { fmt.Fprintf(r.text, "\n%s:\n", name) }

func (r *routine) load(name, suffix string, offset int) reg {
	x := r.reg()
	r.op("MOVD", fmt.Sprintf("%s%s+%d(FP)", name, suffix, r.frame[name]+offset), x)
	return x
}

func (r *routine) base(slice string) reg   { return r.load(slice, "_base", 0) }
func (r *routine) length(slice string) reg { return r.load(slice, "_len", 8) }
func (r *routine) scalar(name string) reg  { return r.load(name, "", 0) }

func (r *routine) result(move string, x reg, name string) {
	r.op(move, x, fmt.Sprintf("%s+%d(FP)", name, r.frame[name]))
}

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
