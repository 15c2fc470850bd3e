package workload

import "github.com/blockagg/blockagg/bench/internal/dataset"

// Join is a GROUP BY over an inner join. Its keys are columns of the dimension, and its aggregates read the fact.
type Join struct {
	Workload
	Fact, Dimension dataset.Spec
	On              string // the join key's name on both sides
}

// Trips totals fares by their driver's region. Each trip draws one of the drivers, whose ids have the given encoding.
func Trips(trips, drivers int, ids dataset.Encoding) Join {
	const on, regions = "driver_id", 50
	input := func(rows int, columns ...dataset.Column) dataset.Spec {
		return dataset.Spec{Columns: columns, Rows: rows, BatchRows: BatchRows}
	}
	fare := dataset.NewColumn("fare", dataset.Uniform(100_000_000), dataset.Millionths())
	region := dataset.NewColumn("region", dataset.Uniform(regions), dataset.Labels("region-", 2))
	return Join{
		Workload:  Workload{"trips", by(region), []Agg{of(Sum, fare), count}},
		Fact:      input(trips, dataset.NewColumn(on, dataset.Uniform(uint64(drivers)), ids), fare),
		Dimension: input(drivers, dataset.NewColumn(on, dataset.Distinct, ids), region),
		On:        on,
	}
}
