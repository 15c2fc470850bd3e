package column

import (
	"errors"
	"fmt"
	"math"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"
)

var dictionaryIDs atomic.Uint64

func (c *Column) bindDictionary(data *array.Data, start int) error {
	if err := c.Indices.cut(data, start, c.length); err != nil {
		return err
	}
	dictionary, _ := data.Dictionary().(*array.Data)
	if dictionary == nil {
		return errors.New("its dictionary is missing")
	}
	if int64(dictionary.Len()) > math.MaxInt32 {
		return fmt.Errorf("its dictionary has %d entries, and the limit is %d", dictionary.Len(), math.MaxInt32)
	}
	changed, err := c.shared.bind(c.children[0], dictionary)
	if err != nil {
		return fmt.Errorf("dictionary: %w", err)
	}
	if changed {
		c.DictionaryID, c.entries = dictionaryIDs.Add(1), c.children[0]
		if dictionary.Len() == 0 {
			// Readers point null rows at entry 0, so there has to be one.
			c.entries = c.loneNull()
		}
	}
	return c.checkIndices(dictionary.Len())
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
			if (index < 0 || index > last) && !x.isNull(i) {
				return fmt.Errorf("index %d is outside its dictionary of %d entries", index, entries)
			}
		}
	}
	return nil
}

// Entries returns the entries of a dictionary column.
func (c *Column) Entries() *Column { return c.entries }

// Indices returns a window's indices into a dictionary column's entries, with 0
// beneath the null ones, which r.Nulls then lists. Only Seek may follow.
func (r *Reader) Indices(c *Column, w Window) []uint32 {
	r.at, r.Nulls = w, nil
	positions := Scratch(&r.positions, w.N)
	r.readIndices(positions, c.Indices)
	return positions
}
