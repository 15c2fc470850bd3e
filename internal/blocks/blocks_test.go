package blocks_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/fault"
)

// eachSource runs test on the Go heap and slabs, on tiny blocks, and on an allocator.
func eachSource(t *testing.T, test func(*testing.T, *blocks.Source, *blocks.Budget)) {
	checked := memory.NewCheckedAllocator(memory.NewGoAllocator())
	for name, opts := range map[string]blocks.Options{"default": {}, "tiny": {BlockBytes: 256}, "allocator": {Allocator: checked}} {
		t.Run(name, func(t *testing.T) {
			opts.Budget = blocks.NewBudget(0)
			source := blocks.NewSource(opts)
			test(t, source, opts.Budget)
			source.Close()
			if opts.Budget.Used() != 0 || checked.CurrentAlloc() != 0 {
				t.Errorf("after Close the budget has %d bytes and the allocator %d", opts.Budget.Used(), checked.CurrentAlloc())
			}
		})
	}
}

func TestRowsKeepTheirBytesAndFallAsTheyDrain(t *testing.T) {
	eachSource(t, func(t *testing.T, source *blocks.Source, budget *blocks.Budget) {
		rows, random := source.NewRows(24), rand.New(rand.NewPCG(1, 1))
		for round := range 2 {
			for rows.Len() < 200_000 {
				first, n, before := rows.Len(), random.IntN(2*rows.Len()/50+9), source.Bytes()
				need := rows.Need(n)
				if err := rows.Grow(n); err != nil || source.Bytes()-before > need {
					t.Fatalf("growing by %d took %d bytes, with %d foreseen: %v", n, source.Bytes()-before, need, err)
				}
				for i := first; i < rows.Len(); i++ {
					if !bytes.Equal(rows.Row(i), make([]byte, 24)) {
						t.Fatalf("round %d: new row %d is not zero", round, i)
					}
					binary.LittleEndian.PutUint64(rows.Row(i)[16:], uint64(i+1))
				}
			}
			kept := rows.Len() / 10 * 9
			rows.FreeBefore(kept)
			for i := kept; i < rows.Len(); i++ {
				if got := binary.LittleEndian.Uint64(rows.Row(i)[16:]); got != uint64(i+1) {
					t.Fatalf("row %d holds %d", i, got)
				}
			}
			if budget.Used() > budget.Peak()/5 {
				t.Errorf("%d of %d bytes are left with a tenth of the rows", budget.Used(), budget.Peak())
			}
			rows.Clear()
		}
	})
}

func TestArenaKeepsStringsAndFreesTheirBlocks(t *testing.T) {
	eachSource(t, func(t *testing.T, source *blocks.Source, _ *blocks.Budget) {
		arena, random := source.NewArena(), rand.New(rand.NewPCG(2, 2))
		want := map[blocks.Ref][]byte{}
		for i := range 600 {
			size, before := 1+random.IntN(1<<random.IntN(i/28+1)), source.Bytes()
			need := arena.Need(int64(size))
			ref, data, err := arena.Alloc(size)
			if err != nil || source.Bytes()-before > need {
				t.Fatalf("%d bytes took %d, with %d foreseen: %v", size, source.Bytes()-before, need, err)
			}
			want[ref] = bytes.Repeat([]byte{byte(i)}, size)
			copy(data, want[ref])
		}
		for ref, data := range want {
			if !bytes.Equal(arena.Bytes(ref, len(data)), data) {
				t.Fatalf("the string at %x changed", ref)
			}
			arena.Free(ref, len(data))
		}
		if source.Bytes() != 0 {
			t.Errorf("an empty arena holds %d bytes", source.Bytes())
		}
	})
}

func TestHeldBytesAreSafeFromOtherSources(t *testing.T) {
	shared := blocks.NewBudget(1000)
	a, b := blocks.NewSource(blocks.Options{Budget: shared.Sub(0)}), blocks.NewSource(blocks.Options{Budget: shared.Sub(900)})
	if !a.Hold(600) {
		t.Fatal("600 of 1000 bytes were refused")
	}
	if _, err := b.NewPool().Get(500); !errors.Is(err, fault.ErrLimit) {
		t.Errorf("taking held bytes gave %v", err)
	}
	if _, err := a.NewPool().Get(100); err != nil {
		t.Error(err)
	}
	a.Settle()
	if _, err := b.NewPool().Get(900); err != nil || shared.Used() != 1000 {
		t.Errorf("after Settle: %v, with %d used", err, shared.Used())
	}
}

func ExampleRows() {
	source := blocks.NewSource(blocks.Options{})
	defer source.Close()
	rows := source.NewRows(16)
	if err := rows.Grow(1_000_000); err != nil {
		log.Print(err)
	}
	copy(rows.Row(999_999), "last")
	before := source.Bytes()
	rows.FreeBefore(900_000)
	fmt.Println(string(rows.Row(999_999)[:4]), before>>20, "MiB, then", source.Bytes()>>20)
	// Output: last 15 MiB, then 2
}
