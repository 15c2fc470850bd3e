package kernels_test

import (
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/kernels"
)

// Each case is calm for long enough that its groups get a perfect hash, and then brings a key that could be taken for one of them.
func TestFewGroupsStayApartFromALaterKey(t *testing.T) {
	const rows, late = 14_000, 13_000
	for _, groups := range []int{1, 3, 255} {
		numbers := func(first int, intruder int64) arrow.Array {
			return intColumn(rows, func(row int) int64 {
				if row == late {
					return intruder
				}
				return int64(simd.Mix(uint64(first + row%groups))) // which is 0 for 0
			})
		}
		texts := func(intruder string) arrow.Array {
			return textColumn(rows, func(row int) string {
				if row == late {
					return intruder
				}
				return strings.TrimPrefix(strconv.Itoa(row%groups), "0")
			})
		}
		for _, keys := range [][]arrow.Array{
			{numbers(1, 0)}, {withNulls(numbers(0, 0), late)}, {withNulls(numbers(1, 0), 0)},
			{texts("new")}, {texts(paddedNumber(0, 40))}, {withNulls(texts(""), late)}, {texts(""), withNulls(numbers(0, 0), late)},
		} {
			names := []string{"a", "a b"}[len(keys)-1]
			verify(t, inputOf(cut(batchOf(names, keys...), 3000)...), groupBy(names, call("count", "a")), singleRoutes(untuned)...)
		}
	}
}

func TestFewGroupsMayBeOthersAfterReset(t *testing.T) {
	const rows = 20_000
	keys := func(first int) arrow.RecordBatch {
		return batchOf("k", intColumn(rows, func(row int) int64 { return int64(first+row%2) << 40 }))
	}
	agg, err := kernels.New(keys(0).Schema(), kernels.Config{Keys: []string{"k"}, Aggs: []kernels.Agg{kernels.CountAll()}})
	must(t, err)
	defer agg.Close()
	for first, want := range []string{"[0 10000] [1099511627776 10000]", "[1099511627776 10000] [2199023255552 10000]"} {
		must(t, agg.Add(t.Context(), keys(first)))
		batch, err := agg.Next(t.Context())
		must(t, err)
		wantText(t, outcome{input: inputOf(batch)}, want)
		_, err = agg.Next(t.Context())
		wantError(t, err, io.EOF)
		must(t, agg.Reset())
	}
}
