package column

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/simd"
)

// Column is a checked view of some rows of an array. It borrows the array, and
// retains only a dictionary. Between calls of Bind, any number of Readers may read it at once.
type Column struct {
	Layout
	flat     // the values; for a dictionary column, its entries
	name     string
	routines simd.Routines

	// Indices is the index column of a dictionary column, and otherwise nil.
	Indices *Column
	// DictionaryID is unique in the process, and changes when the entries do.
	DictionaryID uint64
	dictionary   arrow.ArrayData
	codes        []uint32
}

// flat is an array without encoding, cut to its rows.
type flat struct {
	length    int
	values    []byte // fixed-width values, the bits of a Bool, or offsets
	text      []byte // what the offsets point into
	validity  []byte // nil if no value is null
	bitOffset int    // of the first row, in validity and in a Bool's values
}

var dictionaryIDs atomic.Uint64

// New returns an unbound column for a field whose layout is supported.
func New(field arrow.Field, routines simd.Routines) *Column {
	c := &Column{Layout: LayoutOf(field.Type), name: field.Name, routines: routines}
	if dictionary, ok := field.Type.(*arrow.DictionaryType); ok {
		c.Indices = New(arrow.Field{Name: field.Name, Type: dictionary.IndexType}, routines)
	}
	return c
}

// Len returns the number of values, or of a dictionary's entries.
func (c *Column) Len() int { return c.length }

// MayHaveNulls reports whether any row can be null.
func (c *Column) MayHaveNulls() bool {
	return c.validity != nil || c.Indices != nil && c.Indices.validity != nil
}

// Invalid returns an invalid-input error that names the column.
func (c *Column) Invalid(cause error) error {
	return fault.New(fault.ErrInvalidInput, "column %q: %w", c.name, cause)
}

// Bind checks n rows of data from row start, and makes them the column's rows.
func (c *Column) Bind(arrayData arrow.ArrayData, start, n int) error {
	var err error
	if data, _ := arrayData.(*array.Data); data == nil {
		err = errors.New("it has no data: it may have been released")
	} else if c.Indices != nil {
		err = c.bindDictionary(data, start, n)
	} else if err = c.cut(&c.flat, data, start, n); err == nil {
		err = c.checkOffsets(&c.flat)
	}
	if err != nil {
		return c.Invalid(err)
	}
	return nil
}

// Release lets go of the array and its dictionary.
func (c *Column) Release() {
	if c.dictionary != nil {
		c.dictionary.Release()
	}
	if c.Indices != nil {
		c.Indices.Release()
	}
	c.dictionary, c.flat = nil, flat{}
}

func buffer(data *array.Data, i int) []byte {
	if buffers := data.Buffers(); i < len(buffers) && buffers[i] != nil {
		return buffers[i].Bytes()
	}
	return nil
}

// cut sets f to rows of data, in constant time.
func (l Layout) cut(f *flat, data *array.Data, start, n int) (err error) {
	if data.Offset() < 0 || data.Len() < start+n || data.Offset() > math.MaxInt-8-data.Len() {
		return fmt.Errorf("%d rows are needed of an array with offset %d and length %d", start+n, data.Offset(), data.Len())
	}
	if n == 0 {
		*f = flat{}
		return nil
	}
	first := data.Offset() + start
	f.length, f.bitOffset, f.validity = n, first%8, nil
	if validity := buffer(data, 0); data.NullN() > 0 || data.NullN() < 0 && len(validity) > 0 {
		if f.validity, err = section("validity", validity, first/8, (first+n+7)/8, 1); err != nil {
			return err
		}
	}
	switch values := buffer(data, 1); {
	case l.Kind == Bool:
		f.values, err = section("values", values, first/8, (first+n+7)/8, 1)
	case l.Kind.IsBytes():
		f.values, err = section("offsets", values, first, first+n+1, l.Width)
		f.text = buffer(data, 2)
	default:
		f.values, err = section("values", values, first, first+n, l.Width)
	}
	return err
}

func section(what string, data []byte, from, to, width int) ([]byte, error) {
	if overflow, size := bits.Mul(uint(to), uint(width)); overflow != 0 || size > uint(len(data)) {
		return nil, fmt.Errorf("the %s buffer has %d bytes, too few for its rows", what, len(data))
	}
	return data[from*width : to*width], nil
}

