package groupkeys

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/fault"
)

// keyColumn is one column's place in the packed key.
type keyColumn struct {
	column.Layout
	field arrow.Field // as it is emitted

	word, shift int
	nullWord    int
	nullBit     uint64 // 0 for a string, which packs null as two zero words, and where nullByTag holds
	hadNull     bool

	reader  column.Reader
	long    []uint32 // the pass's rows whose string is too long to pack
	texts   [][]byte // those strings
	longest int
	rest    []uint32
}

// layout is the form of a packed key.
type layout struct {
	columns []*keyColumn
	// narrow lists the columns that share words, in the order of their bits.
	narrow  []*keyColumn
	strings []*keyColumn
	words   int
	// valueWords is where the words that hold only null bits start.
	valueWords int
	// nullByTag marks a lone column that fills its words. To spare every row a
	// word for one bit, its null packs as zero and is told from zero by nullTag.
	nullByTag bool
}

func newLayout(fields []arrow.Field) (layout, error) {
	var l layout
	for _, field := range fields {
		k := &keyColumn{Layout: column.LayoutOf(field.Type), field: outputField(field), word: l.words}
		switch {
		case k.Kind == column.Unsupported:
			return l, fault.New(fault.ErrUnsupported, "cannot group by column %q of type %s", field.Name, field.Type)
		case k.Kind.IsBytes():
			l.strings = append(l.strings, k)
			l.words += 2
		case k.Width >= 8:
			l.words += k.Width / 8
		default:
			l.narrow = append(l.narrow, k)
		}
		l.columns = append(l.columns, k)
	}
	// Widest first, so that no value straddles two words.
	slices.SortStableFunc(l.narrow, func(a, b *keyColumn) int { return cmp.Compare(b.Width, a.Width) })
	bit := 64 * l.words
	for _, k := range l.narrow {
		k.word, k.shift = bit/64, bit%64
		bit += 8 * k.Width
	}
	l.valueWords = (bit + 63) / 64
	l.nullByTag = len(l.columns) == 1 && l.narrow == nil && l.strings == nil
	for _, k := range l.columns {
		if !k.Kind.IsBytes() && !l.nullByTag {
			k.nullWord, k.nullBit = bit/64, 1<<(bit%64)
			bit++
		}
	}
	l.words = (bit + 63) / 64
	return l, nil
}

// outputField gives a dictionary int32 indices, since the input's may be too
// narrow for all groups, and no order, since each batch has a dictionary of its own.
// It is always nullable, as arrays do not have to keep a schema's word.
func outputField(field arrow.Field) arrow.Field {
	if dictionary, ok := field.Type.(*arrow.DictionaryType); ok {
		field.Type = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: dictionary.ValueType}
	}
	field.Nullable = true
	return field
}

// A string's second word holds its length plus one in the top byte, or longMark and the length.
const longMark = 0xff << 56

func isLong(hi uint64) bool { return hi >= longMark }

func longLength(hi uint64) int { return int(hi &^ longMark) }
