package workload

import (
	"strconv"

	"github.com/blockagg/blockagg/bench/internal/dataset"
)

// The columns of the h2o group-by benchmark.
var (
	id1 = dataset.NewColumn("id1", dataset.Uniform(100), dataset.Labels("id", 3))
	id2 = dataset.NewColumn("id2", dataset.Uniform(100), dataset.Labels("id", 3))
	id3 = dataset.NewColumn("id3", dataset.Uniform(100_000), dataset.Labels("id", 10))
	id4 = dataset.NewColumn("id4", dataset.Uniform(100), dataset.Dense[int32]())
	id5 = dataset.NewColumn("id5", dataset.Uniform(100), dataset.Dense[int32]())
	id6 = dataset.NewColumn("id6", dataset.Uniform(100_000), dataset.Dense[int32]())
	v1  = dataset.NewColumn("v1", dataset.Uniform(5), dataset.Dense[int32]())
	v2  = dataset.NewColumn("v2", dataset.Uniform(15), dataset.Dense[int32]())
	v3  = dataset.NewColumn("v3", dataset.Uniform(100_000_000), dataset.Millionths())
)

var (
	count       = Agg{Func: Count}
	sumAndCount = []Agg{of(Sum, v3), count}
	visitors    = []Agg{of(CountDistinct, sparse("visitor", 1_000_000))}
)

// Workloads that the other subcommands share or use alone.
var (
	MillionKeys = oneKey("int-1m", dataset.Uniform(1_000_000), dataset.Sparse())
	AllDistinct = oneKey("int-10m", dataset.Distinct, dataset.Sparse())

	// Small has 500 groups, labelled as metrics are.
	Small = Workload{"small", by(
		dataset.NewColumn("service", dataset.Uniform(10), dataset.Labels("service-", 2)),
		dataset.NewColumn("region", dataset.Uniform(10), dataset.Labels("region-", 2)),
		dataset.NewColumn("status", dataset.Uniform(5), dataset.Labels("s", 2)),
	), sumAndCount}
)

// Standard is the set that the published figures cover.
var Standard = []Workload{
	{"q1", by(id1), []Agg{of(Sum, v1)}},
	{"q2", by(id1, id2), []Agg{of(Sum, v1)}},
	{"q3", by(id3), []Agg{of(Sum, v1), of(Mean, v3)}},
	{"q4", by(id4), []Agg{of(Mean, v1), of(Mean, v2), of(Mean, v3)}},
	{"q5", by(id6), []Agg{of(Sum, v1), of(Sum, v2), of(Sum, v3)}},
	{"q6", by(id4, id5), []Agg{of(Median, v3), of(Stddev, v3)}},
	{"q7", by(id3), []Agg{of(Max, v1), of(Min, v2)}},
	{"q8", by(id6), []Agg{of(Largest, v3)}},
	{"q9", by(id2, id4), []Agg{of(Corr, v1, v2)}},
	{"q10", by(id1, id2, id3, id4, id5, id6), sumAndCount},
	oneKey("int-1k", dataset.Uniform(1_000), dataset.Sparse()),
	oneKey("int-100k", dataset.Uniform(100_000), dataset.Sparse()),
	MillionKeys,
	AllDistinct,
	oneKey("few", dataset.Uniform(4), dataset.Sparse()),
	oneKey("zipf", dataset.Zipf(1_000_000, 1.1), dataset.Sparse()),
	oneKey("runs", dataset.Runs(100), dataset.Ascending()),
	oneKey("urls", dataset.Uniform(1_000_000), dataset.URLs()),
	{"nulls", by(id3.WithNulls(5)), []Agg{of(Sum, v1.WithNulls(5)), of(Mean, v3.WithNulls(5)), count}},
	{"dict", by(dictionary("id1", 100), dictionary("id2", 100)), []Agg{of(Sum, v1), count}},
	{"wide", MillionKeys.Keys, []Agg{
		of(Sum, v1), of(Sum, v2), of(Mean, v3), of(Min, v1), of(Max, v2), of(Min, v3), of(Max, v3), count,
	}},
	{"distinct-100", by(id4), visitors},
	{"distinct-100k", by(id6), visitors},
}

// Variants change widths, orders and null rates, to expose tuning that fits only the standard set.
var Variants = []Workload{
	{"no-keys", nil, []Agg{of(Sum, v1), of(Mean, v3), count}},
	oneKey("one-key", dataset.Uniform(1), dataset.Sparse()),
	oneKey("hot-key", dataset.Hot(1_000_000, 90), dataset.Sparse()),
	oneKey("int8", dataset.Uniform(100), dataset.Dense[int8]()),
	oneKey("int16", dataset.Uniform(30_000), dataset.Dense[int16]()),
	oneKey("int32-sparse", dataset.Uniform(300_000), dataset.Sparse32()),
	oneKey("dense-1m", dataset.Uniform(1_000_000), dataset.Dense[int64]()),
	oneKey("dense-5m", dataset.Uniform(5_000_000), dataset.Dense[int64]()),
	oneKey("serial", dataset.Distinct, dataset.Dense[int64]()),
	oneKey("cyclic", dataset.Cyclic(200_000), dataset.Sparse()),
	oneKey("short-runs", dataset.Runs(3), dataset.Ascending()),
	oneKey("string-runs", dataset.Runs(100), dataset.Labels("id", 10)),
	oneKey("string-24", dataset.Uniform(100_000), dataset.Labels("customer-", 15)),
	oneKey("string-36", dataset.Uniform(100_000), dataset.Labels("00000000-0000-4000-8000-", 12)),
	oneKey("urls-1k", dataset.Uniform(1_000), dataset.URLs()),
	{"two-ints", by(sparse("a", 500), sparse("b", 500)), sumAndCount},
	{"int-and-string", by(sparse("a", 1_000), id1), sumAndCount},
	{"dict-50k", by(dictionary("key", 50_000)), sumAndCount},
	{"nulls-1", by(id4.WithNulls(1), id5.WithNulls(1)), []Agg{of(Sum, v1.WithNulls(1)), count}},
	{"nulls-50", by(sparse("key", 100_000).WithNulls(50)), []Agg{of(Sum, v3.WithNulls(50)), of(Max, v2.WithNulls(50))}},
}

// SparseKeys is a sum and a count over sparse int64 keys in any distribution.
func SparseKeys(name string, draw dataset.Distribution) Workload {
	return oneKey(name, draw, dataset.Sparse())
}

func oneKey(name string, draw dataset.Distribution, encoding dataset.Encoding) Workload {
	return Workload{name, by(dataset.NewColumn("key", draw, encoding)), sumAndCount}
}

func sparse(name string, values uint64) dataset.Column {
	return dataset.NewColumn(name, dataset.Uniform(values), dataset.Sparse())
}

func dictionary(name string, values int) dataset.Column {
	labels := dataset.Labels("id", len(strconv.Itoa(values)))
	return dataset.NewColumn(name, dataset.Uniform(uint64(values)), dataset.Dictionary(labels, values))
}

func by(keys ...dataset.Column) []dataset.Column { return keys }

func of(f Func, args ...dataset.Column) Agg { return Agg{f, args} }
