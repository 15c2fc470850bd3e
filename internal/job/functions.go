package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blockagg/blockagg/internal/expr"
	"github.com/blockagg/blockagg/kernels"
)

// A function is one way to call an aggregate. A name may have several, told apart by their number of columns.
type function struct {
	name    string
	columns int // 0 is (*)
	build   func(columns []string) kernels.Agg
}

var functions = []function{
	{"count", 0, func([]string) kernels.Agg { return kernels.CountAll() }},
	unary("count", kernels.Count),
	unary("sum", kernels.Sum),
	unary("mean", kernels.Mean),
	unary("avg", kernels.Mean),
	unary("min", kernels.Min),
	unary("max", kernels.Max),
}

func unary(name string, build func(column string) kernels.Agg) function {
	return function{name, 1, func(columns []string) kernels.Agg { return build(columns[0]) }}
}

func (f function) String() string {
	return expr.Call{Function: f.name, Columns: []string{"x", "y", "z"}[:f.columns]}.Name()
}

// Functions lists the aggregates as they are called, for help and messages.
func Functions() string { return listFunctions(functions, ", ") }

func listFunctions(list []function, separator string) string {
	var forms []string
	for _, f := range list {
		forms = append(forms, f.String())
	}
	return strings.Join(forms, separator)
}

func bind(call expr.Call) (kernels.Agg, error) {
	namesakes := slices.DeleteFunc(slices.Clone(functions), func(f function) bool { return f.name != call.Function })
	if len(namesakes) == 0 {
		return kernels.Agg{}, fmt.Errorf("unknown function %q; the functions are %s", call.Function, Functions())
	}
	for _, f := range namesakes {
		if f.columns == len(call.Columns) {
			return f.build(call.Columns).As(call.Name()), nil
		}
	}
	return kernels.Agg{}, fmt.Errorf("%s is called as %s", call.Function, listFunctions(namesakes, " or "))
}
