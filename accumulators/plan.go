package accumulators

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
)

// functions plans each function, from rows or from state.
var functions = map[string]func(*planner) error{
	"count": planCount,
	"sum":   planSum,
	"mean":  planMean,
	"min":   func(p *planner) error { return planExtreme(p, opMin) },
	"max":   func(p *planner) error { return planExtreme(p, opMax) },
}

// planner adds one aggregate's cells and outputs to a set.
type planner struct {
	*set
	agg pass.Agg
}

func (s *set) plan(agg pass.Agg) error {
	plan, ok := functions[agg.Func]
	if !ok {
		return fault.New(fault.ErrConfig, "no aggregate function %q: the functions are %s",
			agg.Func, strings.Join(slices.Sorted(maps.Keys(functions)), ", "))
	}
	return plan(&planner{s, agg})
}

// arg returns the aggregate's only argument.
func (p *planner) arg() (*input, error) {
	if len(p.agg.Args) != 1 {
		return nil, fault.New(fault.ErrConfig, "%s takes one column, not %d", p.agg.Func, len(p.agg.Args))
	}
	position, err := column.Find(p.schema, p.agg.Args[0])
	if err != nil {
		return nil, err
	}
	in := p.inputAt(position)
	if in.Kind == column.Unsupported {
		return nil, p.unsupported(in)
	}
	return in, nil
}

func (p *planner) unsupported(in *input) error {
	what := "column"
	if p.merging {
		what = "state column"
	}
	return fault.New(fault.ErrUnsupported, "%s cannot take %s %q of type %s", p.agg.Func, what, in.field.Name, in.field.Type)
}

// valueType is in's type without its encoding.
func (in *input) valueType() arrow.DataType { return column.ValueType(in.field.Type) }

func (p *planner) partName(part string) string { return p.agg.Name + "_" + part }

// statePart finds the state column of exactly one of the given parts.
func (p *planner) statePart(parts ...string) (in *input, part string, err error) {
	var wanted, present []string
	for _, candidate := range parts {
		name := p.partName(candidate)
		wanted = append(wanted, strconv.Quote(name))
		if p.schema.HasField(name) {
			present, part = append(present, strconv.Quote(name)), candidate
		}
	}
	switch len(present) {
	case 0:
		return nil, "", fault.New(fault.ErrConfig, "no state column %s: the columns are %s", strings.Join(wanted, " or "), column.Names(p.schema))
	case 1:
		position, err := column.Find(p.schema, p.partName(part))
		if err != nil {
			return nil, "", err
		}
		return p.inputAt(position), part, nil
	}
	return nil, "", fault.New(fault.ErrConfig, "the state of %q is ambiguous: there are columns %s", p.agg.Name, strings.Join(present, " and "))
}

// wantType checks the type of a state column.
func (p *planner) wantType(in *input, want arrow.DataType) error {
	if in.Kind == column.Unsupported || !arrow.TypeEqual(in.valueType(), want) {
		return fmt.Errorf("%w: it must be %s", p.unsupported(in), want)
	}
	return nil
}

func (p *planner) result(typ arrow.DataType, nullable bool, emit emitter) {
	p.results = append(p.results, output{field: arrow.Field{Name: p.agg.Name, Type: typ, Nullable: nullable}, emit: emit})
}

// part adds a state column. What it returns is valid until the next is added.
func (p *planner) part(part string, typ arrow.DataType, nullable bool, emit emitter) *output {
	p.parts = append(p.parts, output{field: arrow.Field{Name: p.partName(part), Type: typ, Nullable: nullable}, emit: emit})
	return &p.parts[len(p.parts)-1]
}

func checkNoNulls(in *input) error {
	if len(in.Nulls) > 0 {
		return errors.New("this state cannot be null")
	}
	return nil
}
