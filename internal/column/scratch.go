package column

import "github.com/blockagg/blockagg/internal/cast"

// Scratch returns n elements of *buffer, with whatever they held. A buffer is
// small until it first has to be large, so that tiny aggregations stay tiny.
func Scratch[T any](buffer *[]T, n int) []T {
	if cap(*buffer) < n {
		*buffer = make([]T, ScratchRows(n))
	}
	return (*buffer)[:n]
}

// ScratchRows is the capacity that Scratch gives a buffer of n elements.
func ScratchRows(n int) int {
	if n <= PassRows/8 {
		return PassRows / 8
	}
	if n <= PassRows/2 {
		return PassRows / 2
	}
	return max(n, PassRows)
}

func scratchBytes(buffer *[]uint64, n, width int) []byte {
	if cap(*buffer)*8 < n*width {
		*buffer = make([]uint64, (ScratchRows(n)*width+7)/8)
	}
	return cast.Bytes(*buffer)[:n*width]
}
