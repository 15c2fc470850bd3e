package accumulators

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// op is an operation that has generated loops.
type op string

const (
	opSum            op = "sum"
	opWideSum        op = "wide_sum"
	opDecimalSum     op = "decimal_sum"
	opCompensatedSum op = "compensated_sum"
	opMin            op = "min"
	opMax            op = "max"
	opAnd            op = "and"
	opOr             op = "or"
	opXor            op = "xor"
)

// Package column has one kind for intervals of several fields, but each has an order of its own.
const (
	kindDayTime column.Kind = math.MaxUint8 - iota
	kindMonthDayNano
)

// loopsFor returns the loops of op for in's values, or nil.
func loopsFor(op op, in *input) *foldLoops {
	kind := in.Kind
	switch id := column.StorageType(in.field.Type).ID(); {
	case id == arrow.INTERVAL_DAY_TIME:
		kind = kindDayTime
	case id == arrow.INTERVAL_MONTH_DAY_NANO:
		kind = kindMonthDayNano
	case id == arrow.NULL:
		kind = column.Uint8 // any loops of its width will do, as they see no value
	case kind.IsSigned() && (op == opAnd || op == opOr || op == opXor):
		kind += column.Uint8 - column.Int8
	}
	return folds[foldKey{op, kind}]
}

type foldKey struct {
	op   op
	kind column.Kind
}

// foldLoops is one operation's loops for one input type. data holds a value for each row.
type foldLoops struct {
	stateBytes int
	neutral    []byte
	// scatter folds value i into rows[i].
	scatter func(rows []pass.Row, offset int, data []byte)
	// scatterCounting also adds one to the int64 at countOffset.
	scatterCounting func(rows []pass.Row, offset int, data []byte, countOffset int)
	// reduce folds the values from ends[i-1] to ends[i] into rows[i].
	reduce func(rows []pass.Row, offset int, data []byte, ends []uint32)
	// finish writes each row's state as a value of the input type. Sums have none.
	finish func(rows []pass.Row, offset int, data []byte)
}

// fold is a cell that generated loops update.
type fold struct {
	*slot
	*foldLoops
	op    op
	in    *input
	count *rowCount // counted on the way, if not nil
}

func (s *set) newFold(op op, in *input) *fold {
	loops := loopsFor(op, in)
	return &fold{slot: s.newSlot(loops.stateBytes), foldLoops: loops, op: op, in: in}
}

func (s *set) foldOf(op op, in *input) *fold {
	return share(s, string(op), in, func() *fold { return s.newFold(op, in) })
}

func (c *fold) update(g *pass.Groups, _ int) error {
	loops := c.foldLoops
	if c.in.standIn && c.in.ValueKind() != c.in.Kind {
		loops = folds[foldKey{c.op, c.in.ValueKind()}]
	}
	loops.apply(g, c.offset, c.in, c.count)
	return nil
}

// apply folds in's window into the state at offset.
func (l *foldLoops) apply(g *pass.Groups, offset int, in *input, count *rowCount) {
	switch data := in.Filled(l.neutral); {
	case g.Ends != nil:
		l.reduce(g.Rows, offset, data, g.Ends)
	case count != nil:
		l.scatterCounting(g.Rows, offset, data, count.offset)
	default:
		l.scatter(g.Rows, offset, data)
	}
}

func (c *fold) takeCount(count *rowCount) { c.count, count.fused = count, true }

// fuse hands the counting of rows to the first fold.
func (s *set) fuse() {
	count, ok := s.shared[cellKey{"rows", nil}].(*rowCount)
	if !ok {
		return
	}
	for _, c := range s.cells {
		if c, ok := c.(interface{ takeCount(*rowCount) }); ok {
			c.takeCount(count)
			return
		}
	}
}
