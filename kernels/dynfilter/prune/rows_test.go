package prune_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/kernels"
)

func TestAColumnLongerThanItsRowGroupIsRefused(t *testing.T) {
	const rows = 400
	lists := columnOf(t, arrow.ListOf(arrow.PrimitiveTypes.Int32), rows, func(row int) string { return fmt.Sprintf("[%d, 1]", row) })
	for _, column := range []arrow.Array{integers(rows, rowNumber), lists} {
		s := open(t, write(t, batchOf(column), paged(50)...), 0)
		s.footer.RowGroups[0].NumRows--
		s.groups[0] = s.groups[0].NewSlice(0, rows-1)
		if _, err := s.tryPrune(t); !errors.Is(err, kernels.ErrInvalidInput) || !strings.Contains(err.Error(), "more rows") {
			t.Errorf("%s: got %v, want an error about more rows", column.DataType(), err)
		}
	}
}
