package blockstore

import (
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/blocks"
)

// Config says where blocks come from. The zero value is ready to use.
type Config struct {
	// Allocator, if set, supplies every block. A panic in it becomes an error.
	Allocator memory.Allocator
	// Budget, if set, is charged for every block before it is allocated.
	Budget *Budget
}

func (cfg Config) newSource() *blocks.Source {
	return blocks.NewSource(blocks.Options{Allocator: cfg.Allocator, Budget: cfg.Budget.inner()})
}
