package mapagg

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A numberer writes each row's group number to ids. It calls newGroup for a key that it has not seen.
type numberer func(keys []arrow.Array, ids []int32, newGroup func(row int) int32)

// newNumberer picks the cheapest map key that fits, so that the runtime's fast paths apply.
// Dictionary codes stand for their values, since all batches share one dictionary.
func newNumberer(keys []arrow.Array) numberer {
	switch {
	case len(keys) == 0:
		return oneGroup()
	case len(keys) == 1 && keys[0].DataType().ID() == arrow.STRING:
		return byOneColumn(strings.Clone, func(column arrow.Array, row int) string { return column.(*array.String).Value(row) })
	case len(keys) == 1:
		return byOneColumn(func(key int64) int64 { return key }, integerAt)
	}
	return byEncodedColumns()
}

func oneGroup() numberer {
	started := false
	return func(_ []arrow.Array, ids []int32, newGroup func(int) int32) {
		if !started {
			started = true
			newGroup(0)
		}
		clear(ids)
	}
}

func byOneColumn[K comparable](own func(K) K, keyAt func(arrow.Array, int) K) numberer {
	groups := map[K]int32{}
	nullGroup := int32(-1)
	return func(keys []arrow.Array, ids []int32, newGroup func(int) int32) {
		column, hasNulls := keys[0], keys[0].NullN() > 0
		for row := range ids {
			if hasNulls && column.IsNull(row) {
				if nullGroup < 0 {
					nullGroup = newGroup(row)
				}
				ids[row] = nullGroup
				continue
			}
			key := keyAt(column, row)
			id, ok := groups[key]
			if !ok {
				id = newGroup(row)
				groups[own(key)] = id
			}
			ids[row] = id
		}
	}
}

// byEncodedColumns allocates only for new groups: looking up string(bytes) does not copy.
func byEncodedColumns() numberer {
	groups := map[string]int32{}
	var key []byte
	return func(keys []arrow.Array, ids []int32, newGroup func(int) int32) {
		for row := range ids {
			key = key[:0]
			for _, column := range keys {
				key = appendKeyPart(key, column, row)
			}
			id, ok := groups[string(key)]
			if !ok {
				id = newGroup(row)
				groups[string(key)] = id
			}
			ids[row] = id
		}
	}
}

// appendKeyPart writes 0 for a null, or else a length or width plus one and then the value.
func appendKeyPart(key []byte, column arrow.Array, row int) []byte {
	if column.IsNull(row) {
		return append(key, 0)
	}
	switch column := column.(type) {
	case *array.String:
		text := column.Value(row)
		return append(binary.AppendUvarint(key, uint64(len(text)+1)), text...)
	case *array.Int64:
		return binary.LittleEndian.AppendUint64(append(key, 8+1), uint64(column.Value(row)))
	}
	return binary.LittleEndian.AppendUint32(append(key, 4+1), uint32(integerAt(column, row)))
}

func integerAt(column arrow.Array, row int) int64 {
	switch column := column.(type) {
	case *array.Int64:
		return column.Value(row)
	case *array.Int32:
		return int64(column.Value(row))
	case *array.Int16:
		return int64(column.Value(row))
	case *array.Int8:
		return int64(column.Value(row))
	case *array.Dictionary:
		return int64(column.GetValueIndex(row))
	}
	panic(fmt.Sprintf("the map baseline has no key of type %s", column.DataType()))
}
