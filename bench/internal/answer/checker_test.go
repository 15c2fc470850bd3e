package answer_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/bench/internal/answer"
	"github.com/blockagg/blockagg/bench/internal/dataset"
	"github.com/blockagg/blockagg/bench/internal/workload"
)

var query = workload.Workload{
	Keys: make([]dataset.Column, 2),
	Aggs: []workload.Agg{{Func: workload.Count}, {Func: workload.Mean, Args: []dataset.Column{{Name: "v"}}}},
}

const (
	plain    = `{"s": "a", "i": 1, "count": 5000000000000, "mean": 1.5}`
	zeros    = `{"s": "", "i": 0, "count": 1, "mean": 0}`
	nullKeys = `{"s": null, "i": null, "count": 2, "mean": null}`
)

func groups(text, integer arrow.DataType, rows ...string) answer.Source {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "s", Type: text, Nullable: true},
		{Name: "i", Type: integer, Nullable: true},
		{Name: "count", Type: arrow.PrimitiveTypes.Int64},
		{Name: "mean", Type: arrow.PrimitiveTypes.Float64, Nullable: true},
	}, nil)
	return sourceOf(schema, rows...)
}

// sourceOf gives each JSON object as a batch of its own.
func sourceOf(schema *arrow.Schema, rows ...string) answer.Source {
	return func(visit answer.Visit) error {
		for _, row := range rows {
			batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader("["+row+"]"))
			if err != nil {
				return err
			}
			if err := visit(batch); err != nil {
				return err
			}
		}
		return nil
	}
}

func newChecker(t *testing.T) *answer.Checker {
	checker := answer.NewChecker(query)
	t.Cleanup(func() {
		if err := checker.Close(); err != nil {
			t.Error(err)
		}
	})
	return checker
}

func TestCheckerTellsRightFromWrong(t *testing.T) {
	edit := func(row, from, to string) string { return strings.Replace(row, from, to, 1) }
	dictionary := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String}
	for _, test := range []struct {
		name      string
		rows      []string
		complaint string
	}{
		{"another order", []string{nullKeys, plain, zeros}, ""},
		{"rounding", []string{edit(plain, "1.5", "1.5000000000001"), zeros, nullKeys}, ""},
		{"wrong float", []string{edit(plain, "1.5", "1.500001"), zeros, nullKeys}, `("a", 1): mean(v) is 1.500001, but first has 1.5`},
		{"count off by one", []string{edit(plain, "000,", "001,"), zeros, nullKeys}, "count(*) is"},
		{"zero for null", []string{plain, zeros, edit(nullKeys, `"mean": null`, `"mean": 0`)}, "is 0, but first has null"},
		{"null for zero", []string{plain, edit(zeros, `"mean": 0`, `"mean": null`), nullKeys}, "is null, but first has 0"},
		{"null key for empty", []string{plain, edit(zeros, `""`, "null"), nullKeys}, "(null, 0) is unknown"},
		{"wrong key", []string{edit(plain, `"a"`, `"b"`), zeros, nullKeys}, `("b", 1) is unknown`},
		{"missing group", []string{plain, zeros}, "2 groups, but first has 3"},
		{"one group in place of another", []string{plain, zeros, zeros}, "appears twice"},
		{"nothing", nil, "0 groups"},
	} {
		t.Run(test.name, func(t *testing.T) {
			checker := newChecker(t)
			first := groups(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64, plain, zeros, nullKeys)
			for _, name := range []string{"first", "again"} {
				if err := checker.Check(name, first); err != nil {
					t.Fatal(err)
				}
			}
			err := checker.Check("other", groups(dictionary, arrow.PrimitiveTypes.Int16, test.rows...))
			if test.complaint == "" && err != nil {
				t.Fatalf("a right answer was refused: %v", err)
			}
			if test.complaint != "" && (err == nil || !strings.Contains(err.Error(), test.complaint)) {
				t.Fatalf("got %v, want an error with %q", err, test.complaint)
			}
		})
	}
}

func TestFirstAnswerMayNotRepeatAGroup(t *testing.T) {
	err := newChecker(t).Check("first", groups(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64, plain, zeros, plain))
	if err == nil || !strings.Contains(err.Error(), "appears twice") {
		t.Fatalf("got %v, want a repeated group", err)
	}
}

func TestListsAndCorrelationsAreCompared(t *testing.T) {
	v := dataset.Column{Name: "v"}
	w := workload.Workload{Aggs: []workload.Agg{
		{Func: workload.Largest, Args: []dataset.Column{v}}, {Func: workload.Corr, Args: []dataset.Column{v, v}},
	}}
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "top", Type: arrow.ListOf(arrow.PrimitiveTypes.Float64)}, {Name: "corr", Type: arrow.PrimitiveTypes.Float64},
	}, nil)
	const right = `{"top": [3, 2], "corr": 0}`
	for row, agrees := range map[string]bool{
		`{"top": [3, 2], "corr": 1e-17}`: true,
		`{"top": [3, 2], "corr": 1e-6}`:  false,
		`{"top": [2, 3], "corr": 0}`:     false,
		`{"top": [3], "corr": 0}`:        false,
		`{"top": [3, 2, 1], "corr": 0}`:  false,
	} {
		if err := answer.Agree(w, "first", sourceOf(schema, right), sourceOf(schema, row)); (err == nil) != agrees {
			t.Errorf("%s beside %s: got %v", row, right, err)
		}
	}
}
