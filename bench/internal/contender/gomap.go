package contender

import (
	"context"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/bench/internal/dataset"
	"github.com/blockagg/blockagg/bench/internal/mapagg"
	"github.com/blockagg/blockagg/bench/internal/workload"
)

type goMap struct {
	workload workload.Workload
	batches  []arrow.RecordBatch
}

// NewGoMap runs a plain Go map, on one thread only. It is spared the cost of output.
func NewGoMap(w workload.Workload, input *dataset.Table) Contender {
	return &goMap{w, input.Batches}
}

func (m *goMap) Run(_ context.Context, threads int, check Check) (Timing, error) {
	if threads != 1 {
		return Timing{}, errors.New("a Go map runs on one thread")
	}
	restore := isolate(threads)
	start := time.Now()
	groups, err := mapagg.ByColumn(m.workload, m.batches)
	timing := Timing{Elapsed: time.Since(start)}
	restore()
	if err != nil || check == nil {
		return timing, err
	}
	return timing, check(groups.Answer)
}

func (m *goMap) Close() error { return nil }
