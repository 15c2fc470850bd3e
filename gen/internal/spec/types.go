package spec

import "strings"

// Class is how the bits of a number are read.
type Class int

// The classes of numbers.
const (
	Signed Class = iota
	Unsigned
	Float
)

// Number is a physical type that per-row loops are written for.
type Number struct {
	Go    string
	Bits  int
	Class Class
}

// Title is the type's name inside an identifier.
func (n Number) Title() string { return strings.ToUpper(n.Go[:1]) + n.Go[1:] }

// Numbers lists the physical types. Dates, times and the like share the loops of their storage.
var Numbers = []Number{
	{"int8", 8, Signed}, {"int16", 16, Signed}, {"int32", 32, Signed}, {"int64", 64, Signed},
	{"uint8", 8, Unsigned}, {"uint16", 16, Unsigned}, {"uint32", 32, Unsigned}, {"uint64", 64, Unsigned},
	{"float32", 32, Float}, {"float64", 64, Float},
}

// KeyWidths lists the key sizes, in 8-byte words, that get loops of their own.
var KeyWidths = []int{1, 2, 3, 4, 5, 6, 7, 8}
