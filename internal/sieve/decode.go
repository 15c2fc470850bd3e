package sieve

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/keytype"
)

// Decode returns the filter that data encodes. It keeps no part of data, and takes memory in proportion to it.
func Decode(data []byte) (*Filter, error) {
	const header, checksum = len(magic) + 1, 4
	switch end := len(data) - checksum; {
	case len(data) > MaxEncodedBytes:
		return nil, fault.New(fault.ErrLimit, "the filter has %d bytes, and the limit is %d", len(data), MaxEncodedBytes)
	case end < header || !bytes.HasPrefix(data, []byte(magic)):
		return nil, fault.New(fault.ErrInvalidInput, "the data is not an encoded filter")
	case data[header-1] != Version:
		return nil, fault.New(fault.ErrUnsupported, "the filter has version %d, and this release reads version %d", data[header-1], Version)
	case crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]):
		return nil, fault.New(fault.ErrInvalidInput, "the filter is truncated or altered: its checksum is wrong")
	}
	d := decoder{rest: data[header : len(data)-checksum]}
	f := d.filter()
	if d.require(len(d.rest) == 0, "bytes follow its end"); d.err != nil {
		return nil, d.err
	}
	return f, nil
}

// decoder reads zeros after its first failure, so that only the end needs a check.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) require(holds bool, otherwise string) bool {
	if !holds && d.err == nil {
		d.rest, d.err = nil, fault.New(fault.ErrInvalidInput, "the filter is malformed: %s", otherwise)
	}
	return d.err == nil
}

func (d *decoder) take(n int) (taken []byte) {
	if d.require(n <= len(d.rest), "it ends early") {
		taken, d.rest = d.rest[:n], d.rest[n:]
	}
	return taken
}

// number reads an integer of so many bytes that may be at most most.
func (d *decoder) number(size int, most uint32, what string) uint32 {
	var padded [4]byte
	copy(padded[:], d.take(size))
	if n := binary.LittleEndian.Uint32(padded[:]); d.require(n <= most, what+" is out of range") {
		return n
	}
	return 0
}

func (d *decoder) flags(flags ...*bool) {
	packed := d.number(1, 1<<len(flags)-1, "a flag")
	for i, flag := range flags {
		*flag = packed>>i&1 != 0
	}
}

func (d *decoder) words(n int) []uint32 {
	data := d.take(4 * n)
	words := make([]uint32, len(data)/4)
	for i := range words {
		words[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return words
}

func (d *decoder) filter() *Filter {
	kind := d.number(1, kindBounds, "its kind")
	if kind == kindAll {
		return nil
	}
	columns := make([]Column, d.number(1, MaxColumns, "the number of columns"))
	for i := range columns {
		c := &columns[i]
		c.Class = keytype.Class(d.number(1, uint32(keytype.Struct), "a column's class"))
		d.flags(&c.Uint64)
		c.Scale = int32(d.number(4, ^uint32(0), "a scale"))
		d.require(!c.Uint64 || c.Domain == keytype.Domain{Class: keytype.Number}, "only an integer can be unsigned")
	}
	if !d.require(len(columns) > 0, "it has no column") {
		return nil
	}
	if kind == kindKeys {
		return d.keys(columns)
	}
	terms := make([]Term, d.number(1, MaxColumns, "the number of terms"))
	d.require(len(terms) > 0, "it has no term")
	for i := range terms {
		terms[i] = d.term(columns)
	}
	return &Filter{Columns: columns, Bounds: terms}
}

func (d *decoder) value(c Column) Value {
	v := Value(d.take(int(d.number(2, MaxValueBytes, "a value's size"))))
	switch {
	case c.isInteger():
		d.require(len(v) == integerBytes, "an integer has the wrong size")
	case c.Class == keytype.Float:
		d.require(len(v) == 8 && v == Float(v.Float()), "a float is not a rank")
	default:
		d.require(c.Ordered(), "a column with no order has a value")
	}
	return v
}

func (d *decoder) term(columns []Column) Term {
	term := make(Term, d.number(1, MaxColumns, "the number of steps"))
	for i := range term {
		step := &term[i]
		step.Column = int(d.number(1, uint32(len(columns)-1), "a step's column"))
		if d.flags(&step.Descending, &step.NullsFirst, &step.IsNull); !step.IsNull {
			step.Value = d.value(columns[step.Column])
		}
	}
	return term
}

func (d *decoder) valueRange(c Column) (r Range) {
	if d.flags(&r.Nulls, &r.NoValues, &r.HasLow, &r.HasHigh); r.HasLow {
		r.Low = d.value(c)
	}
	if r.HasHigh {
		r.High = d.value(c)
	}
	d.require(!r.HasLow || !r.HasHigh || r.Low <= r.High, "a range runs backwards")
	d.require(!r.NoValues || !r.HasLow && !r.HasHigh, "an empty range has an end")
	d.require(c.Class != keytype.Null || r.NoValues, "a column of nulls has values")
	for i := range d.number(2, MaxSetValues, "the size of a set") {
		value := d.value(c)
		d.require(r.HasLow && r.HasHigh && r.contains([]byte(value)) && (i == 0 || r.Values[i-1] < value), "a set is out of order or outside its range")
		r.Values = append(r.Values, value)
	}
	return r
}

func (d *decoder) keys(columns []Column) *Filter {
	k := new(Keys)
	for _, c := range columns {
		k.Ranges = append(k.Ranges, d.valueRange(c))
	}
	finer := d.number(1, testBloom, "its test")
	if !d.require(finer == testNone || !k.isSet(), "a set has another test") {
		return nil
	}
	switch finer {
	case testBitmap:
		if span, ok := k.integerSpan(columns); d.require(ok && span < 8*MaxTestBytes, "a bitmap needs one column of integers in a short range") {
			k.bitmap = d.words(int(span/32 + 1))
			d.require(len(k.bitmap) == 0 || k.bitmap[span/32]>>(span%32) <= 1, "a bitmap has bits past its range")
		}
	case testBloom:
		sizes, left := d.take(int(d.number(4, MaxPartitions, "the number of partitions"))), MaxTestBytes
		d.require(len(sizes) > 0, "it has no partition")
		for _, log := range sizes {
			if !d.require(log < 24 && blockBytes<<log <= left, "its Bloom filters are too large") {
				break
			}
			k.blooms, left = append(k.blooms, d.words(blockWords<<log)), left-blockBytes<<log
		}
	}
	if d.err != nil {
		return nil
	}
	return newKeysFilter(columns, k)
}
