package prune

import (
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/blockagg/blockagg/internal/sieve"
)

// A key is one column of a filter, as the file stores it.
type key struct {
	leaf   int
	stored *schema.Column // nil for a nested column, whose metadata is about values and not rows
	codec  codec
	// Which bounds are in the order of the decoded values: min_value, max_value
	// and the page index's, or the deprecated min and max.
	hasBounds, hasOldBounds bool

	blooms, indexes backoff
}

func isFlat(footer *metadata.FileMetaData, node *pqarrow.SchemaField) bool {
	return node.IsLeaf() && len(node.Children) == 0 && footer.Schema.Column(node.ColIndex).MaxRepetitionLevel() == 0
}

func newKey(footer *metadata.FileMetaData, node *pqarrow.SchemaField) *key {
	if !isFlat(footer, node) {
		return &key{}
	}
	k := &key{leaf: node.ColIndex, stored: footer.Schema.Column(node.ColIndex)}
	k.codec = codecOf(node.Field.Type, k.stored)
	// Parsed afresh, since the footer's own copy is cached without a lock.
	writer, order := metadata.NewAppVersion(footer.GetCreatedBy()), k.stored.SortOrder()
	if !k.codec.sortsAs(order) {
		return k
	}
	// arrow-go's writer forgets the float16 values before a NaN where there are nulls.
	if k.codec.kind == float && k.codec.width == 2 && writer.App == "parquet-go" {
		return k
	}
	// The deprecated bounds compare numbers, and bytes too, as signed.
	isSigned := k.codec.kind == boolean || k.codec.kind == signed || k.codec.kind == float && k.codec.width > 2
	if !isSigned && !writer.HasCorrectStatistics(k.stored.PhysicalType(), k.stored.LogicalType(), metadata.EncodedStatistics{}, order) {
		return k
	}
	if orders := footer.GetColumnOrders(); len(orders) == 0 {
		k.hasOldBounds = isSigned
	} else if len(orders) == footer.Schema.NumColumns() {
		k.hasBounds = orders[k.leaf].IsSetTYPE_ORDER() || k.codec.kind == float && orders[k.leaf].IsSetIEEE_754_TOTAL_ORDER()
		k.hasOldBounds = k.hasBounds && isSigned
	}
	return k
}

// isPlain reports whether the row group has the column, unencrypted and in this file, with a value or a null for each row.
func (g *rowGroup) isPlain(leaf int) bool {
	chunks := g.footer.RowGroups[g.index].Columns
	if leaf >= len(chunks) {
		return false
	}
	chunk := chunks[leaf]
	return chunk.IsSetMetaData() && !chunk.IsSetCryptoMetadata() && chunk.GetFilePath() == "" && chunk.MetaData.NumValues == g.rows
}

func (g *rowGroup) describes(k *key) bool { return k.stored != nil && g.isPlain(k.leaf) }

// zone returns what the row group's statistics say of a column.
func (g *rowGroup) zone(k *key) (z sieve.Zone) {
	if !g.describes(k) {
		return z
	}
	isRequired := k.stored.MaxDefinitionLevel() == 0
	stats := g.footer.RowGroups[g.index].Columns[k.leaf].MetaData.Statistics
	switch {
	case stats == nil:
		return sieve.Zone{NoNulls: isRequired}
	case k.hasBounds && stats.IsSetMinValue() && stats.IsSetMaxValue():
		z = k.between(stats.MinValue, stats.MaxValue, stats.GetIsMaxValueExact())
	case k.hasOldBounds && stats.IsSetMin() && stats.IsSetMax():
		z = k.between(stats.Min, stats.Max, false)
	}
	z.NoNulls = isRequired || stats.IsSetNullCount() && stats.GetNullCount() == 0
	z.NoValues = !isRequired && stats.GetNullCount() == g.rows && !z.HasMin
	return z
}

// pastAnySuffix puts a string after all of a filter's values that start with it.
var pastAnySuffix = sieve.Value(strings.Repeat("\xff", sieve.MaxValueBytes+1))

// between returns the zone of two bounds. If either is unsound, as NaN is, the other is not believed.
func (k *key) between(low, high []byte, highIsExact bool) sieve.Zone {
	lowest, lowIsSound := k.codec.decode(low)
	highest, highIsSound := k.codec.decode(high)
	if k.codec.kind == text && !highIsExact {
		highest += pastAnySuffix // in case it was truncated and not rounded up
	}
	if !lowIsSound || !highIsSound || lowest > highest {
		return sieve.Zone{}
	}
	return sieve.Zone{Min: lowest, Max: highest, HasMin: true, HasMax: true}
}
