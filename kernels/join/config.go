package join

import (
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/blockstore"
	"github.com/blockagg/blockagg/dispatch"
)

// Key is a column of either side that must be equal.
type Key struct{ Fact, Dimension string }

// Config describes a join.
type Config struct {
	// On lists the keys. There must be at least one.
	On []Key
	// NullsEqual makes null keys match each other. Otherwise they match nothing.
	NullsEqual bool
	// Columns names the output's columns. nil means all the fact's and then all the dimension's,
	// leaving out a key that is joined to its own name, and naming other clashes dim.name.
	Columns []string

	// Allocator, if set, supplies the table and the output, which must then be released.
	// It is called from each Prober's goroutine. A panic in it becomes an error.
	Allocator memory.Allocator
	// BatchRows is the most rows in an output batch; 0 means 8,192, as does anything larger.
	// A batch is also cut at about 16 MiB, unless one row is larger.
	BatchRows int
	// MaxBytes limits the memory of the table and its probers; 0 means no limit.
	// A join does not spill: past the limit it fails with kernels.ErrLimit.
	MaxBytes int64
	// Budget, if set, is a limit that the join shares with others, beside MaxBytes.
	Budget *blockstore.Budget
	// Tier is the CPU tier; the zero value is the best for this CPU.
	Tier dispatch.Tier
}
