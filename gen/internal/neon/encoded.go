package neon

import "fmt"

// encoded is an instruction that Go's assembler lacks. It is written as a WORD
// with its meaning beside it, which a test compares with what a disassembler reads.
type encoded struct {
	name    string
	opcode  uint32 // with all register fields zero
	to, src string // lane shapes
}

var (
	umull  = encoded{"umull", 0x2ea0c000, "2d", "2s"}
	umull2 = encoded{"umull2", 0x6ea0c000, "2d", "4s"}
	umlal  = encoded{"umlal", 0x2ea08000, "2d", "2s"}
	umlal2 = encoded{"umlal2", 0x6ea08000, "2d", "4s"}
	mul    = encoded{"mul", 0x4ea09c00, "4s", "4s"}
	mla    = encoded{"mla", 0x4ea09400, "4s", "4s"}
	cmgt32 = encoded{"cmgt", 0x4ea03400, "4s", "4s"}
	cmgt64 = encoded{"cmgt", 0x4ee03400, "2d", "2d"}
	cmhs64 = encoded{"cmhs", 0x6ee03c00, "2d", "2d"}
	ushl32 = encoded{"ushl", 0x6ea04400, "4s", "4s"}
	ushl64 = encoded{"ushl", 0x6ee04400, "2d", "2d"}
)

// word writes d = e(n, m). Its operands are in Arm's order, with the destination first.
func (r *routine) word(e encoded, d, n, m vec) {
	r.op("WORD", fmt.Sprintf("$0x%08x // %s v%d.%s, v%d.%s, v%d.%s",
		e.opcode|uint32(m)<<16|uint32(n)<<5|uint32(d), e.name, d, e.to, n, e.src, m, e.src))
}