// checkOffsets checks null rows too: the format requires their offsets to be in order.
func (c *Column) checkOffsets(f *flat) error {
	switch {
	case f.length == 0:
		return nil
	case c.Kind == Bytes:
		return checkOffsets(cast.Slice[int32](f.values), c.routines.Ascending32(cast.Slice[int32](f.values)), len(f.text))
	case c.Kind == LargeBytes:
		return checkOffsets(cast.Slice[int64](f.values), c.routines.Ascending64(cast.Slice[int64](f.values)), len(f.text))
	}
	return nil
}

func checkOffsets[T int32 | int64](offsets []T, ascending bool, size int) error {
	switch first, last := offsets[0], offsets[len(offsets)-1]; {
	case !ascending:
		return errors.New("its offsets run backwards")
	case first < 0:
		return fmt.Errorf("offset %d is negative", first)
	case int64(last) > int64(size):
		return fmt.Errorf("offset %d is past the end of its data, %d", last, size)
	}
	return nil
}

func (c *Column) bindDictionary(data *array.Data, start, n int) (err error) {
	if err = c.Indices.cut(&c.Indices.flat, data, start, n); err != nil || n == 0 {
		return err
	}
	dictionary, _ := data.Dictionary().(*array.Data)
	if dictionary == nil {
		return errors.New("its dictionary is missing")
	}
	if int64(dictionary.Len()) > math.MaxInt32 {
		return fmt.Errorf("its dictionary has %d entries, and the limit is %d", dictionary.Len(), math.MaxInt32)
	}
	var entries flat
	if err := c.cut(&entries, dictionary, 0, max(dictionary.Len(), 0)); err != nil {
		return fmt.Errorf("dictionary: %w", err)
	}
	if entries.length == 0 {
		// Readers point null rows at entry 0, so there has to be one.
		entries = flat{length: 1, values: make([]byte, 2*c.Width), validity: []byte{0}}
	}
	if c.dictionary == nil || !entries.equal(c.flat) {
		if err := c.checkOffsets(&entries); err != nil {
			return fmt.Errorf("dictionary: %w", err)
		}
		c.DictionaryID = dictionaryIDs.Add(1)
	}
	// Retaining the dictionary keeps it unchanged until the next batch's is compared with it.
	dictionary.Retain()
	if c.dictionary != nil {
		c.dictionary.Release()
	}
	c.dictionary, c.flat = dictionary, entries
	return c.checkIndices(dictionary.Len())
}

// equal takes constant time for the same buffers.
func (f flat) equal(g flat) bool {
	return f.length == g.length && f.bitOffset == g.bitOffset &&
		bytes.Equal(f.values, g.values) && bytes.Equal(f.text, g.text) && bytes.Equal(f.validity, g.validity)
}

// checkIndices ignores null rows, beneath which the format allows anything.
func (c *Column) checkIndices(entries int) error {
	x := c.Indices
	last := int64(entries - 1)
	if x.Kind.IsSigned() {
		last = min(last, 1<<(8*x.Width-1)-1)
	}
	for start := 0; start < x.length; start += PassRows {
		n := min(PassRows, x.length-start)
		if last >= 0 && c.routines.RangeCodes(Scratch(&c.codes, n), x.values[start*x.Width:], x.Width, 0, uint32(last), 0) {
			continue
		}
		for i := start; i < start+n; i++ {
			index := x.Integer(x.values, i)
			if (index < 0 || index > last) && (x.validity == nil || bitutil.BitIsSet(x.validity, x.bitOffset+i)) {
				return fmt.Errorf("index %d is outside its dictionary of %d entries", index, entries)
			}
		}
	}
	return nil
}

// Integer returns value i of integers in layout l. A uint64 keeps its bits.
func (l Layout) Integer(values []byte, i int) int64 {
	var value uint64
	switch l.Width {
	case 1:
		value = uint64(values[i])
	case 2:
		value = uint64(cast.Slice[uint16](values)[i])
	case 4:
		value = uint64(cast.Slice[uint32](values)[i])
	default:
		value = cast.Slice[uint64](values)[i]
	}
	if unused := 64 - 8*l.Width; l.Kind.IsSigned() {
		return int64(value<<unused) >> unused
	}
	return int64(value)
}

// IntegerBytes returns value in layout l, using scratch.
func (l Layout) IntegerBytes(scratch *[8]byte, value uint64) []byte {
	switch l.Width {
	case 1:
		scratch[0] = byte(value)
	case 2:
		binary.NativeEndian.PutUint16(scratch[:], uint16(value))
	case 4:
		binary.NativeEndian.PutUint32(scratch[:], uint32(value))
	default:
		binary.NativeEndian.PutUint64(scratch[:], value)
	}
	return scratch[:l.Width]
}
