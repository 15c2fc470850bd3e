package join

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/sides"
)

// shape is what probers read and write. One table can serve several: rows, and state.
type shape struct {
	keys   sideKeys
	schema *arrow.Schema
	// positions lists the fact columns that go to the output, in its order.
	positions  []int
	factFields []arrow.Field
	// fromDimension says for each output column which side's next column it is.
	fromDimension []bool
	// shares lets the output refer to the fact's buffers, where it is used at once and released.
	shares bool
}

// newShape needs the dimension's columns among places to be those that the table keeps.
func (t *Table) newShape(schemas sides.Schemas, names []string, places []sides.Place) (s *shape, err error) {
	s = new(shape)
	if s.keys, _, err = matchKeys(schemas.Fact, schemas.Dimension, t.cfg.On); err != nil {
		return nil, err
	}
	fields := make([]arrow.Field, len(places))
	for i, place := range places {
		fields[i] = schemas.Field(place, names[i])
		fields[i].Type, fields[i].Nullable = column.OutputType(fields[i].Type), true
		if s.fromDimension = append(s.fromDimension, place.InDimension); !place.InDimension {
			s.positions, s.factFields = append(s.positions, place.Position), append(s.factFields, fields[i])
		}
	}
	s.schema = arrow.NewSchema(fields, nil)
	return s, nil
}
