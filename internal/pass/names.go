package pass

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/fault"
)

// CheckNames refuses names that collide among results or among state. It checks
// both whatever the step, so that a query that runs in one step runs in several.
func CheckNames(keys []arrow.Field, states States) error {
	for _, asState := range []bool{false, true} {
		taken := map[string]bool{}
		for _, field := range slices.Concat(keys, states.Fields(asState)) {
			if !taken[field.Name] {
				taken[field.Name] = true
				continue
			}
			what := "output"
			if asState {
				what = "state"
			}
			return fault.New(fault.ErrConfig, "two %s columns would be named %q", what, field.Name)
		}
	}
	return nil
}
