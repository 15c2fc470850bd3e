package main

import (
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

var spillQuery = []string{"--by", "customer,price", "--agg", "count(*), median(quantity)"}

func TestMemorySpillsAndGivesTheSameAnswer(t *testing.T) {
	f := newFolder(t)
	f.pipe("", "sample", "--rows", "30000")
	want := f.result(append(spillQuery, "sample.parquet")...)
	before := f.names()
	got := f.run(append(spillQuery, "--memory", "1MiB", "--spill-dir", ".", "--stats", "-o", "out.csv", "sample.parquet")...)
	var stats struct {
		Peak    int64 `json:"peak_bytes"`
		Spilled int64 `json:"spilled_bytes"`
	}
	must(t, json.Unmarshal([]byte(got.stderr), &stats))
	if stats.Spilled == 0 || stats.Peak > 1<<20 {
		t.Errorf("got %s", got.stderr)
	}
	wantLines(t, sortedLines(f.read("out.csv")), want...)
	must(t, os.Remove(f.path("out.csv")))
	if left := f.names(); len(left) > len(before) {
		t.Errorf("%v is left", left)
	}
}

func TestWrongMemoryFlags(t *testing.T) {
	f := smallFolder(t)
	run := func(flags ...string) outcome {
		return f.try("", append([]string{"run", "--by", "k", "in.parquet"}, flags...)...)
	}
	wantFailure(t, run("--memory", "lots"), 2, "not a size")
	wantFailure(t, run("--spill-dir", "."), 2, "needs --memory")
	wantFailure(t, run("--memory", "1GiB", "--spill-dir", "missing"), 2, "missing")
	wantFailure(t, run("--memory", "1KiB"), 1, "1024 bytes")
}

func TestSignalsLeaveNoSpillFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send these signals")
	}
	f := newFolder(t)
	stream := f.pipe("", "sample", "--rows", "400000", "-o", "-").stdout
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		if signal.Ignored(sent) {
			continue // as in a background job; the command inherits that
		}
		var stderr strings.Builder
		command := f.command(append([]string{"run", "--memory", "1MiB", "--spill-dir", ".", "-o", "out.parquet", "-"}, spillQuery...)...)
		command.Stderr = &stderr
		stdin, err := command.StdinPipe()
		must(t, err)
		must(t, command.Start())
		// Once the pipe has taken all this, far more than the limit has been grouped. The stream never ends.
		_, err = io.WriteString(stdin, stream[:len(stream)-8])
		must(t, err)
		must(t, command.Process.Signal(sent))
		_ = command.Wait()
		wantFailure(t, outcome{stderr: stderr.String(), status: command.ProcessState.ExitCode()}, statusSignal+int(sent), "signal")
		wantLines(t, f.names())
	}
}
