package answer

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/bench/internal/workload"
)

// A record is one group in a form that hides each engine's choice of types:
//
//	mark uint32 | key length uint32 | key | a float64 for each aggregate or list element
//
// The slice may run on past the record's end.
type record []byte

const (
	headerBytes = 8
	valueBytes  = 8
	// nullValue is a NaN that no arithmetic produces.
	nullValue = 0x7ff8_6e75_6c6c_0000
)

// Each part of a key starts with one of these.
const (
	nullPart byte = iota
	integerPart
	stringPart
)

var order = binary.LittleEndian

func (r record) mark() uint32        { return order.Uint32(r) }
func (r record) setMark(mark uint32) { order.PutUint32(r, mark) }
func (r record) keyEnd() int         { return headerBytes + int(order.Uint32(r[4:])) }
func (r record) key() []byte         { return r[headerBytes:r.keyEnd()] }
func (r record) size(aggs int) int   { return r.keyEnd() + aggs*valueBytes }
func (r record) value(agg int) uint64 {
	return order.Uint64(r[r.keyEnd()+agg*valueBytes:])
}

func (r record) describeKey() string {
	var parts []string
	for key := r.key(); len(key) > 0; {
		kind := key[0]
		key = key[1:]
		switch kind {
		case nullPart:
			parts = append(parts, "null")
		case integerPart:
			parts = append(parts, strconv.FormatInt(int64(order.Uint64(key)), 10))
			key = key[8:]
		case stringPart:
			end := 4 + order.Uint32(key)
			parts = append(parts, strconv.Quote(string(key[4:end])))
			key = key[end:]
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func describeValue(bits uint64) string {
	if bits == nullValue {
		return "null"
	}
	return fmt.Sprint(math.Float64frombits(bits))
}

// appendRecords encodes a batch whose first columns are keys and whose others are aggregates.
func appendRecords(block []byte, batch arrow.RecordBatch, keys, values int) ([]byte, error) {
	var encoders []cellEncoder
	for i, column := range batch.Columns() {
		list, isList := column.(array.ListLike)
		switch {
		case i < keys:
			encoders = append(encoders, keyEncoder(column))
		case isList && longest(list) > workload.LargestN:
			return nil, fmt.Errorf("column %q has a list of %d values", batch.ColumnName(i), longest(list))
		case isList:
			for place := range workload.LargestN {
				encoders = append(encoders, elementEncoder(list, place))
			}
		default:
			encoders = append(encoders, valueEncoder(column))
		}
		if encoders[len(encoders)-1] == nil {
			return nil, fmt.Errorf("cannot compare column %q of type %s", batch.ColumnName(i), column.DataType())
		}
	}
	if len(encoders) != keys+values {
		return nil, fmt.Errorf("%d values in a row, but the query has %d", len(encoders), keys+values)
	}
	for row := range int(batch.NumRows()) {
		start := len(block)
		block = order.AppendUint64(block, 0)
		for _, encode := range encoders[:keys] {
			block = encode(block, row)
		}
		order.PutUint32(block[start+4:], uint32(len(block)-start-headerBytes))
		for _, encode := range encoders[keys:] {
			block = encode(block, row)
		}
	}
	return block, nil
}

type cellEncoder func(block []byte, row int) []byte

// keyEncoder returns nil for a type that no workload has as a key.
func keyEncoder(column arrow.Array) cellEncoder {
	var encode cellEncoder
	switch column := column.(type) {
	case *array.Int8:
		encode = integerKeys(column.Values())
	case *array.Int16:
		encode = integerKeys(column.Values())
	case *array.Int32:
		encode = integerKeys(column.Values())
	case *array.Int64:
		encode = integerKeys(column.Values())
	case *array.String:
		encode = func(block []byte, row int) []byte {
			text := column.Value(row)
			return append(order.AppendUint32(append(block, stringPart), uint32(len(text))), text...)
		}
	case *array.Dictionary:
		if encodeEntry := keyEncoder(column.Dictionary()); encodeEntry != nil {
			encode = func(block []byte, row int) []byte { return encodeEntry(block, column.GetValueIndex(row)) }
		}
	}
	return withNulls(column, []byte{nullPart}, encode)
}

func integerKeys[T arrow.IntType](values []T) cellEncoder {
	return func(block []byte, row int) []byte {
		return order.AppendUint64(append(block, integerPart), uint64(values[row]))
	}
}

// valueEncoder returns nil for a type that no workload has as a result.
func valueEncoder(column arrow.Array) cellEncoder {
	var encode cellEncoder
	switch column := column.(type) {
	case *array.Int32:
		encode = floatValues(column.Values())
	case *array.Int64:
		encode = floatValues(column.Values())
	case *array.Float64:
		encode = floatValues(column.Values())
	}
	return withNulls(column, order.AppendUint64(nil, nullValue), encode)
}

// elementEncoder writes a null where the list is too short.
func elementEncoder(list array.ListLike, place int) cellEncoder {
	encode := valueEncoder(list.ListValues())
	if encode == nil {
		return nil
	}
	return func(block []byte, row int) []byte {
		start, end := list.ValueOffsets(row)
		if list.IsNull(row) || place >= int(end-start) {
			return order.AppendUint64(block, nullValue)
		}
		return encode(block, int(start)+place)
	}
}

func longest(list array.ListLike) (length int) {
	for row := range list.Len() {
		start, end := list.ValueOffsets(row)
		length = max(length, int(end-start))
	}
	return length
}

// floatValues loses nothing, since the workloads' integer results are far below 2^53.
func floatValues[T int32 | int64 | float64](values []T) cellEncoder {
	return func(block []byte, row int) []byte {
		return order.AppendUint64(block, math.Float64bits(float64(values[row])))
	}
}

func withNulls(column arrow.Array, null []byte, encode cellEncoder) cellEncoder {
	if encode == nil || column.NullN() == 0 {
		return encode
	}
	return func(block []byte, row int) []byte {
		if column.IsNull(row) {
			return append(block, null...)
		}
		return encode(block, row)
	}
}
