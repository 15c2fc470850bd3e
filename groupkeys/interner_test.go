package groupkeys_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/dispatch"
	"github.com/blockagg/blockagg/groupkeys"
)

var pairs = arrow.NewSchema([]arrow.Field{
	{Name: "n", Type: arrow.PrimitiveTypes.Int64, Nullable: true}, {Name: "s", Type: arrow.BinaryTypes.String},
}, nil)

// batchOf makes a row from each number. 0 stands for null.
func batchOf(numbers ...int) arrow.RecordBatch {
	b := array.NewRecordBuilder(memory.DefaultAllocator, pairs)
	for _, n := range numbers {
		b.Field(0).(*array.Int64Builder).AppendValues([]int64{int64(n - 1)}, []bool{n != 0})
		b.Field(1).(*array.StringBuilder).Append(strings.Repeat("x", n%30) + fmt.Sprint(n))
	}
	return b.NewRecordBatch()
}

func TestIDsAreDenseStableAndFoundAgain(t *testing.T) {
	for _, tier := range dispatch.Available() {
		for _, keys := range [][]string{{"n"}, {"s"}, {"n", "s"}} {
			t.Run(fmt.Sprint(tier, keys), func(t *testing.T) { internAndLookUp(t, tier, keys) })
		}
	}
}

func internAndLookUp(t *testing.T, tier dispatch.Tier, keys []string) {
	checked := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer checked.AssertSize(t, 0)
	x, err := groupkeys.New(pairs, groupkeys.Config{Keys: keys, Allocator: checked, Tier: tier})
	if err != nil {
		t.Fatal(err)
	}
	defer x.Close()
	random, known := rand.New(rand.NewPCG(3, 3)), map[int]uint32{}
	for round := range 20 {
		numbers := make([]int, 3000)
		for i := range numbers {
			numbers[i] = random.IntN(10 << round)
		}
		batch := batchOf(numbers...)
		found, err := x.Lookup(nil, batch)
		if err != nil || x.Len() != len(known) {
			t.Fatalf("Lookup: %v, with %d keys for %d", err, x.Len(), len(known))
		}
		for i, n := range numbers {
			if id, ok := known[n]; ok && found[i] != id || !ok && found[i] != groupkeys.Absent {
				t.Fatalf("Lookup of %d gave %d; known: %d, %v", n, found[i], id, ok)
			}
		}
		ids, err := x.Intern(nil, batch)
		if err != nil {
			t.Fatal(err)
		}
		for i, n := range numbers {
			if id, ok := known[n]; ok && ids[i] != id {
				t.Fatalf("the id of %d changed from %d to %d", n, id, ids[i])
			}
			known[n] = ids[i]
		}
		back, err := x.Keys(ids)
		if err != nil || x.Len() != len(known) {
			t.Fatalf("Keys: %v, with %d keys for %d", err, x.Len(), len(known))
		}
		for i, name := range keys {
			if !array.Equal(back.Column(i), batch.Column(pairs.FieldIndices(name)[0])) {
				t.Fatalf("column %s came back changed", name)
			}
		}
		back.Release()
	}
}

func TestMisuseIsAnError(t *testing.T) {
	for _, cfg := range []groupkeys.Config{{Keys: []string{"missing"}}, {Keys: []string{"n"}, Tier: 99}} {
		if _, err := groupkeys.New(pairs, cfg); !errors.Is(err, groupkeys.ErrConfig) {
			t.Errorf("%+v gave %v", cfg, err)
		}
	}
	x, err := groupkeys.New(pairs, groupkeys.Config{Keys: []string{"n"}})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := x.Keys([]uint32{0}); !errors.Is(err, groupkeys.ErrInvalidInput) {
		t.Errorf("an id that does not exist gave %v", err)
	}
	x.Close()
	if _, err := x.Intern(nil, batchOf(1)); !errors.Is(err, groupkeys.ErrClosed) {
		t.Errorf("Intern after Close gave %v", err)
	}
}

func TestWithoutKeyColumnsAllRowsHaveOneKey(t *testing.T) {
	x, err := groupkeys.New(pairs, groupkeys.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer x.Close()
	if ids, err := x.Intern(nil, batchOf(1, 2, 0)); err != nil || fmt.Sprint(ids) != "[0 0 0]" {
		t.Errorf("got %v, %v", ids, err)
	}
}
