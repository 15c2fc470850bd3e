package blockstore_test

import (
	"bytes"
	"errors"
	"math"
	"testing"

	"github.com/blockagg/blockagg/blockstore"
)

func TestRowsAreCheckedAndFreed(t *testing.T) {
	if _, err := blockstore.NewRows(0, blockstore.Config{}); err == nil {
		t.Error("a width of 0 was accepted")
	}
	const n = 100_000
	budget := blockstore.NewBudget(4 << 20)
	rows, err := blockstore.NewRows(12, blockstore.Config{Budget: budget})
	if err == nil {
		err = rows.Grow(n)
	}
	if err != nil {
		t.Fatal(err)
	}
	rows.Row(n - 1)[11] = 7
	full := budget.Used()
	rows.FreeBefore(n - 1)
	if last := rows.Row(n - 1); len(last) != 12 || last[11] != 7 || budget.Used() > full/4 {
		t.Errorf("the last row is %v, with %d of %d bytes held", last, budget.Used(), full)
	}
	if rows.Row(0) != nil || rows.Row(-1) != nil || rows.Row(n) != nil {
		t.Error("a row that is freed or missing was returned")
	}
	for _, more := range []int{1 << 20, math.MaxInt} {
		if err := rows.Grow(more); !errors.Is(err, blockstore.ErrLimit) || rows.Len() != n {
			t.Errorf("growing by %d: %v, and %d rows", more, err, rows.Len())
		}
	}
	if err := errors.Join(rows.Close(), rows.Close()); err != nil || budget.Used() != 0 || rows.Row(n-1) != nil || rows.Grow(1) == nil {
		t.Errorf("after Close: %v, with %d bytes held", err, budget.Used())
	}
}

func TestArenaKeepsStringsUntilClose(t *testing.T) {
	budget := blockstore.NewBudget(1 << 20)
	arena, other := blockstore.NewArena(blockstore.Config{Budget: budget}), blockstore.NewArena(blockstore.Config{})
	defer other.Close()
	stored := map[blockstore.Ref][]byte{}
	for _, size := range []int{0, 1, 3000, 100_000, 5} {
		data := bytes.Repeat([]byte{byte(size)}, size)
		ref, err := arena.Add(data)
		if err != nil {
			t.Fatal(err)
		}
		stored[ref] = data
	}
	if _, err := arena.Add(make([]byte, 2<<20)); !errors.Is(err, blockstore.ErrLimit) {
		t.Errorf("past the limit: %v", err)
	}
	for ref, want := range stored {
		if !bytes.Equal(arena.Bytes(ref), want) || other.Bytes(ref) != nil {
			t.Errorf("the string of %d bytes is wrong, or is in an empty arena", len(want))
		}
	}
	_ = arena.Close()
	if _, err := arena.Add([]byte("late")); err == nil || budget.Used() != 0 {
		t.Errorf("after Close: %v, with %d bytes held", err, budget.Used())
	}
}
