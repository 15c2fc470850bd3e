package kernels_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/blockagg/blockagg/dispatch"
	"github.com/blockagg/blockagg/internal/testkit/oracle"
	"github.com/blockagg/blockagg/internal/tuning"
	"github.com/blockagg/blockagg/kernels"
)

// This file compares runs with the oracle and with written answers.

// tiny lowers every threshold, so that small inputs cross them all.
var tiny = tuning.Knobs{BlockBytes: 256, OutputBytes: 4096, SampleRows: 256, LocalBytes: 4096}

// A route is a plan with the settings that must not change its answer.
type route struct {
	name      string
	plan      plan
	tier      dispatch.Tier
	threads   int
	batchRows int
	knobs     tuning.Knobs
	checked   bool // run on a strictAllocator
}

func (r route) GoString() string {
	return fmt.Sprintf("%s on %v, %d threads, output batches of %d, %+v, checked allocator %t",
		r.name, r.tier, r.threads, r.batchRows, r.knobs, r.checked)
}

func everyRoute() []route {
	var routes []route
	for _, tier := range dispatch.Available() {
		routes = append(routes,
			route{name: "single", plan: single, tier: tier},
			route{name: "single", plan: single, tier: tier, knobs: tiny, checked: true},
			route{name: "staged", plan: staged, tier: tier},
			route{name: "polled", plan: polledPartial, tier: tier, knobs: tiny},
			route{name: "parallel", plan: parallel, tier: tier, threads: 3, knobs: tiny},
		)
	}
	return routes
}

// run returns output that stays valid until the test ends.
func (r route) run(t tester, in input, q oracle.Query) outcome {
	t.Helper()
	cfg := kernels.WithKnobs(configFor(q), r.knobs)
	cfg.Tier, cfg.Threads, cfg.BatchRows = r.tier, r.threads, r.batchRows
	if r.checked {
		cfg.Allocator = newStrictAllocator(t)
	}
	out := r.plan(t, in, cfg)
	t.Cleanup(out.release)
	for _, stats := range out.stats {
		if r.tier != (kernels.Config{}).Tier && stats.Tier != r.tier {
			t.Fatalf("%#v: ran on %v", r, stats.Tier)
		}
	}
	for _, batch := range out.batches {
		if r.batchRows > 0 && batch.NumRows() > int64(r.batchRows) {
			t.Fatalf("%#v: an output batch has %d rows", r, batch.NumRows())
		}
	}
	return out
}

func solve(t tester, in input, q oracle.Query) *oracle.Result {
	t.Helper()
	want, err := oracle.Run(in.schema, in.batches, q)
	must(t, err)
	return want
}

// differsFrom returns nil if the outcome is the oracle's, be that an overflow.
func (o outcome) differsFrom(want *oracle.Result) error {
	if len(want.Overflows) == 0 {
		if o.err != nil {
			return o.err
		}
		if o.shuffled {
			want = want.InAnyOrder()
		}
		return want.Check(o.schema, o.batches)
	}
	namedInError := func(name string) bool { return strings.Contains(o.err.Error(), name) }
	if !errors.Is(o.err, kernels.ErrOverflow) || !slices.ContainsFunc(want.Overflows, namedInError) {
		return fmt.Errorf("want an overflow in one of %q, got: %w", want.Overflows, o.err)
	}
	return nil
}

// verify runs the query on each route and compares it with the oracle. So that
// an overflow hides nothing, it then runs the query without those sums.
func verify(t tester, in input, q oracle.Query, routes ...route) []outcome {
	t.Helper()
	return verifyAgainst(t, solve(t, in, q), in, q, routes...)
}

func verifyAgainst(t tester, want *oracle.Result, in input, q oracle.Query, routes ...route) []outcome {
	t.Helper()
	if len(routes) == 0 {
		t.Fatalf("with no route, nothing is verified")
	}
	var outcomes []outcome
	for _, r := range routes {
		out := r.run(t, in, q)
		if err := out.differsFrom(want); err != nil {
			t.Fatalf("%#v\nover %s\n%v", r, in.schema, err)
		}
		outcomes = append(outcomes, out)
	}
	q.Aggs = slices.DeleteFunc(slices.Clone(q.Aggs), func(agg oracle.Agg) bool {
		return slices.Contains(want.Overflows, agg.Name)
	})
	if len(want.Overflows) > 0 && len(q.Keys)+len(q.Aggs) > 0 {
		return verify(t, in, q, routes...)
	}
	return outcomes
}

// expect checks every route against the oracle and against a written answer:
// the rows in key order, such as `["a" 2] [null 1]`.
func expect(t tester, in input, q oracle.Query, want string) {
	t.Helper()
	for _, out := range verify(t, in, q, everyRoute()...) {
		if got := out.text(); got != want {
			t.Fatalf("over %s\ngot  %s\nwant %s", in.schema, got, want)
		}
	}
}

// expectGroups checks every route against the oracle and a number of groups.
func expectGroups(t tester, in input, q oracle.Query, want int) {
	t.Helper()
	for _, out := range verify(t, in, q, everyRoute()...) {
		if got := rowsIn(out.batches); got != want {
			t.Fatalf("over %s\ngot %d groups, want %d", in.schema, got, want)
		}
	}
}

func (in input) text() string {
	rows := oracle.Rows(in.batches...)
	slices.SortFunc(rows, func(a, b []oracle.Value) int { return oracle.Compare(a, b) })
	lines := make([]string, len(rows))
	for i, row := range rows {
		lines[i] = oracle.Format(row)
	}
	return strings.Join(lines, " ")
}

// wantError checks an error's kind and that its text has all the given words.
func wantError(t tester, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("error %q does not mention %q", err, word)
		}
	}
}
