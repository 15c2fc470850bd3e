package kernels_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/testkit/arrowgen"
	"github.com/blockagg/blockagg/internal/tuning"
)

// Runs of long strings of one length, and of nulls among zeros, differ in no length and no stored number.
func TestRunsEndWhereOnlyTextOrNullnessChanges(t *testing.T) {
	var long, zeros []string
	for i := range 900 {
		long = append(long, fmt.Sprintf("%q", paddedNumber(i/37%5, 40)))
		zeros = append(zeros, []string{"0", "null", "1e300"}[i/41%3])
	}
	for typ, values := range map[arrow.DataType][]string{texts: long, arrow.PrimitiveTypes.Float64: zeros} {
		in := inputOf(batchOf("k", parse(t, typ, "["+strings.Join(values, ",")+"]")))
		if mode := verify(t, in, countByKey, route{plan: single})[0].lastStats().KeyMode; mode != "runs" {
			t.Errorf("%s is grouped in mode %q", typ, mode)
		}
	}
}

func TestRunsAreFoundAmongScatteredNulls(t *testing.T) {
	const rows = 6000
	scattered := func(every int, value func(row int) string) string {
		values := make([]string, rows)
		for row := range values {
			if values[row] = value(row); row*row%101%every == 0 {
				values[row] = "null"
			}
		}
		return "[" + strings.Join(values, ",") + "]"
	}
	in := inputOf(cut(batchOf("a b v",
		parse(t, int64s, scattered(3, func(row int) string { return fmt.Sprint(row / 400 % 4) })),
		parse(t, texts, scattered(5, func(row int) string { return fmt.Sprintf("%q", paddedNumber(row/700, 30)) })),
		parse(t, int64s, scattered(7, func(row int) string { return fmt.Sprint(row) })),
	), 2000)...)
	for _, keys := range []string{"b", "a b"} {
		q := allByKey
		q.Keys = strings.Fields(keys)
		if modes := verify(t, in, q, everyRoute()...)[0].modes(); !slices.Contains(modes, "runs") {
			t.Errorf("by %s: the key modes were %q", keys, modes)
		}
	}
}

// The floats rule out the direct array, and the long strings make even short stretches pay.
func TestStretchesOfEveryType(t *testing.T) {
	layouts := []arrowgen.Layout{{SharedDictionary: true}, {Offset: 3, Garbage: true, UntidyDictionary: true}}
	q := allByKey
	q.Keys = []string{"k", "f", "long"}
	for seed, typ := range arrowgen.AllTypes {
		t.Run(typ.String(), func(t *testing.T) {
			var modes []string
			for _, nulls := range []arrowgen.Nulls{arrowgen.SomeNulls, arrowgen.MostNulls, arrowgen.NullGroups} {
				for _, layout := range layouts {
					in := generate(arrowgen.Table{
						Seed: uint64(seed), Pattern: arrowgen.Runs, Groups: 40, BatchRows: []int{70, 1100},
						Columns: []arrowgen.Column{
							{Name: "k", Type: typ, Key: true, Spread: arrowgen.Extremes, Nulls: nulls, Layout: layout},
							{Name: "f", Type: arrow.PrimitiveTypes.Float64, Key: true, Values: 2},
							{Name: "long", Type: texts, Key: true, Values: 1, Spread: arrowgen.HighBits},
							{Name: "v", Type: int64s, Nulls: nulls},
						},
					})
					aliased := route{plan: single, knobs: tuning.Knobs{SampleRows: 64}}
					modes = append(modes, verify(t, in, q, route{plan: single}, aliased)[0].modes()...)
				}
			}
			if !slices.Contains(modes, "runs") {
				t.Errorf("the key modes were %q", modes)
			}
		})
	}
}

// Strings are compared as one text, in which a change can lie at any place in a word, and a repeat can span two values.
func TestRunsEndAtAChangeInAnyByte(t *testing.T) {
	var values []string
	for _, size := range []int{0, 1, 2, 7, 8, 9, 31, 32, 33, 70} {
		plain := strings.Repeat("a", size)
		for at := range max(size, 1) {
			values = append(values, slices.Repeat([]string{plain}, 20+at%7)...)
			values = append(values, slices.Repeat([]string{plain[:at] + "b" + plain[min(at+1, size):]}, 1+at%3)...)
		}
	}
	in := inputOf(batchOf("k", parse(t, texts, `["`+strings.Join(values, `","`)+`"]`)))
	wantModes(t, verify(t, in, countByKey, singleRoutes(untuned)...), "runs")
}
