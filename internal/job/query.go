package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/blockagg/blockagg/internal/expr"
	"github.com/blockagg/blockagg/internal/scan"
	"github.com/blockagg/blockagg/kernels"
)

// A Query is a parsed GROUP BY, and how the library is to run it.
type Query struct {
	config kernels.Config
	calls  []expr.Call
}

// ParseQuery fills in the keys and aggregates of config from the values of --by and --agg.
func ParseQuery(by, aggs []string, config kernels.Config) (Query, error) {
	q := Query{config: config}
	for _, text := range by {
		keys, err := expr.ParseColumns(text)
		if err != nil {
			return Query{}, fmt.Errorf("--by '%s': %w", text, err)
		}
		q.config.Keys = append(q.config.Keys, keys...)
	}
	for _, text := range aggs {
		if err := q.addCalls(text); err != nil {
			return Query{}, fmt.Errorf("--agg '%s': %w", text, err)
		}
	}
	return q, nil
}

func (q *Query) addCalls(text string) error {
	calls, err := expr.ParseCalls(text)
	if err != nil {
		return err
	}
	for _, call := range calls {
		agg, err := bind(call)
		if err != nil {
			return err
		}
		q.calls, q.config.Aggs = append(q.calls, call), append(q.config.Aggs, agg)
	}
	return nil
}

// columns lists what must be read from the files, each column once.
func (q Query) columns(files []*scan.File) ([]scan.Column, error) {
	var values []string
	if q.config.Step == kernels.Intermediate || q.config.Step == kernels.Final {
		var err error
		if values, err = q.stateColumns(files); err != nil {
			return nil, err
		}
	} else {
		for _, call := range q.calls {
			values = append(values, call.Columns...)
		}
	}

	var columns []scan.Column
	for _, name := range slices.Concat(q.config.Keys, values) {
		// An aggregate's result type must not depend on how its column was stored.
		column := scan.Column{Name: name, AllowCodes: !slices.Contains(values, name)}
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	return columns, nil
}

// stateColumns picks the columns named like state that all files have. Only the
// library knows which parts an aggregate needs, so it is asked about each file.
func (q Query) stateColumns(files []*scan.File) ([]string, error) {
	for _, file := range files {
		for _, key := range q.config.Keys {
			if !file.Schema.HasField(key) {
				return nil, &scan.ColumnError{File: file, Name: key}
			}
		}
		trial, err := kernels.New(file.Schema, q.config)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
		if err := trial.Close(); err != nil {
			return nil, err
		}
	}

	var names []string
	for _, field := range files[0].Schema.Fields() {
		owns := func(call expr.Call) bool { return strings.HasPrefix(field.Name, call.Name()+"_") }
		lacks := func(file *scan.File) bool { return !file.Schema.HasField(field.Name) }
		if slices.ContainsFunc(q.calls, owns) && !slices.ContainsFunc(files, lacks) {
			names = append(names, field.Name)
		}
	}
	return names, nil
}
