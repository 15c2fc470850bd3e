package accumulators

import "github.com/blockagg/blockagg/internal/fault"

// The kinds of error, for errors.Is. Each is the same value as its namesake in package kernels.
var (
	// ErrConfig is a wrong Config, such as an unknown column.
	ErrConfig = fault.ErrConfig
	// ErrUnsupported is a column whose type cannot be used so.
	ErrUnsupported = fault.ErrUnsupported
	// ErrInvalidInput is a batch that is malformed or has the wrong schema, or an id that does not exist.
	ErrInvalidInput = fault.ErrInvalidInput
	// ErrOverflow is a result that does not fit its type.
	ErrOverflow = fault.ErrOverflow
	// ErrLimit is a limit that was reached, such as that of a budget.
	ErrLimit = fault.ErrLimit
	// ErrClosed is a call after Close.
	ErrClosed = fault.ErrClosed
)
