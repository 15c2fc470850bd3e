package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/dispatch"
)

func TestEveryInputFormat(t *testing.T) {
	f := smallFolder(t)
	for _, extension := range binaryFormats {
		f.write("misnamed.csv", f.read("in"+extension))
		wantLines(t, f.result("--by", "k", "--agg", everyAgg, "misnamed.csv"), smallAnswer...)

		f.pipe(f.read("in"+extension), "run", "--by", "k", "--agg", everyAgg, "-o", "piped.csv", "-")
		wantLines(t, sortedLines(f.read("piped.csv")), smallAnswer...)
	}
}

func TestEveryOutputFormat(t *testing.T) {
	f := smallFolder(t)
	f.write("stdout", f.run("--by", "k", "--agg", everyAgg, "-o", "-", "in.parquet").stdout)
	names := []string{"stdout"}
	for _, extension := range binaryFormats {
		f.run("--by", "k", "--agg", everyAgg, "-o", "out"+extension, "in.parquet")
		names = append(names, "out"+extension)
	}
	for _, name := range names {
		text, _ := readAsCSV(t, f.path(name), strings.Split(everyNames, ",")...)
		wantLines(t, sortedLines(text), smallAnswer...)
	}
}

func TestTableIsTheDefault(t *testing.T) {
	got := smallFolder(t).run("--agg", "count(*) as n", "--agg", "mean(v)", "in.arrow")
	want := `┌───────┬─────────┐
│     n │ mean(v) │
│ int64 │ float64 │
├───────┼─────────┤
│     5 │    2.25 │
└───────┴─────────┘
1 row
`
	if got.stdout != want || got.stderr != "" {
		t.Errorf("got\n%s%s", got.stdout, got.stderr)
	}
}

func TestKeysOnlyAggregatesOnlyAndNoRows(t *testing.T) {
	f := smallFolder(t)
	for _, extension := range binaryFormats {
		f.writeRows("empty"+extension, "[]", keyField, valueField)
		wantLines(t, f.result("--by", "k", "in"+extension), "k", "", `""`, "a", "b")
		wantLines(t, f.result("--agg", "count(*)", "in"+extension), "count(*)", "5")
		wantLines(t, f.result("--agg", "count(*), sum(v)", "empty"+extension), "count(*),sum(v)", "0,")
		wantLines(t, f.result("--by", "k", "--agg", "sum(v)", "empty"+extension), "k,sum(v)")
	}
}

func TestQuotedNames(t *testing.T) {
	f := newFolder(t)
	f.writeRows("in.arrow", `[{"a, b": "x", "v": 1, "f(\"x\")": 2}]`,
		arrow.Field{Name: "a, b", Type: keyField.Type}, valueField, arrow.Field{Name: `f("x")`, Type: valueField.Type})
	got := f.result("--by", `"a, b"`, "--by", "v", "--agg", `SUM("f(""x"")") AS "the sum"`, "in.arrow")
	wantLines(t, got, `"a, b",v,the sum`, "x,1,2")
}

func TestSeveralUnlikeFiles(t *testing.T) {
	f := smallFolder(t)
	f.writeRows("other.arrows", `[{"extra": 1.5, "v": 100, "k": "a"}]`,
		arrow.Field{Name: "extra", Type: arrow.PrimitiveTypes.Float32}, arrow.Field{Name: "v", Type: valueField.Type}, keyField)
	for _, threads := range []string{"1", "3"} {
		got := f.result("--threads", threads, "--by", "k", "--agg", "sum(v)", "other.arrows", "in.parquet", "in.arrow")
		wantLines(t, got, "k,sum(v)", `"",10`, ",14", "a,94", "b,")
	}
}

