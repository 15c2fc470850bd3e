package accumulators

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// op is a set of operations that have generated loops.
type op uint16

// The operations, in the order in which a loop takes their offsets.
const (
	opSum op = 1 << iota
	opDecimalSum
	opCompensatedSum
	opMin
	opMax
	opAnd
	opOr
	opXor
)

// partOf names the state of the operations whose state is their result.
var partOf = map[op]string{opMin: "min", opMax: "max", opAnd: "and", opOr: "or", opXor: "xor"}

// Package column has one kind for intervals of several fields, but each has an order of its own.
const (
	kindDayTime column.Kind = math.MaxUint8 - iota
	kindMonthDayNano
)

// keyOf says which loops apply ops to in's values.
func keyOf(ops op, in *input) foldKey {
	kind := in.Kind
	switch id := column.StorageType(in.field.Type).ID(); {
	case id == arrow.INTERVAL_DAY_TIME:
		kind = kindDayTime
	case id == arrow.INTERVAL_MONTH_DAY_NANO:
		kind = kindMonthDayNano
	case id == arrow.NULL:
		kind = column.Uint8 // any loops of its width will do, as they see no value
	case kind.IsSigned() && ops&(opAnd|opOr|opXor) != 0:
		kind += column.Uint8 - column.Int8
	}
	return foldKey{ops, kind}
}

type foldKey struct {
	ops  op
	kind column.Kind
}

// foldLoops is one operation's loops for one input type. data holds a value for each row.
type foldLoops struct {
	stateBytes int
	neutral    []byte
	// telltale means that the state's first word, or all of a shorter one, is zero only until its first value.
	telltale bool
	// reduce folds the values from ends[i-1] to ends[i] into rows[i].
	reduce func(rows []pass.Row, offset int, data []byte, ends []uint32)
	// absorb folds the state at fromOffset in from[i] into rows[i].
	absorb func(rows []pass.Row, offset int, from []pass.Row, fromOffset int)
	// finish writes each row's state as a value of the input type. Sums have none.
	finish func(rows []pass.Row, offset int, data []byte)
}

// offsets has the place in a row of each operation of a loop, and of its count or mark.
type offsets struct {
	states      [3]int
	count, mark int
}

// scatterLoops fold value i into rows[i], by each of a set of operations. Those with a telltale state have no marking.
type scatterLoops struct {
	plain, counting, marking func(rows []pass.Row, data []byte, at *offsets)
}

// fold is the state of one operation, which its input's tally updates.
type fold struct {
	*slot
	*foldLoops
	key foldKey
	// growth bounds what updates have added to the word of any one sum96.
	growth int64
}

func (s *set) foldOf(op op, in *input) *fold {
	t := s.tallyOf(in)
	for _, f := range t.folds {
		if f.key.ops == op {
			return f
		}
	}
	key := keyOf(op, in)
	t.folds = append(t.folds, &fold{slot: s.newSlot(folds[key].stateBytes), foldLoops: folds[key], key: key})
	return t.folds[len(t.folds)-1]
}
