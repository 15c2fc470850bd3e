package kernels_test

import (
	"encoding/json"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
)

// This file holds the rows from which testdata/state-v1 was made, so none of it may change.

// fixtureColumns has a type of each family, with four values. Group a adds the first value twice in one batch and
// the second twice in the other, so that state passes the result's range, carries, or needs its compensation.
var fixtureColumns = []struct {
	name     string
	dataType arrow.DataType
	values   string
}{
	{"int8", arrow.PrimitiveTypes.Int8, `[127, -128, 5, 0]`},
	{"int64", int64s, `[9000000000000000000, -9000000000000000000, 7, -2]`},
	{"uint16", arrow.PrimitiveTypes.Uint16, `[65535, 0, 12, 6]`},
	{"uint64", uint64s, `[5000000000000000000, 1, 12, 6]`},
	{"float16", arrow.FixedWidthTypes.Float16, `[1024, -0.5, 3, 0.25]`},
	{"float32", arrow.PrimitiveTypes.Float32, `[1.5, -0.0, "NaN", "Inf"]`},
	{"float64", float64s, `[1e100, -1e100, 1, 0.1]`},
	{"decimal32", &arrow.Decimal32Type{Precision: 9, Scale: 2}, `["9999999.99", "-0.01", "1.25", "0"]`},
	{"decimal128", &arrow.Decimal128Type{Precision: 38, Scale: 3}, `["9e34", "-9e34", "1.125", "-7"]`},
	{"decimal256", &arrow.Decimal256Type{Precision: 76, Scale: 1}, `["9e74", "-9e74", "1.5", "-7"]`},
	{"bool", arrow.FixedWidthTypes.Boolean, `[true, false, true, true]`},
	{"date", arrow.FixedWidthTypes.Date32, `["2024-02-29", "1969-12-31", "2000-01-01", "1970-01-01"]`},
	{"timestamp", &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}, `[1700000000000001, -1, 86400000000, 0]`},
	{"interval", arrow.FixedWidthTypes.MonthDayNanoInterval, `[{"months": 1}, {"days": 40}, {"nanoseconds": -1}, {"months": 1, "days": -1}]`},
	{"string", texts, `["a string of more than sixteen bytes", "", "žluť", "fig"]`},
	{"view", arrow.BinaryTypes.StringView, `["a string of more than sixteen bytes", "", "žluť", "fig"]`},
	{"binary", arrow.BinaryTypes.LargeBinary, `["/wA=", "", "AA==", "AAA="]`},
	{"fixed", &arrow.FixedSizeBinaryType{ByteWidth: 3}, `["////", "AAAA", "YWJj", "YWJk"]`},
	{"dictionary", labels, `["pear", "", "fig", "a string of more than sixteen bytes"]`},
	{"extension", extensions.NewBool8Type(), `[true, false, true, true]`},
	{"list", arrow.ListOf(int64s), `[[1, 2], [], [null], [1]]`},
	{"struct", arrow.StructOf(arrow.Field{Name: "n", Type: int32s, Nullable: true}, arrow.Field{Name: "s", Type: texts, Nullable: true}),
		`[{"n": 1, "s": "x"}, {"n": null, "s": null}, {"n": 1, "s": ""}, {"n": -1, "s": "x"}]`},
	{"null", arrow.Null, `[null, null, null, null]`},
}

// fixtureRows returns two batches. Group c has no values, d has none in the first batch, and e has one.
func fixtureRows(t tester) input {
	const null = 4
	var batches []arrow.RecordBatch
	for _, part := range []struct {
		keys, y string
		picks   []int
	}{
		{`["a", "a", "a", "a", "b", "b", "c", "d", null]`, `[3, 9, 4, 1, 6, null, null, null, 2]`, []int{0, 2, 0, null, 2, 3, null, null, 3}},
		{`["d", "a", "a", "b", "c", "d", "e", null]`, `[15, 7, 11, 14, null, 16, 17, 10]`, []int{3, 1, 1, 3, null, 2, 2, null}},
	} {
		names, columns := "k y", []arrow.Array{parse(t, texts, part.keys), parse(t, int64s, part.y)}
		for _, c := range fixtureColumns {
			var values []json.RawMessage
			must(t, json.Unmarshal([]byte(c.values), &values))
			values = append(values, json.RawMessage("null"))
			var picked []string
			for _, pick := range part.picks {
				picked = append(picked, string(values[pick]))
			}
			names, columns = names+" "+c.name, append(columns, parse(t, c.dataType, "["+strings.Join(picked, ",")+"]"))
		}
		batches = append(batches, batchOf(names, columns...))
	}
	return inputOf(batches...)
}
