package pass

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/fault"
)

// CheckNames refuses names that collide among results or among state. It checks
// both whatever the step, so that a query that runs in one step runs in several.
func CheckNames(keys []arrow.Field, states States) error {
	taken := make(map[string]struct{}, 8) // small enough for the stack
	for _, asState := range []bool{false, true} {
		clear(taken)
		for _, fields := range [][]arrow.Field{keys, states.Fields(asState)} {
			for _, field := range fields {
				if _, collides := taken[field.Name]; collides && asState {
					return fault.New(fault.ErrConfig, "two state columns would be named %q", field.Name)
				} else if collides {
					return fault.New(fault.ErrConfig, "two output columns would be named %q", field.Name)
				}
				taken[field.Name] = struct{}{}
			}
		}
	}
	return nil
}

// CheckIDs checks ids that a caller of a public package supplied.
func CheckIDs(ids []uint32, groups int) error {
	for _, id := range ids {
		if int64(id) >= int64(groups) {
			return fault.New(fault.ErrInvalidInput, "there is no group %d among %d", id, groups)
		}
	}
	return nil
}
