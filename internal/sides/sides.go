// Package sides says which side of a join a column's name means.
package sides

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
)

// The qualifiers that may come before a name.
const (
	FactPrefix      = "fact."
	DimensionPrefix = "dim."
)

// Schemas are the two sides of a join.
type Schemas struct {
	Fact, Dimension *arrow.Schema
	// Shared lists the names that are joined to themselves. They mean the fact's column.
	Shared []string
}

// Place is where a column is.
type Place struct {
	InDimension bool
	Position    int
}

// Find resolves a name. One that a column has, as it stands, wins over a qualifier.
func (s Schemas) Find(name string) (Place, error) {
	inFact, inDimension := s.Fact.HasField(name), s.Dimension.HasField(name)
	if !inFact && !inDimension {
		if rest, ok := strings.CutPrefix(name, FactPrefix); ok {
			name, inFact = rest, true
		} else if rest, ok := strings.CutPrefix(name, DimensionPrefix); ok {
			name, inDimension = rest, true
		}
	}
	switch {
	case inFact && inDimension && !slices.Contains(s.Shared, name):
		return Place{}, fault.New(fault.ErrConfig, "both sides of the join have a column %q: write %q or %q", name, FactPrefix+name, DimensionPrefix+name)
	case inFact:
		position, err := column.Find(s.Fact, name)
		return Place{false, position}, err
	case inDimension:
		position, err := column.Find(s.Dimension, name)
		return Place{true, position}, err
	}
	return Place{}, fault.New(fault.ErrConfig, "no column %q: the fact side has %s, and the dimension %s", name, column.Names(s.Fact), column.Names(s.Dimension))
}

// Field returns the field at a place, under the given name.
func (s Schemas) Field(place Place, name string) arrow.Field {
	schema := s.Fact
	if place.InDimension {
		schema = s.Dimension
	}
	field := schema.Field(place.Position)
	field.Name = name
	return field
}

// All lists the columns of both sides, the shared ones once, with the names that they have in a joined row.
func (s Schemas) All() (names []string, places []Place) {
	for i, field := range s.Fact.Fields() {
		names, places = append(names, field.Name), append(places, Place{false, i})
	}
	for i, field := range s.Dimension.Fields() {
		if slices.Contains(s.Shared, field.Name) {
			continue
		}
		if s.Fact.HasField(field.Name) {
			field.Name = DimensionPrefix + field.Name
		}
		names, places = append(names, field.Name), append(places, Place{true, i})
	}
	return names, places
}
