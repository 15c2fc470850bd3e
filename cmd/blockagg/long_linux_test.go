package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func TestLongInputsStayNearTheMemoryLimit(t *testing.T) {
	if os.Getenv("BLOCKAGG_LONG") == "" {
		t.Skip("BLOCKAGG_LONG is not set")
	}
	const stride = 1_000_003
	t.Run("50M integers", func(t *testing.T) {
		checkUnderLimit(t, arrow.PrimitiveTypes.Int64, 50_000_000,
			func(b array.Builder, n int) { b.(*array.Int64Builder).Append(int64(n) * stride) },
			func(keys arrow.Array, row int) int { return int(keys.(*array.Int64).Value(row) / stride) })
	})
	padding := strings.Repeat("x", 118)
	t.Run("2 GiB of strings", func(t *testing.T) {
		checkUnderLimit(t, arrow.BinaryTypes.String, 1<<24,
			func(b array.Builder, n int) { b.(*array.StringBuilder).Append(fmt.Sprintf("%010d%s", n, padding)) },
			func(keys arrow.Array, row int) int {
				n, err := strconv.Atoi(strings.TrimSuffix(keys.(*array.String).Value(row), padding))
				must(t, err)
				return n
			})
	})
}

// checkUnderLimit pipes distinct keys through the command, and expects each back once with its own number as its sum.
func checkUnderLimit(t *testing.T, typ arrow.DataType, rows int, appendKey func(array.Builder, int), numberOf func(arrow.Array, int) int) {
	command := newFolder(t).command("run", "--by", "k", "--agg", "sum(v), count(*)", "--memory", "256MiB", "-o", "-", "-")
	command.Stderr = os.Stderr
	stdin, err := command.StdinPipe()
	must(t, err)
	stdout, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())

	schema := arrow.NewSchema([]arrow.Field{{Name: "k", Type: typ}, {Name: "v", Type: arrow.PrimitiveTypes.Float64}}, nil)
	writer, builder := ipc.NewWriter(stdin, ipc.WithSchema(schema)), array.NewRecordBuilder(memory.DefaultAllocator, schema)
	for n := range rows {
		appendKey(builder.Field(0), n)
		if builder.Field(1).(*array.Float64Builder).Append(float64(n)); n%8192 == 8191 || n == rows-1 {
			must(t, writer.Write(builder.NewRecordBatch()))
		}
	}
	must(t, writer.Close())
	must(t, stdin.Close())

	reader, err := ipc.NewReader(stdout)
	must(t, err)
	seen, groups := make([]bool, rows), 0
	for reader.Next() {
		batch := reader.RecordBatch()
		sums, counts := batch.Column(1).(*array.Float64), batch.Column(2).(*array.Int64)
		for row := range sums.Len() {
			n := numberOf(batch.Column(0), row)
			if seen[n] || sums.Value(row) != float64(n) || counts.Value(row) != 1 {
				t.Fatalf("key %d: seen before %t, sum %v, count %d", n, seen[n], sums.Value(row), counts.Value(row))
			}
			seen[n], groups = true, groups+1
		}
	}
	must(t, reader.Err())
	must(t, command.Wait())
	resident := int64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) >> 10 //nolint:unconvert // It is an int32 on 32-bit CPUs.
	if t.Logf("peak resident memory: %d MiB", resident); groups != rows || resident >= 512 {
		t.Errorf("%d of %d groups came back, within %d MiB", groups, rows, resident)
	}
}
