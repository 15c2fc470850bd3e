package kernels_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/dispatch"
	"github.com/blockagg/blockagg/internal/testkit/arrowgen"
	"github.com/blockagg/blockagg/internal/tuning"
	"github.com/blockagg/blockagg/kernels"
)

// singleRoutes is the Single step on each tier, with each of the knobs.
func singleRoutes(knobs ...tuning.Knobs) []route {
	var routes []route
	for _, tier := range dispatch.Available() {
		for _, k := range knobs {
			routes = append(routes, route{name: "single", plan: single, tier: tier, knobs: k})
		}
	}
	return routes
}

var (
	untuned   = tuning.Knobs{}
	colliding = tuning.Knobs{ConstantHash: true, BlockBytes: tiny.BlockBytes}
)

func wantModes(t tester, outcomes []outcome, want ...string) {
	t.Helper()
	for _, out := range outcomes {
		if !slices.Equal(out.modes(), want) {
			t.Fatalf("key modes were %q, want %q", out.modes(), want)
		}
	}
}

func TestKeyModeFollowsTheData(t *testing.T) {
	routes := singleRoutes(untuned, tiny, colliding)
	for _, shape := range keyShapes {
		t.Run(shape.name, func(t *testing.T) {
			scattered := generate(shape.table(arrowgen.Uniform, 200, 2, 2048))
			wantModes(t, verify(t, scattered, allByKey, routes...), shape.mode)
		})
	}
	t.Run("runs", func(t *testing.T) {
		wantModes(t, verify(t, generate(sparseInts.table(arrowgen.Runs, 200, 2, 2048)), allByKey, routes...), "runs")
	})
	t.Run("no keys", func(t *testing.T) {
		wantModes(t, verify(t, denseInts.distinct(2, 2048), groupBy("", allByKey.Aggs...), routes...), "none")
	})
}

func TestGroupSurvivesGrowthAndEachChangeOfMode(t *testing.T) {
	const rows = 1500
	marker := batchOf("a b", columnOf[int64](int64s, 1), withNulls(parse(t, texts, `["beneath"]`), 0))
	stage := func(spacing int64, length int) arrow.RecordBatch {
		return batchOf("a b",
			intColumn(rows, func(row int) int64 { return 2 + int64(row)*spacing }),
			textColumn(rows, func(row int) string { return strings.Repeat("x", length*(row%2)) }))
	}
	stages := []arrow.RecordBatch{stage(1, 0), stage(1, 3), stage(1<<20, 7), stage(1<<50, 8), stage(3, 15), stage(5, 16), stage(7, 300)}
	// The second round looks up, in the last mode, what each earlier mode stored.
	in := inputOf(slices.Concat([]arrow.RecordBatch{marker}, stages, stages, []arrow.RecordBatch{marker})...)
	q := groupBy("a b", countAll)
	for _, out := range verify(t, in, q, singleRoutes(untuned, tiny)...) {
		if !strings.HasPrefix(out.text(), "[1 null 2] ") {
			t.Errorf("the first group is %.20s", out.text())
		}
		if modes := out.modes(); !slices.Contains(modes, "packed") || !slices.Contains(modes, "arena") {
			t.Errorf("key modes were %q", modes)
		}
	}
}

func TestIntegerRangesThatWidenLate(t *testing.T) {
	const rows = 1100
	marker := batchOf("a b", columnOf[int64](int64s, 1), withNulls(columnOf[int64](int64s, 7), 0))
	in := inputOf(marker)
	for _, spacing := range []int64{1, -1, 30, -1000, 1 << 24, -1 << 52, 1} {
		in.batches = append(in.batches, batchOf("a b",
			intColumn(rows, func(row int) int64 { return int64(row%50) * spacing }),
			intColumn(rows, func(row int) int64 { return int64(row%7) * -spacing })), marker)
	}
	for _, out := range verify(t, in, groupBy("a b", countAll), singleRoutes(untuned, tiny)...) {
		if modes := out.modes(); modes[0] != "direct" || !slices.Contains(modes, "packed") {
			t.Errorf("key modes were %q", modes)
		}
	}
}

func TestFirstNullArrivesAfterManyBlocks(t *testing.T) {
	for _, shape := range keyShapes {
		table := shape.table(arrowgen.Uniform, 3000, 6, 1000)
		table.Columns[0].Nulls, table.Columns[1].Nulls = arrowgen.LateNulls, arrowgen.LateNulls
		in := generate(table)
		if early, late := in.batches[3].Column(0).NullN(), in.batches[4].Column(0).NullN(); early != 0 || late == 0 {
			t.Fatalf("%d early and %d late nulls", early, late)
		}
		verify(t, in, allByKey, singleRoutes(untuned, tiny)...)
	}
}

