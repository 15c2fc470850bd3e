package asm_test

import (
	"fmt"
	"log"

	"github.com/blockagg/blockagg/dispatch"
)

func ExampleRoutines_Gather64() {
	routines, err := dispatch.Auto.Routines()
	if err != nil {
		log.Fatal(err)
	}
	picked := make([]uint64, 3)
	if err := routines.Gather64(picked, []uint64{10, 20, 30}, []uint32{2, 2, 0}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(picked)
	// Output: [30 30 10]
}
