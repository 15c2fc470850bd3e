package neon

import (
	"fmt"
	"math/bits"
	"strings"
)

// reg is a general register.
type reg int

func (r reg) String() string { return fmt.Sprintf("R%d", int(r)) }

// vec is a vector register.
type vec int

func (v vec) String() string { return fmt.Sprintf("V%d", int(v)) }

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
