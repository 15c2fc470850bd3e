package kernels_test

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/arrowgen"
	"github.com/blockagg/blockagg/internal/oracle"
	"github.com/blockagg/blockagg/internal/tuning"
	"github.com/blockagg/blockagg/kernels"
)

// This file lists what the library supports. The property, layout and corpus
// tests cover whatever is added here.

var keyTypes = slices.Concat(arrowgen.Integers, arrowgen.Strings, arrowgen.Floats, arrowgen.Booleans,
	arrowgen.Dates, arrowgen.Timestamps, arrowgen.Dictionaries, []arrow.DataType{&arrow.Decimal128Type{Precision: 38, Scale: 10}})

var (
	numberTypes  = slices.Concat(arrowgen.Integers, arrowgen.Floats)
	orderedTypes = slices.Concat(numberTypes, arrowgen.Dates, arrowgen.Timestamps)
)

// alsoEncoded adds the dictionaries whose values are of the listed types.
func alsoEncoded(plain []arrow.DataType) []arrow.DataType {
	all := slices.Clone(plain)
	for _, dictionary := range arrowgen.Dictionaries {
		if hasKind(plain, dictionary.(*arrow.DictionaryType).ValueType) {
			all = append(all, dictionary)
		}
	}
	return all
}

type function struct {
	name   string // in the oracle
	inputs []arrow.DataType
	build  func(column string) kernels.Agg
}

var functions = []function{
	{"sum", alsoEncoded(numberTypes), kernels.Sum},
	{"mean", alsoEncoded(numberTypes), kernels.Mean},
	{"min", alsoEncoded(orderedTypes), kernels.Min},
	{"max", alsoEncoded(orderedTypes), kernels.Max},
	{"count", keyTypes, kernels.Count},
	{"count_all", nil, func(string) kernels.Agg { return kernels.CountAll() }},
}

// hasKind reports whether the list has a type that differs from dataType at
// most in parameters such as a unit or an index width.
func hasKind(list []arrow.DataType, dataType arrow.DataType) bool {
	if dictionary, ok := dataType.(*arrow.DictionaryType); ok && !hasKind(list, dictionary.ValueType) {
		return false
	}
	return slices.ContainsFunc(list, func(listed arrow.DataType) bool { return listed.ID() == dataType.ID() })
}

// call describes one aggregate to the oracle, under the library's default name.
func call(name, column string) oracle.Agg {
	return oracle.Agg{Name: name + "(" + column + ")", Func: name, Columns: []string{column}}
}

var countAll = oracle.Agg{Name: "count(*)", Func: "count_all"}

// everyCall applies each function that takes the column's type.
func everyCall(column string, dataType arrow.DataType) []oracle.Agg {
	var aggs []oracle.Agg
	for _, f := range functions {
		if hasKind(f.inputs, dataType) {
			aggs = append(aggs, call(f.name, column))
		}
	}
	return aggs
}

// configFor puts the oracle's query to the library.
func configFor(q oracle.Query) kernels.Config {
	cfg := kernels.WithKnobs(kernels.Config{Keys: q.Keys}, tuning.Knobs{})
	for _, agg := range q.Aggs {
		f := functions[slices.IndexFunc(functions, func(f function) bool { return f.name == agg.Func })]
		column := ""
		if len(agg.Columns) > 0 {
			column = agg.Columns[0]
		}
		cfg.Aggs = append(cfg.Aggs, f.build(column).As(agg.Name))
	}
	return cfg
}
