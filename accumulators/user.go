package accumulators

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/pass"
)

// maxUserStateBytes keeps a pass's copies of a user's state small.
const maxUserStateBytes = 4096

// userFieldTypes has the Go types that a user's state can be made of. None holds a pointer.
var userFieldTypes = map[reflect.Kind]arrow.DataType{
	reflect.Bool: arrow.FixedWidthTypes.Boolean,
	reflect.Int8: arrow.PrimitiveTypes.Int8, reflect.Int16: arrow.PrimitiveTypes.Int16,
	reflect.Int32: arrow.PrimitiveTypes.Int32, reflect.Int64: arrow.PrimitiveTypes.Int64,
	reflect.Uint8: arrow.PrimitiveTypes.Uint8, reflect.Uint16: arrow.PrimitiveTypes.Uint16,
	reflect.Uint32: arrow.PrimitiveTypes.Uint32, reflect.Uint64: arrow.PrimitiveTypes.Uint64,
	reflect.Float32: arrow.PrimitiveTypes.Float32, reflect.Float64: arrow.PrimitiveTypes.Float64,
}

// userCell keeps a user's struct in each row. Each of its fields is a part.
type userCell struct {
	*slot
	*pass.User
	name    string
	merging bool
	inputs  []*input // the arguments, or one for each field
	fields  []reflect.StructField

	states, others pass.RowList
	incoming       []uint64
	args           column.Output
}

func planUser(p *planner) (err error) {
	user := p.agg.User
	switch {
	case user.Result == nil || user.Update == nil || user.Merge == nil || user.Finish == nil:
		return fault.New(fault.ErrConfig, "aggregate %q needs a Result, Update, Merge and Finish", p.agg.Name)
	case user.State.Kind() != reflect.Struct || user.State.NumField() == 0 || user.State.Size() > maxUserStateBytes:
		return fault.New(fault.ErrConfig, "the state of %q must be a struct with fields, of at most %d bytes", p.agg.Name, maxUserStateBytes)
	case len(p.agg.Args) == 0:
		return fault.New(fault.ErrConfig, "aggregate %q needs a column", p.agg.Name)
	}
	c := &userCell{slot: p.newSlot((int(user.State.Size()) + 7) &^ 7), User: user, name: p.agg.Name, merging: p.merging}
	for field := range user.State.Fields() {
		if err := c.planField(p, field); err != nil {
			return err
		}
	}
	if !p.merging {
		if c.inputs, err = p.args(len(p.agg.Args)); err != nil {
			return err
		}
	}
	p.cells, p.ordered = append(p.cells, c), true
	p.result(user.Result, true, c.emitResults)
	return nil
}

func (c *userCell) planField(p *planner, field reflect.StructField) error {
	typ, part := userFieldTypes[field.Type.Kind()], strings.ToLower(field.Name)
	if typ == nil {
		return fault.New(fault.ErrConfig, "field %s of the state of %q is a %s: it must be a bool or a number of fixed size", field.Name, c.name, field.Type)
	}
	c.fields = append(c.fields, field)
	p.part(part, typ, false, func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		size := int(field.Type.Size())
		return fixedArray(out, typ, len(g.Rows), nil, func(values []byte, from, to int) {
			for i, row := range g.Rows[from:to] {
				copy(values[i*size:], unsafe.Slice(pass.At[byte](row, c.offset+int(field.Offset)), size))
			}
		})
	})
	if !p.merging {
		return nil
	}
	in, err := p.typedPart(part, typ, checkNoNulls)
	c.inputs = append(c.inputs, in)
	return err
}

// call turns a failure of the user's code into an error that names the aggregate.
func (c *userCell) call(function func() error) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fault.FromPanic("aggregate "+c.name, recovered)
		}
	}()
	if err := function(); err != nil {
		return fault.FromPanic("aggregate "+c.name, err)
	}
	return nil
}

func (c *userCell) update(g *pass.Groups, rows int) error {
	valid := c.inputs[0].validRows(rows)
	if len(valid) == 0 {
		return nil
	}
	states := c.states.Pick(g.PerRow().Rows, valid, c.offset)
	if c.merging {
		return c.call(func() error { return c.Merge(states, c.incomingStates(rows)) })
	}
	defer c.args.Release()
	args := make([]arrow.Array, len(c.inputs))
	for i, in := range c.inputs {
		args[i] = array.MakeFromData(c.args.CopyRows(in.valueType(), &in.Reader, valid))
		defer args[i].Release()
	}
	return c.call(func() error { return c.Update(states, args) })
}

// incomingStates puts the window's state columns together as structs.
func (c *userCell) incomingStates(rows int) []pass.Row {
	data := cast.Bytes(column.Scratch(&c.incoming, rows*c.size/8))
	for i, field := range c.fields {
		values, size := c.inputs[i].Values(), int(field.Type.Size())
		for row := range rows {
			copy(data[row*c.size+int(field.Offset):][:size], values[row*size:])
		}
	}
	return c.others.Over(data, c.size)
}

func (c *userCell) emitResults(out *column.Output, typ arrow.DataType, g *pass.Groups) (data arrow.ArrayData) {
	err := c.call(func() error {
		allocator := out.Allocator
		if allocator == nil {
			allocator = memory.NewGoAllocator()
		}
		results := array.NewBuilder(allocator, typ)
		defer results.Release()
		if err := c.Finish(c.states.Pick(g.Rows, nil, c.offset), results); err != nil {
			return err
		}
		if results.Len() != len(g.Rows) {
			return fault.New(fault.ErrConfig, "Finish appended %d results for %d states", results.Len(), len(g.Rows))
		}
		data = out.Adopt(results.NewArray())
		return nil
	})
	if err != nil {
		out.Fail(err)
	}
	return data
}
