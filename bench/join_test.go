package main

import (
	"slices"
	"testing"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/blockagg/blockagg/bench/internal/dataset"
	"github.com/blockagg/blockagg/bench/internal/report"
	"github.com/blockagg/blockagg/bench/internal/workload"
)

func TestShuffledBytesAreTheColumnsAndLittleMore(t *testing.T) {
	const trips, drivers = 100_000, 2_000
	w := workload.Trips(trips, drivers, dataset.Sparse())
	fact := dataset.Generate(w.Fact)
	defer closeOrFail(t, fact.Close)
	plain, pushed, err := shuffledBytes(t.Context(), w, fact)
	if err != nil {
		t.Fatal(err)
	}
	// A trip is an id and a fare; a driver's state is an id, a sum and a count.
	for got, columns := range map[byteCount]byteCount{plain: 16 * trips, pushed: 24 * drivers} {
		if got <= columns || got > columns+columns/20 {
			t.Errorf("%d bytes for columns of %d", got, columns)
		}
	}
}

func TestJoinRatiosPairRunsOfOneRound(t *testing.T) {
	got := joinFigures([]report.Measurement{
		{Contender: preaggAuto, NsPerRow: []float64{3, 6, 1}, Method: "100%"},
		{Contender: preaggOn, NsPerRow: []float64{2, 4, 8}},
		{Contender: preaggOff, NsPerRow: []float64{8, 16, 4}},
	})
	want := table.Row{3, "4.00", "2.00", "1.00", "", report.Ratio(4), "", "", report.Ratio(1.5), "100%"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
