package kernels_test

import (
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/testkit/oracle"
	"github.com/blockagg/blockagg/kernels"
)

func TestLargeMeanDoesNotDrownTheVariance(t *testing.T) {
	for _, dataType := range []arrow.DataType{float64s, int64s, int32s, uint64s, wideSums} {
		for _, function := range []string{"var_samp", "stddev_samp"} {
			expectInAnyOrder(t, function, dataType, "1", "1000000001", "1000000002", "1000000003")
		}
	}
}

func TestSampleFormsNeedTwoValues(t *testing.T) {
	in := inputOf(batchOf("k v", parse(t, int64s, `[1, 1, 2]`), parse(t, float64s, `[5, null, null]`)))
	expect(t, in, groupBy("k", call("var_samp", "v"), call("stddev_samp", "v"), call("covar_samp", "v", "v")),
		"[1 null null null] [2 null null null]")
	expect(t, in, groupBy("k", call("var_pop", "v"), call("stddev_pop", "v"), call("covar_pop", "v", "v")),
		"[1 0 0 0] [2 null null null]")
}

func TestHugeMeanMergesWithAnEmptyState(t *testing.T) {
	q := groupBy("k", call("var_samp", "v"), call("stddev_pop", "v"), call("covar_pop", "v", "v"), call("corr", "v", "v"))
	partial := func(values ...string) arrow.RecordBatch {
		return runStep(t, inputOf(oneGroup(t, float64s, values...)), configFor(q), kernels.Partial, neverPolled).batches[0]
	}
	for _, value := range []string{"1e155", "-1.7e308"} {
		huge, empty := partial(value, value), partial("null")
		for _, states := range [][]arrow.RecordBatch{{huge, empty}, {empty, huge}, {huge, empty, huge}} {
			wantText(t, finish(t, q, states...), "[1 0 0 0 null]")
		}
	}
}

func TestCorrelationIsNullWhereAVarianceIsZero(t *testing.T) {
	const rows = 3000
	constant, rising := columnOf(float64s, slices.Repeat([]float64{0.1}, rows)...), intColumn(rows, func(row int) int64 { return int64(row) })
	for _, key := range []func(int) int64{func(row int) int64 { return int64(row % 2) }, func(row int) int64 { return int64(2 * row / rows) }} {
		in := inputOf(cut(batchOf("k x y", intColumn(rows, key), constant, rising), 700)...)
		expect(t, in, groupBy("k", call("corr", "x", "y"), call("corr", "y", "x"), call("corr", "y", "y")), "[0 null null 1] [1 null null 1]")
	}
}

func TestPairsSkipRowsWhereEitherIsNull(t *testing.T) {
	in := inputOf(batchOf("x y", parse(t, int32s, `[1, null, 3, 100]`), parse(t, float64s, `[8, 100, 4, null]`)))
	expect(t, in, groupBy("", call("covar_pop", "x", "y"), call("covar_samp", "y", "x"), call("corr", "x", "y")), "[-2 -4 -1]")
}

func TestSpreadOfAnInfinityIsNaN(t *testing.T) {
	for _, special := range []string{`"Inf"`, `"-Inf"`, `"NaN"`} {
		expectInAnyOrder(t, "var_pop", float64s, "NaN", special)
		expectInAnyOrder(t, "stddev_samp", float64s, "NaN", special, "1", "2")
	}
}

func TestCompensatedSumKeepsWhatRoundingLoses(t *testing.T) {
	expectInAnyOrder(t, "fsum", float64s, "1", "1e100", "1", "-1e100")
	expectInAnyOrder(t, "fsum", float64s, "2", "1e100", "1", "1", "-1e100")
	expectInAnyOrder(t, "fsum", arrow.PrimitiveTypes.Float32, "1", "1e30", "1", "-1e30")
}

func TestCompensatedSumOfInfinities(t *testing.T) {
	expectInAnyOrder(t, "fsum", float64s, "+Inf", `"Inf"`, "1", "-1e100")
	expectInAnyOrder(t, "fsum", float64s, "-Inf", `"-Inf"`, `"-Inf"`, "1")
	expectInAnyOrder(t, "fsum", float64s, "+Inf", "1.7e308", "1.7e308", "1")
	expectInAnyOrder(t, "fsum", float64s, "NaN", `"Inf"`, `"-Inf"`, "1")
	expectInAnyOrder(t, "fsum", float64s, "NaN", `"NaN"`, "1")
}

// Each case replaces one column of a good state.
func TestImpossibleNumericStateIsRefused(t *testing.T) {
	for _, c := range []struct {
		agg          oracle.Agg
		in           arrow.DataType
		part, values string
	}{
		{call("var_pop", "v"), float64s, "count", `[-1]`},
		{call("var_pop", "v"), float64s, "count", `[null]`},
		{call("var_samp", "v"), float64s, "mean", `[null]`},
		{call("stddev_pop", "v"), float64s, "m2", `[-1]`},
		{call("covar_pop", "v", "v"), float64s, "cxy", `[null]`},
		{call("corr", "v", "v"), float64s, "m2_x", `[-1]`},
		{call("corr", "v", "v"), float64s, "m2_y", `[-1]`},
		{call("fsum", "v"), float64s, "compensation", `[null]`},
		{call("fsum", "v"), float64s, "compensation", `["Inf"]`},
		{call("sum", "v"), wideSums, "carry", `[null]`},
		{call("mean", "v"), wideSums, "dsum", `[null]`},
		{call("mean", "v"), wideSums, "count", `[-1]`},
	} {
		q, name := groupBy("k", c.agg), c.agg.Name+"_"+c.part
		good := runStep(t, inputOf(oneGroup(t, c.in, "1", "2")), configFor(q), kernels.Partial, neverPolled).batches[0]
		at := good.Schema().FieldIndices(name)[0]
		bad, err := good.SetColumn(at, parse(t, good.Column(at).DataType(), c.values))
		must(t, err)
		agg := open(t, good.Schema(), stepConfig(q, kernels.Final))
		add(t, agg, good)
		wantError(t, agg.Add(t.Context(), bad), kernels.ErrInvalidInput, name)
		wantText(t, drain(t, agg), finish(t, q, good).text())
	}
}

