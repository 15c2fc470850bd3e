package accumulators

import (
	"fmt"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/cast"
	"github.com/blockagg/blockagg/internal/column"
)

// maxFloatScale keeps every decimal, and every sum of them, inside the normal range of float64.
const maxFloatScale = 200

// decimalScale turns a decimal's digits into its value. The zero value changes nothing.
type decimalScale struct {
	places int32
	power  float64 // 10^|places|
}

// scaleOf returns the scale of an input whose values are to become floats.
func (p *planner) scaleOf(in *input) (decimalScale, error) {
	decimal, ok := in.valueType().(arrow.DecimalType)
	if !ok {
		return decimalScale{}, nil
	}
	places := decimal.GetScale()
	if places < -maxFloatScale || places > maxFloatScale {
		return decimalScale{}, fmt.Errorf("%w: its scale must be within ±%d", p.unsupported(in), maxFloatScale)
	}
	// math.Pow10 rounds more than once.
	power, err := strconv.ParseFloat(fmt.Sprint("1e", max(places, -places)), 64)
	return decimalScale{places, power}, err
}

func (s decimalScale) apply(values []float64) {
	switch {
	case s.places > 0:
		for i := range values {
			values[i] /= s.power
		}
	case s.places < 0:
		for i := range values {
			values[i] *= s.power
		}
	}
}

// floatInput presents numbers of any type as float64.
type floatInput struct {
	*input
	scale     decimalScale
	converted []float64
}

// floatArgs returns the aggregate's n arguments, which must be numbers.
func (p *planner) floatArgs(n int) ([]*floatInput, error) {
	args, err := p.args(n)
	if err != nil {
		return nil, err
	}
	floats := make([]*floatInput, n)
	for i, in := range args {
		if id := in.valueType().ID(); !arrow.IsFloating(id) && !arrow.IsInteger(id) && !arrow.IsDecimal(id) {
			return nil, p.unsupported(in)
		}
		floats[i] = &floatInput{input: in}
		p.scratch += wordListBytes
		if floats[i].scale, err = p.scaleOf(in); err != nil {
			return nil, err
		}
	}
	return floats, nil
}

// floats returns the window's values, with zero for each null. They must not be changed, and are valid until the next call.
func (in *floatInput) floats() []float64 {
	data := in.Values()
	if in.Kind == column.Float64 && len(in.Nulls) == 0 {
		return cast.Slice[float64](data)
	}
	values := column.Scratch(&in.converted, len(data)/in.Width)
	floatConverters[in.Kind](values, data)
	in.scale.apply(values)
	for _, i := range in.Nulls {
		values[i] = 0
	}
	return values
}

var floatConverters = map[column.Kind]func(dst []float64, data []byte){
	column.Int8: convertToFloats[int8], column.Int16: convertToFloats[int16],
	column.Int32: convertToFloats[int32], column.Int64: convertToFloats[int64],
	column.Uint8: convertToFloats[uint8], column.Uint16: convertToFloats[uint16],
	column.Uint32: convertToFloats[uint32], column.Uint64: convertToFloats[uint64],
	column.Float32: convertToFloats[float32], column.Float64: convertToFloats[float64],
	column.Decimal128: convertDecimal128s, column.Decimal256: convertDecimal256s,
}

func convertToFloats[T arrow.IntType | arrow.UintType | float32 | float64](dst []float64, data []byte) {
	for i, v := range cast.Slice[T](data)[:len(dst)] {
		dst[i] = float64(v)
	}
}

func convertDecimal128s(dst []float64, data []byte) {
	for i, v := range cast.Slice[int128](data)[:len(dst)] {
		if dst[i] = float64(int64(v.lo)); !v.fitsInt64() {
			dst[i] = widenDecimal128(v).widen().float()
		}
	}
}

func convertDecimal256s(dst []float64, data []byte) {
	for i, v := range cast.Slice[int256](data)[:len(dst)] {
		dst[i] = widenDecimal256(v).float()
	}
}
