package main

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/blockagg/blockagg/bench/internal/dataset"
	"github.com/blockagg/blockagg/bench/internal/drive"
	"github.com/blockagg/blockagg/bench/internal/workload"
	"github.com/blockagg/blockagg/kernels/preagg"
)

// byteCount is a writer that keeps only the length of what it is given.
type byteCount uint64

func (n *byteCount) Write(p []byte) (int, error) {
	*n += byteCount(len(p))
	return len(p), nil
}

// shuffledBytes measures the uncompressed IPC stream that either plan would send from the fact side:
// its rows, or the state that one unpolled Partial step makes of them all.
func shuffledBytes(ctx context.Context, w workload.Join, fact *dataset.Table) (plain, pushed byteCount, err error) {
	plan, err := pushedPlan(w)
	if err != nil {
		return 0, 0, err
	}
	rows, state := ipc.NewWriter(&plain), ipc.NewWriter(&pushed)
	err = errors.Join(
		fact.Read(func(input array.RecordReader) error { return drive.Each(input, rows.Write) }),
		fact.Read(func(input array.RecordReader) error {
			return drive.Partial(ctx, input, plan.Partial, drive.Unpolled, state.Write)
		}),
		rows.Close(), state.Close())
	return plain, pushed, err
}

func pushedPlan(w workload.Join) (preagg.Plan, error) {
	config, err := drive.Config(w.Workload)
	if err != nil {
		return preagg.Plan{}, err
	}
	columns := map[string]preagg.Expr{}
	for _, key := range w.Keys {
		columns[key.Name] = preagg.Expr{Dimension: true}
	}
	for _, column := range w.Fact.Columns {
		columns[column.Name] = preagg.Expr{Fact: []string{column.Name}}
	}
	return preagg.Rewrite(preagg.Query{Inner: true, FactKeys: []string{w.On}, Aggregation: config, Columns: columns})
}
