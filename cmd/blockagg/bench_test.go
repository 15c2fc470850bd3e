package main

import (
	"strings"
	"testing"

	"github.com/blockagg/blockagg/dispatch"
)

func TestBench(t *testing.T) {
	f, quick := newFolder(t), "bench --filter Gather32/cache --time 1ms --count 2"
	table := f.pipe("", strings.Fields(quick)...)
	if !strings.Contains(table.stdout, "│ Gather32 ") || strings.Contains(table.stdout, "Gather64") || table.stderr != "" {
		t.Errorf("got %+v", table)
	}
	samples := f.pipe("", strings.Fields(quick+" --benchstat")...).stdout
	for _, tier := range dispatch.Available() {
		if strings.Count(samples, "BenchmarkGather32/size=cache/tier="+tier.String()) != 2 {
			t.Errorf("want 2 samples of %v in:\n%s", tier, samples)
		}
	}
}

func TestWrongBenchCalls(t *testing.T) {
	f := newFolder(t)
	for flag, cause := range map[string]string{
		"--filter=(":      "--filter",
		"--filter=Gibber": "no benchmark matches",
		"--time=0s":       "--time",
		"--time=soon":     "--time",
		"--count=0":       "--count",
	} {
		wantFailure(t, f.try("", "bench", flag), statusWrongCall, cause)
	}
}
