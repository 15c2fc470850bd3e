package duck

// These views follow the vector layouts that duckdb.h documents. Each is valid
// only while its chunk is alive, and for no more rows than a chunk holds.

import (
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"
)

func values[T any](vector mapping.Vector, n int) []T {
	return unsafe.Slice((*T)(mapping.VectorGetData(vector)), n)
}

// validity returns the vector's bitmap, which reads as Arrow's does, or nil if no row is null.
func validity(vector mapping.Vector, rows int) []byte {
	bitmap := mapping.VectorGetValidity(vector)
	if bitmap == nil {
		return nil
	}
	return unsafe.Slice((*byte)(bitmap), (rows+7)/8)
}

// duckString is duckdb_string_t: a short text lies in it, and a long one is a prefix and an address.
type duckString struct {
	length uint32
	inline [12]byte
}

const prefixBytes = 4

// set borrows a long text, which must therefore lie outside the Go heap.
func (s *duckString) set(text string) {
	*s = duckString{length: uint32(len(text))}
	copy(s.inline[:], text)
	if len(text) > len(s.inline) {
		*(*uintptr)(s.address()) = uintptr(unsafe.Pointer(unsafe.StringData(text)))
	}
}

func (s *duckString) bytes() []byte {
	if int(s.length) <= len(s.inline) {
		return s.inline[:s.length]
	}
	return unsafe.Slice(*(**byte)(s.address()), s.length)
}

func (s *duckString) address() unsafe.Pointer { return unsafe.Pointer(&s.inline[prefixBytes]) }
