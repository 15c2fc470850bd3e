package loops

import (
	"github.com/dave/jennifer/jen"

	"github.com/blockagg/blockagg/gen/internal/spec"
)

// Planners writes:
//
//	var functions = map[string]func(*planner) error{
//		"sum": planSum,
//		"min": func(p *planner) error { return planExtreme(p, opMin) },
//	}
func Planners() *jen.File {
	table := jen.Dict{}
	for _, function := range spec.Functions {
		plan := id(function.Planner)
		if function.Variant != "" {
			plan = jen.Func().Params(id("p").Add(typeExpr("*planner"))).Error().Block(
				jen.Return(call(function.Planner, id("p"), id(function.Variant))),
			)
		}
		table[jen.Lit(function.Name)] = plan
	}
	f := newFile("accumulators")
	f.Comment("functions plans each function, from rows or from state.")
	f.Var().Id("functions").Op("=").Map(jen.String()).Func().Params(typeExpr("*planner")).Error().Values(table)
	return f
}
