package blockstore_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/blockagg/blockagg/blockstore"
)

func Example() {
	budget := blockstore.NewBudget(1 << 20) // the same one can go in kernels.Config
	rows, err := blockstore.NewRows(16, blockstore.Config{Budget: budget})
	if err != nil {
		log.Fatal(err)
	}
	defer rows.Close()

	fmt.Println(rows.Grow(1000), budget.Used() >= 16_000)
	copy(rows.Row(999), "hello")
	fmt.Printf("%s\n", rows.Row(999)[:5])
	fmt.Println(errors.Is(rows.Grow(1_000_000), blockstore.ErrLimit))
	// Output:
	// <nil> true
	// hello
	// true
}