func TestHugeCountsOfMomentsNeverWrap(t *testing.T) {
	zeros := parse(t, float64s, `[0, 0, 0]`)
	state := batchOf("k a_count a_mean a_m2", parse(t, int64s, `[1, 1, 1]`), parse(t, int64s, "["+maxInt64+","+maxInt64+",5]"), zeros, zeros)
	agg := open(t, state.Schema(), stepConfig(named("var_pop"), kernels.Final))
	wantError(t, agg.Add(t.Context(), state), kernels.ErrOverflow, "a_count")
}

// nistSets has the certified values of the univariate sets in NIST's Statistical Reference
// Datasets, and how many digits of the deviation Welford's method gets right.
var nistSets = []struct {
	name                    string
	mean, deviation, digits float64
}{
	{"Lew", -177.435, 277.332168044316, 15},
	{"Lottery", 518.958715596330, 291.699727470969, 15},
	{"PiDigits", 4.5348, 2.86733906028871, 15},
	{"Mavro", 2.001856, 0.000429123454003053, 12},
	{"Michelso", 299.8524, 0.0790105478190518, 12},
	{"NumAcc1", 10000002, 1, 15},
	{"NumAcc2", 1.2, 0.1, 15},
	{"NumAcc3", 1000000.2, 0.1, 9},
	{"NumAcc4", 10000000.2, 0.1, 8},
}

// correctDigits is the log relative error. A value that rounds to the certified one has all of its 15 digits.
func correctDigits(got, certified float64) float64 {
	if strconv.FormatFloat(got, 'e', 14, 64) == strconv.FormatFloat(certified, 'e', 14, 64) {
		return 15
	}
	return -math.Log10(math.Abs(got/certified - 1))
}

// nistRows has each set as a group, one after another.
func nistRows(t *testing.T) (keys []int64, values []float64) {
	for key, set := range nistSets {
		text, err := io.ReadAll(contentsOf(t, corpusFiles(t, "nist/"+set.name+".txt")[0]))
		must(t, err)
		for _, word := range strings.Fields(string(text)) {
			value, err := strconv.ParseFloat(word, 64)
			must(t, err)
			keys, values = append(keys, int64(key)), append(values, value)
		}
	}
	return keys, values
}

// interleave mixes the groups, and keeps the order within each.
func interleave(keys []int64, values []float64) arrow.RecordBatch {
	mixedKeys, mixed, taken := slices.Clone(keys), make([]float64, len(keys)), map[int64]int{}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(keys), func(i, j int) { mixedKeys[i], mixedKeys[j] = mixedKeys[j], mixedKeys[i] })
	for row, key := range mixedKeys {
		mixed[row] = values[slices.Index(keys, key)+taken[key]]
		taken[key]++
	}
	return batchOf("k v", columnOf(int64s, mixedKeys...), columnOf(float64s, mixed...))
}

func TestNISTSetsReachTheirDigits(t *testing.T) {
	keys, values := nistRows(t)
	q := groupBy("k", call("mean", "v"), call("stddev_samp", "v"))
	check := func(how string, out outcome, allowance float64) {
		t.Helper()
		must(t, out.err)
		rows := oracle.Rows(out.batches...)
		if len(rows) != len(nistSets) {
			t.Fatalf("%s: got %d groups", how, len(rows))
		}
		for _, row := range rows {
			key, err := strconv.Atoi(oracle.Format(row[0]))
			must(t, err)
			set := nistSets[key]
			if got := correctDigits(row[2].(float64), set.deviation); !(got >= set.digits-allowance) {
				t.Errorf("%s: the deviation of %s has %.1f digits, want %v", how, set.name, got, set.digits-allowance)
			}
			// A plain sum of a thousand values may lose two digits.
			if got := correctDigits(row[1].(float64), set.mean); !(got >= 13) {
				t.Errorf("%s: the mean of %s has %.1f digits", how, set.name, got)
			}
		}
	}
	for order, batch := range map[string]arrow.RecordBatch{
		"set by set":  batchOf("k v", columnOf(int64s, keys...), columnOf(float64s, values...)),
		"interleaved": interleave(keys, values),
	} {
		check(order+" in one pass", single(t, inputOf(batch), configFor(q)), 0)
		for _, rows := range []int64{7, 100, 1500} {
			for _, r := range everyRoute() {
				check(order+", "+r.GoString(), r.run(t, inputOf(cut(batch, rows)...), q), 1)
			}
		}
	}
}

func TestShapeSurvivesOutliersAndDrift(t *testing.T) {
	const rows = 5000
	for _, value := range []func(row int) int64{
		func(row int) int64 { return int64(row%7) + int64(max(1-row, 0))<<40 },
		func(row int) int64 { return int64(row*row%11) + int64(row/4097)<<40 },
		func(row int) int64 { return 1<<40 + int64(row*row) },
	} {
		verify(t, inputOf(cut(batchOf("v", intColumn(rows, value)), 700)...), groupBy("", call("skewness", "v"), call("kurtosis", "v")), everyRoute()...)
	}
	expectInAnyOrder(t, "skewness", float64s, "null", "1e300", "1e300", "1e300")
	expectInAnyOrder(t, "skewness", float64s, "NaN", `"Inf"`, "1", "2")
}
