package neon

import (
	"bytes"
	"errors"
	"fmt"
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

// reg returns an unused register. It stops before R18, from where the platform and the runtime have claims.
func (r *routine) reg() reg {
	if r.registers++; r.registers > 18 {
		r.err = errors.New("out of registers")
	}
	return reg(r.registers - 1)
}

func (r *routine) vec() vec {
	if r.vectors++; r.vectors > 32 {
		r.err = errors.New("out of vector registers")
	}
	return vec(r.vectors - 1)
}

// pair returns two neighbouring registers, as the loads and stores of several need.
func (r *routine) pair() [2]vec { return [2]vec{r.vec(), r.vec()} }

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
