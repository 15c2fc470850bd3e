package accumulators

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// The part that holds a sum also says what was summed, and so gives the result's type.
const (
	partFloatSum    = "sum"
	partSignedSum   = "isum"
	partUnsignedSum = "usum"
)

var integerSumType = &arrow.Decimal128Type{Precision: 38}

// total is the sum behind sum or mean. It has either float or exact.
type total struct {
	*planner
	in    *input
	name  string // of its part
	float *fold
	exact exactSum
}

func (p *planner) total() (t *total, err error) {
	t = &total{planner: p}
	if p.merging {
		if t.in, t.name, err = p.statePart(partFloatSum, partSignedSum, partUnsignedSum); err != nil {
			return nil, err
		}
		if err := p.wantType(t.in, t.stateType()); err != nil {
			return nil, err
		}
	} else {
		if t.in, err = p.arg(); err != nil {
			return nil, err
		}
		switch id := t.in.valueType().ID(); {
		case arrow.IsFloating(id):
			t.name = partFloatSum
		case arrow.IsSignedInteger(id):
			t.name = partSignedSum
		case arrow.IsUnsignedInteger(id):
			t.name = partUnsignedSum
		default:
			return nil, p.unsupported(t.in)
		}
	}
	switch {
	case t.name == partFloatSum:
		t.float = p.foldOf(opSum, t.in)
	case p.merging:
		t.exact = p.mergedSumOf(t.in, t.name == partUnsignedSum)
	default:
		t.exact = p.exactSumOf(t.in)
	}
	return t, nil
}

func (t *total) stateType() arrow.DataType {
	if t.name == partFloatSum {
		return arrow.PrimitiveTypes.Float64
	}
	return integerSumType
}

func (t *total) resultType() arrow.DataType {
	switch t.name {
	case partSignedSum:
		return arrow.PrimitiveTypes.Int64
	case partUnsignedSum:
		return arrow.PrimitiveTypes.Uint64
	}
	return arrow.PrimitiveTypes.Float64
}

// emitter writes the sum as a result or as state. With seen, a group that has had no value is null.
func (t *total) emitter(seen *presence) emitter {
	return func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		buffer := out.Buffer(len(g.Rows) * column.LayoutOf(typ).Width)
		switch data := buffer.Bytes(); typ.ID() {
		case arrow.FLOAT64:
			pass.Gather(cast.Slice[float64](data), g.Rows, t.float.offset)
		case arrow.DECIMAL128:
			t.loadExact(out, cast.Slice[int128](data), g)
		default:
			t.narrow(out, cast.Slice[uint64](data), g)
		}
		var nulls []uint32
		if seen != nil {
			nulls = seen.absent(g)
		}
		return out.Array(typ, len(g.Rows), nulls, buffer)
	}
}

func (t *total) loadExact(out *column.Output, dst []int128, g *pass.Groups) []int128 {
	t.exact.sums(dst, g)
	for _, sum := range dst {
		if !sum.fitsDecimal() {
			out.Fail(t.overflow("38 digits"))
			break
		}
	}
	return dst
}

func (t *total) narrow(out *column.Output, dst []uint64, g *pass.Groups) {
	sums, signed, excess := column.Scratch(&t.exactScratch, len(dst)), int64(0), int64(0)
	if t.name == partSignedSum {
		signed = -1
	}
	t.exact.sums(sums, g)
	for i, sum := range sums {
		dst[i] = sum.lo
		excess |= sum.hi ^ int64(sum.lo)>>63&signed
	}
	if excess != 0 {
		out.Fail(t.overflow(t.resultType().Name()))
	}
}

func planSum(p *planner) error {
	t, err := p.total()
	if err != nil {
		return err
	}
	emit := t.emitter(p.presenceOf(t.in))
	p.result(t.resultType(), true, emit)
	p.part(t.name, t.stateType(), true, emit).from(t.in, rowsToSums)
	return nil
}

func planMean(p *planner) error {
	t, err := p.total()
	if err != nil {
		return err
	}
	var count counter
	if p.merging {
		t.in.checks = append(t.in.checks, checkNoNulls)
		if count, err = p.mergedCount(); err != nil {
			return err
		}
	} else {
		count = p.valueCount(t.in)
	}
	p.result(arrow.PrimitiveTypes.Float64, true, t.meanEmitter(count))
	p.part(t.name, t.stateType(), false, t.emitter(nil)).from(t.in, rowsToSums)
	p.part("count", arrow.PrimitiveTypes.Int64, false, emitCounts(count)).from(t.in, rowsToCounts)
	return nil
}

func (t *total) meanEmitter(count counter) emitter {
	return func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		n := len(g.Rows)
		buffer := out.Buffer(8 * n)
		means, counts := cast.Slice[float64](buffer.Bytes()), column.Scratch(&t.countScratch, n)
		if t.float != nil {
			pass.Gather(means, g.Rows, t.float.offset)
		} else {
			for i, sum := range t.loadExact(out, column.Scratch(&t.exactScratch, n), g) {
				means[i] = sum.float()
			}
		}
		count.counts(counts, g)
		var nulls []uint32
		for i, count := range counts {
			if means[i] /= float64(count); count == 0 {
				means[i], nulls = 0, append(nulls, uint32(i))
			}
		}
		return out.Array(typ, n, nulls, buffer)
	}
}
