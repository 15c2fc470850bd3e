// Package fault defines the kinds of error that all layers share. Package kernels exports them.
package fault

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
)

// The kinds of error.
var (
	ErrConfig       = New(arrow.ErrInvalid, "invalid configuration")
	ErrUnsupported  = New(arrow.ErrNotImplemented, "unsupported type")
	ErrInvalidInput = New(arrow.ErrInvalid, "invalid input")
	ErrOverflow     = errors.New("overflow")
	ErrLimit        = errors.New("limit reached")
	ErrClosed       = errors.New("used after Close")
)

// New returns an error that matches kind without repeating its text.
func New(kind error, format string, args ...any) error {
	return &kinded{kind, fmt.Errorf(format, args...)}
}

type kinded struct{ kind, cause error }

func (e *kinded) Error() string   { return e.cause.Error() }
func (e *kinded) Unwrap() []error { return []error{e.kind, e.cause} }

// FromPanic describes a panic in code that the caller supplied, such as an allocator.
func FromPanic(who string, recovered any) error {
	if err, ok := recovered.(error); ok {
		return fmt.Errorf("%s failed: %w", who, err)
	}
	return fmt.Errorf("%s failed: %v", who, recovered)
}

// Allocate calls allocate, which reports failure by panicking, as Arrow's allocators do.
func Allocate(allocator interface{ Allocate(int) []byte }, size int) (data []byte, err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = FromPanic(fmt.Sprintf("allocating %d bytes", size), recovered)
		}
	}()
	return allocator.Allocate(size)[:size], nil
}
