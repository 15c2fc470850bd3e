package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// inOrder is result, with the rows as they were written.
func (f folder) inOrder(args ...string) []string {
	f.t.Helper()
	f.run(append([]string{"-o", "result.csv"}, args...)...)
	return strings.Split(strings.TrimSuffix(f.read("result.csv"), "\n"), "\n")
}

func TestOrderAndLimitOfGroups(t *testing.T) {
	f := smallFolder(t)
	query := func(args ...string) []string {
		return f.inOrder(append(args, "--by", "k", "--agg", "count(*) as n, sum(v)", "in.parquet")...)[1:]
	}
	wantLines(t, query("--order-by", "sum(v) desc"), ",1,7", `"",1,5`, "a,2,-3", "b,1,")
	wantLines(t, query("--order-by", "n desc, k nulls first", "--limit", "3"), "a,2,-3", ",1,7", `"",1,5`)
	wantLines(t, query("--order-by", "n", "--order-by", "k desc", "--limit", "2"), "b,1,", `"",1,5`)
	wantLines(t, query("--order-by", "n", "--limit", "0"))
	for limit, want := range map[string]int{"0": 0, "3": 3, "99": 4} {
		if got := query("--limit", limit); len(got) != want {
			t.Errorf("--limit %s gave %q", limit, got)
		}
	}
}

func TestOrderAndLimitOfRows(t *testing.T) {
	f := smallFolder(t)
	for _, extension := range binaryFormats {
		wantLines(t, f.inOrder("--order-by", "k desc", "in"+extension), "k,v", "b,", "a,1", "a,-4", `"",5`, ",7")
		wantLines(t, f.inOrder("--order-by", "v nulls first", "--limit", "2", "in"+extension), "k,v", "b,", "a,-4")
		wantLines(t, f.inOrder("--limit", "2", "in"+extension), "k,v", "a,1", `"",5`)
	}
}

func TestLimitAloneStopsBeforeLaterDamage(t *testing.T) {
	f := smallFolder(t)
	whole := f.read("in.arrows")
	f.write("cut.arrows", whole[:len(whole)-20])
	wantLines(t, f.inOrder("--threads", "3", "--limit", "1", "in.parquet", "cut.arrows"), "k,v", "a,1")
	wantFailure(t, f.try("", "run", "--threads", "3", "--limit", "6", "in.parquet", "cut.arrows"), statusFailure, "truncated")
}

// risingFiles writes Parquet files of many row groups, in which v counts the rows and k is v/7.
func risingFiles(f folder, files, rowsEach int) (names []string) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "k", Type: valueField.Type}, valueField}, nil)
	for i := range files {
		builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
		for row := i * rowsEach; row < (i+1)*rowsEach; row++ {
			builder.Field(0).(*array.Int64Builder).Append(int64(row / 7))
			builder.Field(1).(*array.Int64Builder).Append(int64(row))
		}
		var content strings.Builder
		table := array.NewTableFromRecords(schema, []arrow.RecordBatch{builder.NewRecordBatch()})
		must(f.t, pqarrow.WriteTable(table, &content, 50, nil, pqarrow.DefaultWriterProps()))
		names = append(names, fmt.Sprint(i, ".parquet"))
		f.write(names[i], content.String())
	}
	return names
}

func TestRowsKeepTheirOrderOnSeveralThreads(t *testing.T) {
	f := newFolder(t)
	files, want := risingFiles(f, 3, 3500), []string{"k,v"}
	for row := range 3 * 3500 {
		want = append(want, fmt.Sprintf("%d,%d", row/7, row))
	}
	wantLines(t, f.inOrder(append(files, "--threads", "5", "--limit", "10000")...), want[:10001]...)
	wantLines(t, f.inOrder(append(files, "--threads", "5", "--order-by", "k")...), want...)
}

func TestSortedInput(t *testing.T) {
	f := newFolder(t)
	files, want := risingFiles(f, 3, 3500), []string{"k,n,min(v)"}
	for k := range 1500 {
		want = append(want, fmt.Sprintf("%d,7,%d", k, 7*k))
	}
	query := []string{"--threads", "5", "--sorted", "--by", "k", "--agg", "count(*) as n, min(v)"}
	wantLines(t, f.inOrder(slices.Concat(query, files)...), want...)
	wantLines(t, f.inOrder(slices.Concat(query, files, []string{"--limit", "2"})...), want[:3]...)
	wantFailure(t, f.try("", slices.Concat([]string{"run"}, query, []string{files[1], files[0]})...), statusFailure, "sorted")

	f.writeRows("falling.arrow", `[{}, {"v": 2}, {"v": 2}, {"v": 1}]`, valueField)
	wantLines(t, f.inOrder("--sorted", "--by", "v desc nulls first", "--agg", "count(*)", "falling.arrow"), "v,count(*)", ",1", "2,2", "1,1")
}
