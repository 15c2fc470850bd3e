package join

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/preagg"
)

var (
	errSeesZeros = errors.New("an expression after the join reads floats of the fact, whose zeros would lose their sign")
	errSpilled   = errors.New("a dimension has gone to disk")
)

// A selection is some columns under the names that a step gives them.
type selection struct {
	refs  []ref
	names []string
}

func (s *selection) add(r ref, name string) {
	if !slices.Contains(s.names, name) {
		s.refs, s.names = append(s.refs, r), append(s.names, name)
	}
}

// pushedPlan aggregates before the joins.
type pushedPlan struct {
	preagg.Plan
	input   selection // of Partial
	grouped []ref     // its output
	joined  selection // the input of Final
	// afterJoin makes the same of rows that were joined without it.
	afterJoin kernels.Config
	// leastReduction is the rows for each group from which Partial pays.
	leastReduction float64
}

// A describer puts a plan in the terms of package preagg. It gives the fact's columns names that no state or input has.
type describer struct {
	*plan
	refs      map[string]ref
	seesZeros bool
}

func (d *describer) name(r ref) string {
	name := fmt.Sprintf("%s\x00%d.%d", d.fields[r].Name, r.Table, r.Position)
	d.refs[name] = r
	return name
}

func isOfFact(r ref) bool { return r.Table == 0 }

// column describes one. What is computed of the fact alone, and cannot fail, is as good as its own.
func (d *describer) column(r ref) preagg.Expr {
	c := d.computationOf(r)
	switch {
	case c == nil && !isOfFact(r):
		return preagg.Expr{Dimension: true}
	case c == nil || !c.MayFail && !slices.ContainsFunc(c.reads, func(r ref) bool { return !isOfFact(r) }):
		return preagg.Expr{Fact: []string{d.name(r)}}
	}
	return d.expression(c.reads, c.MayFail)
}

func (d *describer) expression(reads []ref, mayFail bool) preagg.Expr {
	all := preagg.Expr{MayFail: mayFail}
	for _, r := range reads {
		part := d.column(r)
		all.Fact, all.Dimension, all.MayFail = append(all.Fact, part.Fact...), all.Dimension || part.Dimension, all.MayFail || part.MayFail
		d.seesZeros = d.seesZeros || isOfFact(r) && hasFloats(d.fields[r].Type)
	}
	return all
}

func hasFloats(typ arrow.DataType) bool {
	typ = column.StorageType(typ)
	nested, isNested := typ.(arrow.NestedType)
	return arrow.IsFloating(typ.ID()) || isNested && slices.ContainsFunc(nested.Fields(), func(f arrow.Field) bool { return hasFloats(f.Type) })
}

func (d *describer) query() preagg.Query {
	q := preagg.Query{KeepsFact: true, Aggregation: d.Aggregation, Columns: map[string]preagg.Expr{}}
	for _, s := range d.steps {
		for _, key := range s.keys {
			q.FactKeys = append(q.FactKeys, d.column(key).Fact...)
		}
		q.Conditions = append(q.Conditions, d.expression(s.tested, s.mayFail))
	}
	for i, name := range d.names {
		q.Columns[name] = d.column(d.outputs[i])
	}
	return q
}

func (p *plan) push() (*pushedPlan, error) {
	d := &describer{plan: p, refs: map[string]ref{}}
	rewritten, err := preagg.Rewrite(d.query())
	switch {
	case err != nil:
		return nil, err
	case rewritten.Filter != "":
		return nil, preagg.MayFail
	case d.seesZeros:
		return nil, errSeesZeros
	}
	pushed := &pushedPlan{Plan: rewritten, afterJoin: p.Aggregation}
	pushed.afterJoin.Step, pushed.afterJoin.MaxGroups, pushed.afterJoin.Sets, pushed.afterJoin.Aggs = kernels.Partial, 0, nil, pushed.Partial.Aggs
	output := func(name string) ref { return p.outputs[slices.Index(p.names, name)] }
	for _, name := range pushed.Partial.Keys {
		pushed.input.add(d.refs[name], name)
	}
	pushed.grouped = slices.Clone(pushed.input.refs)
	for _, name := range p.aggregated() {
		pushed.input.add(output(name), name)
	}
	// This fails only if a name of state is also that of a key.
	joined, err := outputOf(p.schemaOf(p.outputs, p.names), pushed.afterJoin)
	if err != nil {
		return nil, err
	}
	for i, field := range joined.Fields() {
		r := ref{Table: p.stateTable(), Position: i}
		if i < len(p.Aggregation.Keys) {
			r = output(field.Name)
		} else {
			p.fields[r], pushed.grouped = field, append(pushed.grouped, r)
		}
		pushed.joined.add(r, field.Name)
	}
	p.fields[p.weight()] = arrow.Field{Name: weightName, Type: arrow.PrimitiveTypes.Int64}
	pushed.leastReduction = p.leastReduction(p.schemaOf(p.factRefs, nil), p.schemaOf(pushed.grouped, nil))
	return pushed, nil
}
