package accumulators

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// planExtreme plans min or max. Its state is its result, so merging is the same work.
func planExtreme(p *planner, op op) (err error) {
	var in *input
	if p.merging {
		in, _, err = p.statePart(string(op))
	} else {
		in, err = p.arg()
	}
	if err != nil {
		return err
	}
	if folds[foldKey{op, in.Kind}] == nil {
		return p.unsupported(in)
	}
	best, seen := p.foldOf(op, in), p.presenceOf(in)
	emit := func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		buffer := out.Buffer(len(g.Rows) * in.Width)
		best.finish(g.Rows, best.offset, buffer.Bytes())
		return out.Array(typ, len(g.Rows), seen.absent(g), buffer)
	}
	p.result(in.valueType(), true, emit)
	p.part(string(op), in.valueType(), true, emit).from(in, rowsToValues)
	return nil
}

// rankFloat64 maps floats to integers in the order -Inf, ..., -0, +0, ..., +Inf, NaN.
func rankFloat64(f float64) uint64 {
	bits := math.Float64bits(f)
	if bits&math.MaxInt64 > 0x7ff0<<48 {
		bits = 0x7ff8 << 48
	}
	return bits ^ (uint64(int64(bits)>>63) | 1<<63)
}

func unrankFloat64(rank uint64) float64 {
	return math.Float64frombits(rank ^ (uint64(int64(^rank)>>63) | 1<<63))
}

func rankFloat32(f float32) uint32 {
	bits := math.Float32bits(f)
	if bits&math.MaxInt32 > 0x7f80<<16 {
		bits = 0x7fc0 << 16
	}
	return bits ^ (uint32(int32(bits)>>31) | 1<<31)
}

func unrankFloat32(rank uint32) float32 {
	return math.Float32frombits(rank ^ (uint32(int32(^rank)>>31) | 1<<31))
}
