package accumulators

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/blockagg/blockagg/internal/pass"
)

// Reaching these sums would take billions of rows, so the test adds most of them at once.
func TestNarrowSumsStayExactPastInt64(t *testing.T) {
	a, ids := must(New(int32s, Config{Aggs: aggsOf("mean")})), []uint32{0, 1}
	s := a.states.(*set)
	sum, want := s.sumOf(s.inputs[0]), new(big.Int)
	for round := range 60 {
		if err := a.Update(2, ids, values(`[2147483647, -2147483647]`)); err != nil {
			t.Fatal(err)
		}
		want.Add(want, big.NewInt(math.MaxInt32))
		if round == 0 && sum.growth < 2*2*math.MaxUint32 {
			t.Fatalf("two rows count as a growth of %d", sum.growth)
		}
		got := must(a.State(ids)).Column(0).(*array.Decimal128)
		if got.Value(0).BigInt().Cmp(want) != 0 || got.Value(1) != got.Value(0).Negate() {
			t.Fatalf("round %d: got %v, want %v and its negative", round, got, want)
		}
		skipped := int64(safeGrowth / 2)
		if round >= 20 {
			skipped = -skipped
		}
		pass.At[sum96](a.groups.Rows[0], sum.offset).add(skipped)
		pass.At[sum96](a.groups.Rows[1], sum.offset).add(-skipped)
		sum.growth = safeGrowth
		want.Add(want, big.NewInt(skipped))
	}
}

func TestNarrowSumsAbsorbAnyWord(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var total, empty sum96
	if total.absorb(&empty); total != empty {
		t.Fatalf("two sums of nothing give %v", total)
	}
	want := new(big.Int)
	for range 1000 {
		var part sum96
		v, more := int64(random.Uint64())>>1, random.Int64N(safeGrowth)-safeGrowth/2
		part.add(v)
		total.absorb(&part)
		total.absorb(&empty)
		total.add(more)
		want.Add(want, big.NewInt(v)).Add(want, big.NewInt(more))
		if got := total.value(); decimal128.New(got.hi, got.lo).BigInt().Cmp(want) != 0 || total.low()&1 == 0 {
			t.Fatalf("got %v from %v, want %v", got, total, want)
		}
	}
}