func TestKeysKeepTheirDeclaredType(t *testing.T) {
	f := newFolder(t)
	// Enough repeats for the column to be read as dictionary codes.
	rows := "[" + strings.Repeat(`{"k": "YQ=="}, {"k": "Yg=="}, `, 500) + "{}]"
	for _, declared := range []arrow.DataType{
		arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.Binary, arrow.BinaryTypes.LargeBinary,
		&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: arrow.BinaryTypes.String},
	} {
		f.writeRows("in.parquet", rows, arrow.Field{Name: "k", Type: declared, Nullable: true})
		f.run("--by", "k", "--agg", "count(*) as n", "-o", "out.arrows", "in.parquet")
		text, schema := readAsCSV(t, f.path("out.arrows"), "k", "n")
		if !arrow.TypeEqual(schema.Field(0).Type, declared) {
			t.Errorf("%s came back as %s", declared, schema.Field(0).Type)
		}
		if id := declared.ID(); id == arrow.BINARY || id == arrow.LARGE_BINARY {
			wantLines(t, sortedLines(text), "k,n", ",1", "0x61,500", "0x62,500")
		} else {
			wantLines(t, sortedLines(text), "k,n", ",1", "YQ==,500", "Yg==,500")
		}
	}
}

func TestStepsAgreeWithOne(t *testing.T) {
	f := newFolder(t)
	query := func(step string, rest ...string) []string {
		const aggs = "count(*) as n, count(rating) as n_rated, sum(quantity), mean(rating), min(day), max(price)"
		return append([]string{"--step", step, "--by", "channel,customer", "--agg", aggs}, rest...)
	}
	var inputs, states []string
	for i, extension := range binaryFormats {
		input, state := fmt.Sprint("in", i, ".parquet"), "state"+extension
		f.pipe("", "sample", "--rows", "30000", "--seed", fmt.Sprint(i), "-o", input)
		f.run(query("partial", "-o", state, input)...)
		inputs, states = append(inputs, input), append(states, state)
	}
	want := f.result(query("single", inputs...)...)
	if len(want) < 9000 {
		t.Fatalf("only %d groups: the result should span batches", len(want))
	}
	wantLines(t, f.result(query("final", states...)...), want...)

	merged := f.run(query("intermediate", "-o", "-", states[0], states[1])...).stdout
	f.pipe(merged, append([]string{"run"}, query("final", "-o", "piped.csv", "-", states[2])...)...)
	wantLines(t, sortedLines(f.read("piped.csv")), want...)
}

func TestStatsOnEveryTier(t *testing.T) {
	f := smallFolder(t)
	for _, tier := range dispatch.Available() {
		got := f.run("--by", "k", "--agg", "sum(v)", "--stats", "--tier", tier.String(), "in.parquet")
		var stats map[string]any
		must(t, json.Unmarshal([]byte(got.stderr), &stats))
		peak, _ := stats["peak_bytes"].(float64)
		if stats["rows_in"] != 5.0 || stats["groups"] != 4.0 || stats["tier"] != tier.String() || peak <= 0 {
			t.Errorf("%s: got %s", tier, got.stderr)
		}
	}
}

func TestSampleThenRun(t *testing.T) {
	f := newFolder(t)
	f.pipe("", "sample", "--rows", "2000")
	got := f.run("--by", "product", "--agg", "count(*)", "sample.parquet")
	if !strings.Contains(got.stdout, "item-") || !strings.Contains(got.stdout, "rows shown") {
		t.Errorf("got\n%s", got.stdout)
	}
	stream := f.pipe("", "sample", "--rows", "2000", "-o", "-").stdout
	if got := f.pipe(stream, "run", "--agg", "count(*)", "-"); !strings.Contains(got.stdout, " 2000 ") {
		t.Errorf("got\n%s", got.stdout)
	}
}

func TestHelpAndVersion(t *testing.T) {
	f := newFolder(t)
	for args, want := range map[string]string{
		"--help":        "sample",
		"run --help":    "avg(x)",
		"sample --help": "--rows",
		"--version":     "blockagg ",
	} {
		if got := f.pipe("", strings.Fields(args)...); !strings.Contains(got.stdout, want) {
			t.Errorf("%s lacks %q:\n%s", args, want, got.stdout)
		}
	}
}
