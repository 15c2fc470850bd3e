package accumulators

import (
	"fmt"
	"math/big"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/pass"
)

// partCarry counts the multiples of 10^precision that do not fit in partDecimalSum.
const partCarry = "carry"

// decimalTotal is the exact sum of decimals behind sum or mean. Its unscaled
// value is digits + carry·10^precision, where only merged state has a carry.
type decimalTotal struct {
	*planner
	typ      arrow.DecimalType // of the result, and of the digits as state
	limit    int320            // 10^precision
	bigLimit *big.Int

	small   exactSum // the digits of decimal32 and decimal64
	wide    *fold    // the digits of the others
	carries exactSum // nil unless merging
	carry   *input   // likewise
}

func (p *planner) decimalTotal(in *input) (*decimalTotal, error) {
	decimal, ok := in.valueType().(arrow.DecimalType)
	if !ok {
		return nil, fmt.Errorf("%w: it must be a decimal", p.unsupported(in))
	}
	t := &decimalTotal{planner: p, typ: &arrow.Decimal128Type{Precision: 38, Scale: decimal.GetScale()}}
	if in.Kind == column.Decimal256 {
		t.typ = &arrow.Decimal256Type{Precision: 76, Scale: decimal.GetScale()}
	}
	t.bigLimit = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.typ.GetPrecision())), nil)
	t.limit = int320Of(t.bigLimit)
	if p.merging {
		if err := p.wantType(in, t.typ); err != nil {
			return nil, err
		}
		carry, err := p.typedPart(partCarry, arrow.PrimitiveTypes.Int64, checkNoNulls)
		if err != nil {
			return nil, err
		}
		t.carry, t.carries = carry, p.exactSumOf(carry)
	}
	if in.Kind.IsInteger() {
		t.small = p.exactSumOf(in)
	} else {
		t.wide = p.foldOf(opDecimalSum, in)
	}
	return t, nil
}

func planDecimalSum(p *planner, in *input) error {
	t, err := p.decimalTotal(in)
	if err != nil {
		return err
	}
	if p.merging {
		p.require(t.carry, zeroWhereNull, in)
	}
	seen := p.presenceOf(in)
	p.result(t.typ, true, func(out *column.Output, _ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		digits, carries := t.normalized(g)
		for _, carry := range carries {
			if carry != (int128{}) {
				out.Fail(p.overflow(t.typ.String()))
				break
			}
		}
		return t.array(out, digits, seen.absent(g))
	})
	t.addParts(seen)
	return nil
}

func planDecimalMean(p *planner, in *input) error {
	t, err := p.decimalTotal(in)
	if err != nil {
		return err
	}
	scale, err := p.scaleOf(in)
	if err != nil {
		return err
	}
	count, err := p.divisor(in, t.carry)
	if err != nil {
		return err
	}
	p.result(arrow.PrimitiveTypes.Float64, true, p.meanEmitter(func(_ *column.Output, dst []float64, g *pass.Groups) {
		digits, carries := t.load(g)
		for i, carry := range carries {
			if carry == (int128{}) {
				dst[i] = digits[i].float()
			} else {
				dst[i], _ = t.exact(digits[i], carry).Float64()
			}
		}
		scale.apply(dst)
	}, count))
	t.addParts(nil)
	p.part("count", arrow.PrimitiveTypes.Int64, false, emitCounts(count))
	return nil
}

// addParts adds the state. With seen, the digits of a group that has had no value are null.
func (t *decimalTotal) addParts(seen *presence) {
	t.part(partDecimalSum, t.typ, seen != nil, func(out *column.Output, _ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		digits, _ := t.normalized(g)
		if seen == nil {
			return t.array(out, digits, nil)
		}
		return t.array(out, digits, seen.absent(g))
	})
	t.part(partCarry, arrow.PrimitiveTypes.Int64, false, func(out *column.Output, typ arrow.DataType, g *pass.Groups) arrow.ArrayData {
		_, carries := t.normalized(g)
		buffer := out.Buffer(8 * len(carries))
		words := cast.Slice[uint64](buffer.Bytes())
		for i, carry := range carries {
			// This takes 2^63 rows, or state that was made by hand.
			if words[i] = carry.lo; !carry.fitsInt64() {
				out.Fail(t.overflow("its state"))
			}
		}
		return out.Array(typ, len(carries), nil, buffer)
	})
}

// load returns the groups' sums as the cells hold them, in scratch.
func (t *decimalTotal) load(g *pass.Groups) (digits []int320, carries []int128) {
	digits, carries = column.Scratch(&t.digitScratch, len(g.Rows)), column.Scratch(&t.exactScratch, len(g.Rows))
	switch {
	case t.small != nil:
		sums := carries // free until the carries are loaded
		t.small.sums(sums, g)
		for i, sum := range sums {
			digits[i] = widenDecimal128(sum).widen()
		}
	case t.typ.ID() == arrow.DECIMAL128:
		for i, row := range g.Rows {
			digits[i] = pass.At[int192](row, t.wide.offset).widen()
		}
	default:
		pass.Gather(digits, g.Rows, t.wide.offset)
	}
	if clear(carries); t.carries != nil {
		t.carries.sums(carries, g)
	}
	return digits, carries
}

// normalized is load with digits that fit the precision, and no carry against their sign.
// So a sum fits the result exactly if its carry is zero.
func (t *decimalTotal) normalized(g *pass.Groups) (digits []int320, carries []int128) {
	digits, carries = t.load(g)
	for i, carry := range carries {
		if carry == (int128{}) && digits[i].within(&t.limit) {
			continue
		}
		quotient, remainder := new(big.Int).QuoRem(t.exact(digits[i], carry), t.bigLimit, new(big.Int))
		words := int320Of(quotient)
		digits[i], carries[i] = int320Of(remainder), int128{words[0], int64(words[1])}
	}
	return digits, carries
}

func (t *decimalTotal) exact(digits int320, carry int128) *big.Int {
	sum := widenDecimal128(carry).widen().big()
	return sum.Mul(sum, t.bigLimit).Add(sum, digits.big())
}

func (t *decimalTotal) array(out *column.Output, digits []int320, nulls []uint32) arrow.ArrayData {
	width := t.typ.BitWidth() / 64
	buffer := out.Buffer(8 * width * len(digits))
	words := cast.Slice[uint64](buffer.Bytes())
	for i := range digits {
		copy(words[i*width:], digits[i][:width])
	}
	return out.Array(t.typ, len(digits), nulls, buffer)
}
