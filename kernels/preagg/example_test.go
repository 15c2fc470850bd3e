package preagg_test

import (
	"errors"
	"fmt"

	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/preagg"
)

// SELECT d.region, SUM(t.fare) FROM trips t JOIN drivers d USING (driver_id) GROUP BY d.region
func ExampleRewrite() {
	q := preagg.Query{
		Inner:       true,
		FactKeys:    []string{"driver_id"},
		Aggregation: kernels.Config{Keys: []string{"region"}, Aggs: []kernels.Agg{kernels.Sum("fare")}},
		Columns:     map[string]preagg.Expr{"region": {Dimension: true}, "fare": {Fact: []string{"fare"}}},
	}
	plan, err := preagg.Rewrite(q)
	fmt.Println("before the join:", plan.Partial.Keys, "after it:", plan.Final.Keys, "error:", err)

	q.Aggregation.Aggs = append(q.Aggregation.Aggs, kernels.Median("fare"))
	_, err = preagg.Rewrite(q)
	fmt.Println(errors.Is(err, preagg.Quantile), err)
	// Output:
	// before the join: [driver_id] after it: [region] error: <nil>
	// true an aggregate is a quantile: "median(fare)"
}