func probesAfter(t tester, in input, knobs tuning.Knobs) float64 {
	t.Helper()
	agg := open(t, in.schema, kernels.WithKnobs(configFor(countByKey), knobs))
	add(t, agg, in.batches...)
	if mode := agg.Stats().KeyMode; mode != "packed" && mode != "arena" {
		t.Fatalf("key mode %q uses no hash index", mode)
	}
	return kernels.Probes(agg)
}

// ordinaryProbes is above the mean probe length of a well mixed, full index.
const ordinaryProbes = 1.5

func TestConstantHashReallyCollides(t *testing.T) {
	if probes := probesAfter(t, sparseInts.distinct(1, 500), colliding); probes < 10*ordinaryProbes {
		t.Errorf("%v probes a key", probes)
	}
}

func TestPatternedKeysHaveOrdinaryProbeLengths(t *testing.T) {
	const rows = 30_000
	inputs := map[string]input{
		"long shared prefix": inputOf(batchOf("k", textColumn(rows, func(row int) string { return paddedNumber(row, 200) }))),
		"long shared suffix": inputOf(batchOf("k", textColumn(rows, func(row int) string {
			return paddedNumber(row, 5) + strings.Repeat("x", 200)
		}))),
		"last bytes of 15": inputOf(batchOf("k", textColumn(rows, func(row int) string { return paddedNumber(row, 15) }))),
		"whole floats": generate(arrowgen.Table{
			Pattern: arrowgen.Distinct, BatchRows: []int{rows}, Columns: []arrowgen.Column{arrowgen.Key("k", float64s)},
		}),
	}
	for name, shift := range map[string]int{"bits from 16": 16, "bits from 32": 32, "top bits": 49} {
		inputs[name] = inputOf(batchOf("k", intColumn(rows, func(row int) int64 { return int64(row) << shift })))
	}
	for _, shape := range []keyShape{sparseInts, longStrings} {
		first := single(t, shape.distinct(1, rows), configFor(countByKey))
		inputs["output of an aggregator of "+shape.name] = first.input
	}
	inputs["one partition of 8,192"] = onePartition(t, 8192, 1500)
	for name, in := range inputs {
		if probes := probesAfter(t, in, untuned); probes < 1 || probes > ordinaryProbes {
			t.Errorf("%s: %v probes a key", name, probes)
		}
	}
}

// onePartition returns the first rows integers that fall in partition 0.
func onePartition(t *testing.T, partitions, rows int) input {
	var keys []int64
	var homes []uint32
	for first := int64(0); len(keys) < rows; first += 1 << 16 {
		batch := batchOf("k", intColumn(1<<16, func(row int) int64 { return first + int64(row) }))
		p, err := kernels.NewPartitioner(batch.Schema(), []string{"k"})
		if err == nil {
			homes, err = p.Partition(homes[:0], batch, partitions)
		}
		if err != nil {
			t.Fatal(err)
		}
		for row, home := range homes {
			if home == 0 {
				keys = append(keys, first+int64(row))
			}
		}
	}
	return inputOf(batchOf("k", intColumn(rows, func(row int) int64 { return keys[row] })))
}

// A float beside a dictionary rules the direct array out. The second half has other codes for the same strings.
func TestCodesStandForStringsBesideOtherKeys(t *testing.T) {
	for _, pattern := range []arrowgen.Pattern{arrowgen.Uniform, arrowgen.Runs} {
		table := codedStrings.table(pattern, 40, 10, 500)
		table.Columns[0].Nulls = arrowgen.SomeNulls
		table.Columns = append(table.Columns, arrowgen.Key("f", arrow.PrimitiveTypes.Float64))
		in := generate(table)
		table.Seed, table.Groups = table.Seed+1, 60
		in.batches = append(in.batches, generate(table).batches...)
		out := verify(t, in, groupBy("k f", countAll, call("sum", "v")), route{plan: single, knobs: tuning.Knobs{SampleRows: 64}})[0]
		if pattern == arrowgen.Uniform && out.lastStats().KeyMode != "codes" {
			t.Errorf("the key modes were %q", out.modes())
		}
	}
}
