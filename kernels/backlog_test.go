package kernels_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/blockagg/blockagg/internal/testkit/oracle"
)

func distinctly(agg oracle.Agg) oracle.Agg {
	agg.Distinct = true
	return agg
}

// mixedGroups has groups whose values never repeat, always do, or begin to late.
func mixedGroups(rows int) (keys, values []int64) {
	random, seen := rand.New(rand.NewPCG(1, 2)), map[int64]int64{}
	for row := range rows {
		key := random.Int64N(1 + random.Int64N(int64(1+row/40)))
		seen[key]++
		value := [...]int64{seen[key], seen[key], seen[key] % (2 + key), min(seen[key], 3*key), random.Int64N(3)}[key%5]
		keys, values = append(keys, key), append(values, value)
	}
	return keys, values
}

func TestDistinctValuesAreTheSameWhetherGroupsWaitOrNot(t *testing.T) {
	keys, values := mixedGroups(12_000)
	shorts, floats, decimals := make([]int16, len(values)), make([]float32, len(values)), make([]decimal128.Num, len(values))
	for i, v := range values {
		shorts[i], floats[i], decimals[i] = int16(v), float32(v%500)*float32(1-i%2*2), decimal128.New(v/2, uint64(v%2))
		if v%37 == 1 {
			floats[i] = math.Float32frombits(0x7fc00000 + uint32(i))
		}
	}
	for _, column := range []arrow.Array{columnOf(int64s, values...), columnOf(arrow.PrimitiveTypes.Int16, shorts...),
		columnOf(arrow.PrimitiveTypes.Float32, floats...), columnOf(wideSums, decimals...)} {
		in := inputOf(cut(batchOf("k v", columnOf(int64s, keys...), withNulls(column, 0, 5, 4000)), 1500)...)
		verify(t, in, groupBy("k", call("count_distinct", "v")), everyRoute()[:2]...)
		verify(t, in, groupBy("k", call("count_distinct", "v"), call("histogram", "v")), everyRoute()...)
		verify(t, in, groupBy("k", distinctly(call("list", "v")), call("mode", "v")), everyRoute()[:2]...)
	}
}

func TestGroupsThatWaitOutlastThoseThatDoNot(t *testing.T) {
	const rows, patient = 9000, 3
	key := func(row int) int64 {
		if row%2 == 0 {
			return int64(row / 2 % patient)
		}
		return int64(patient + row/40)
	}
	in := inputOf(cut(batchOf("k v", intColumn(rows, key), intColumn(rows, func(row int) int64 { return int64(row * (1 - row%2)) })), 500)...)
	verify(t, in, groupBy("k", call("count_distinct", "v"), distinctly(call("sum", "v")), call("histogram", "v")), everyRoute()...)
}

func TestAGroupWithTooManyValuesToWaitCountsEachOnce(t *testing.T) {
	const values, rows = 280_000, 300_000
	key := intColumn(rows, func(row int) int64 { return int64(max(row-(rows-3), 0)) })
	in := inputOf(cut(batchOf("k v", key, intColumn(rows, func(row int) int64 { return int64(row % values) })), 8192)...)
	q := groupBy("k", call("count_distinct", "v"), distinctly(call("sum", "v")), call("mode", "v"))
	wantText(t, single(t, in, configFor(q)), "[0 280000 39199860000 0] [1 1 19998 19998] [2 1 19999 19999]")
}
