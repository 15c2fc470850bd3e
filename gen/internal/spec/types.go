package spec

import "strings"

// Class is how the bits of a number are read.
type Class int

// The classes of numbers.
const (
	Signed Class = iota
	Unsigned
	Float
	Boolean // a byte that is 0 or 1
	Wide    // a struct of package accumulators, with methods for operators
)

// Number is a physical type that per-row loops are written for.
type Number struct {
	Name  string // inside an identifier
	Go    string
	Bits  int
	Class Class
}

// Numbers lists the physical types. Dates, times, small decimals and the like share the loops of their storage.
var Numbers = []Number{
	{"Bool", "uint8", 8, Boolean},
	{"Int8", "int8", 8, Signed}, {"Int16", "int16", 16, Signed}, {"Int32", "int32", 32, Signed}, {"Int64", "int64", 64, Signed},
	{"Uint8", "uint8", 8, Unsigned}, {"Uint16", "uint16", 16, Unsigned}, {"Uint32", "uint32", 32, Unsigned}, {"Uint64", "uint64", 64, Unsigned},
	{"Float32", "float32", 32, Float}, {"Float64", "float64", 64, Float},
	{"Decimal128", "int128", 128, Wide}, {"Decimal256", "int256", 256, Wide},
	{"DayTime", "dayTime", 64, Wide}, {"MonthDayNano", "monthDayNano", 128, Wide},
}

// IsDecimal reports whether n is a decimal too wide for a Go integer.
func (n Number) IsDecimal() bool { return strings.HasPrefix(n.Name, "Decimal") }

// IsInterval reports whether n is an interval of several fields.
func (n Number) IsInterval() bool { return n.Class == Wide && !n.IsDecimal() }

// KeyWidths lists the key sizes, in 8-byte words, that get loops of their own.
var KeyWidths = []int{1, 2, 3, 4, 5, 6, 7, 8}
