// Package render writes batches as text: a table for people and CSV for programs.
// Both spell a value the same way, and differ in how they mark nulls and quote text.
package render

import (
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

type valueKind int

const (
	null    valueKind = iota
	literal           // spelled here, from characters that need no quoting
	text              // from the input, so it may hold anything
)

const dateAndTime = "2006-01-02T15:04:05.999999999"

// spell returns one value in full, so that different values never look alike.
func spell(column arrow.Array, row int) (string, valueKind) {
	if column.DataType().ID() == arrow.NULL || column.IsNull(row) {
		return "", null
	}
	switch c := column.(type) {
	case *array.Dictionary:
		return spell(c.Dictionary(), c.GetValueIndex(row))
	case interface{ Value(int) []byte }:
		return "0x" + hex.EncodeToString(c.Value(row)), literal
	case *array.Float16:
		return spellFloat(float64(c.Value(row).Float32()), 32), literal
	case *array.Float32:
		return spellFloat(float64(c.Value(row)), 32), literal
	case *array.Float64:
		return spellFloat(c.Value(row), 64), literal
	case *array.Decimal32:
		return spellDecimal(big.NewInt(int64(c.Value(row))), c.DataType()), literal
	case *array.Decimal64:
		return spellDecimal(big.NewInt(int64(c.Value(row))), c.DataType()), literal
	case *array.Decimal128:
		return spellDecimal(c.Value(row).BigInt(), c.DataType()), literal
	case *array.Decimal256:
		return spellDecimal(c.Value(row).BigInt(), c.DataType()), literal
	case *array.Date32:
		return c.Value(row).ToTime().Format(time.DateOnly), literal
	case *array.Date64:
		return spellDate64(c.Value(row)), literal
	case *array.Timestamp:
		return spellTimestamp(c.Value(row), c.DataType().(*arrow.TimestampType)), literal
	case *array.Boolean, *array.Time32, *array.Time64, *array.Duration:
		return c.ValueStr(row), literal
	}
	if arrow.IsInteger(column.DataType().ID()) {
		return column.ValueStr(row), literal
	}
	return column.ValueStr(row), text
}

// spellFloat gives the fewest digits that read back as the same value, with an
// exponent only where plain digits would be hard to count.
func spellFloat(value float64, bits int) string {
	if math.IsInf(value, 1) {
		return "Inf" // a spreadsheet would take "+Inf" for a formula
	}
	format := byte('f')
	if size := math.Abs(value); size != 0 && (size < 1e-6 || size >= 1e16) {
		format = 'e'
	}
	return strconv.FormatFloat(value, format, -1, bits)
}

func spellDecimal(unscaled *big.Int, t arrow.DataType) string {
	scale := int64(t.(arrow.DecimalType).GetScale())
	if scale < 0 {
		return unscaled.String() + "e" + strconv.FormatInt(-scale, 10)
	}
	unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(scale), nil)
	return new(big.Rat).SetFrac(unscaled, unit).FloatString(int(scale))
}

// spellDate64 shows the time of day that some writers leave in a date, since it tells keys apart.
func spellDate64(date arrow.Date64) string {
	const millisPerDay = 24 * 60 * 60 * 1000
	layout := time.DateOnly
	if date%millisPerDay != 0 {
		layout = dateAndTime
	}
	return time.UnixMilli(int64(date)).UTC().Format(layout)
}

// spellTimestamp shows an instant in UTC, where no hour happens twice, and a wall-clock time with no zone.
func spellTimestamp(value arrow.Timestamp, t *arrow.TimestampType) string {
	spelled := value.ToTime(t.Unit).Format(dateAndTime)
	if t.TimeZone != "" {
		spelled += "Z"
	}
	return spelled
}
