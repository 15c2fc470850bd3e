package job

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/recode"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/join"
	"github.com/blockagg/blockagg/kernels/topk"
)

// A stream is a stage of a query, with those before it.
type stream struct {
	schema *arrow.Schema
	// each does the work. It lends every batch to visit, and stops at the first error.
	each  func(visit visitor) error
	stats func() join.Stats
	close func()
}

type visitor func(arrow.RecordBatch) error

func eachBatch(reader array.RecordReader, visit visitor) error {
	for reader.Next() {
		if err := visit(reader.RecordBatch()); err != nil {
			return err
		}
	}
	return reader.Err()
}

// start returns the query's groups, or if it forms none, its rows.
func (q Query) start(ctx context.Context, filters *filters) (stream, error) {
	fact, err := filters.fact()
	if err != nil {
		return stream{}, err
	}
	switch {
	case q.joins():
		return q.startJoin(ctx, fact, filters.dimension())
	case !q.groups():
		return q.rows(fact)
	}
	result, err := kernels.Aggregate(ctx, filters.extremes(fact), q.config)
	if err != nil {
		return stream{}, err
	}
	each := func(visit visitor) error { return eachBatch(result, visit) }
	return stream{result.Schema(), each, func() join.Stats { return join.Stats{Stats: result.Stats()} }, result.Release}, nil
}

func (q Query) rows(input array.RecordReader) (stream, error) {
	stats, err := q.rowStats()
	if err != nil {
		return stream{}, err
	}
	each := func(visit visitor) error {
		return eachBatch(input, func(batch arrow.RecordBatch) error {
			stats.RowsIn += batch.NumRows()
			return visit(batch)
		})
	}
	return q.where(stream{input.Schema(), each, func() join.Stats { return stats }, func() {}})
}

// rowStats describes a query that forms no groups, before it has read anything.
func (q Query) rowStats() (join.Stats, error) {
	tier, err := q.config.Tier.Resolve()
	return join.Stats{Stats: kernels.Stats{KeyMode: "none", Tier: tier}}, err
}

// where adds the row filter to from. With an error, it closes from.
func (q Query) where(from stream) (stream, error) {
	filter, err := recode.NewFilter(from.schema, q.config.Filter)
	if err != nil {
		from.close()
		return stream{}, err
	}
	each := func(visit visitor) error {
		return from.each(func(batch arrow.RecordBatch) error { return filter.Apply(batch, visit) })
	}
	return stream{filter.Schema(), each, from.stats, from.close}, nil
}

// orderAndLimit adds those stages to from. With an error, it returns from.
func (q Query) orderAndLimit(ctx context.Context, from stream, filters *filters) (stream, error) {
	to := from
	if len(q.sort.Keys) > 0 {
		sorter, err := topk.New(from.schema, q.sort)
		if err != nil {
			return from, fmt.Errorf("--order-by: %w", err)
		}
		taken := filters.topRows(sorter)
		to.schema, to.each = sorter.Schema(), func(visit visitor) error { return sortRows(ctx, from, sorter, taken, visit) }
	}
	// With --limit 0 there is nothing to sort.
	if limit := q.sort.Limit; limit != nil && (len(q.sort.Keys) == 0 || *limit == 0) {
		to.each = func(visit visitor) error { return firstRows(from, int64(*limit), visit) }
	}
	return to, nil
}

func sortRows(ctx context.Context, from stream, sorter *topk.Sorter, taken func(), visit visitor) error {
	defer sorter.Close()
	err := from.each(func(batch arrow.RecordBatch) error {
		err := sorter.Add(ctx, batch)
		if err == nil {
			taken()
		}
		return err
	})
	if err != nil {
		return err
	}
	for {
		batch, err := sorter.Next(ctx)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		err = visit(batch)
		batch.Release()
		if err != nil {
			return err
		}
	}
}

var errEnough = errors.New("no more rows are wanted")

// firstRows stops the work as soon as it has n rows.
func firstRows(from stream, n int64, visit visitor) error {
	if n == 0 {
		return nil
	}
	err := from.each(func(batch arrow.RecordBatch) error {
		if batch.NumRows() < n {
			n -= batch.NumRows()
			return visit(batch)
		}
		last := batch.NewSlice(0, n)
		defer last.Release()
		if err := visit(last); err != nil {
			return err
		}
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
