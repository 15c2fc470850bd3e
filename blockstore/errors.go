package blockstore

import "github.com/blockagg/blockagg/internal/fault"

// The kinds of error, for errors.Is. Each is the same value as its namesake in package kernels.
var (
	// ErrConfig is a wrong width or number of rows.
	ErrConfig = fault.ErrConfig
	// ErrLimit is a limit that was reached, such as that of a budget.
	ErrLimit = fault.ErrLimit
	// ErrClosed is a call after Close.
	ErrClosed = fault.ErrClosed
)
