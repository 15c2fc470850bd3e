package pass

import (
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
)

// KeyShape is the form of a packed key.
type KeyShape struct {
	Words int
	// Strings lists the first of the two words of each string.
	Strings []int
}

// LongMark and its size are the second word of a string that is too long to pack. The first
// is its digest. A short string has its size plus one in that top byte.
const LongMark = 0xff << 56

// IsLong reports whether a string's second word has the LongMark.
func IsLong(hi uint64) bool { return hi >= LongMark }

// LongSize returns the size in a long string's second word.
func LongSize(hi uint64) int { return int(hi &^ LongMark) }

// Packed is the keys of one pass: word j of key i is Words[j*Stride+i].
type Packed struct {
	Words     []uint64
	N, Stride int
	// Nulls lists the null keys of a lone column that fills its words, where they are zeros.
	Nulls []uint32
	// Long has an entry for each string column.
	Long []Long

	width   int
	scratch []uint64
}

// NewPacked returns no keys of a shape.
func NewPacked(shape KeyShape) Packed {
	p := Packed{width: shape.Words, Long: make([]Long, len(shape.Strings))}
	for i, word := range shape.Strings {
		p.Long[i].Word = word
	}
	return p
}

// Word returns word j of each key.
func (p *Packed) Word(j int) []uint64 { return p.Words[j*p.Stride:][:p.N] }

// Reset makes room for n keys with any words, none of them long or null.
func (p *Packed) Reset(n int) {
	const skew = 8 // keeps the columns of words out of each other's cache sets
	if stride := column.ScratchRows(n) + skew; len(p.scratch) < stride*p.width {
		p.scratch = make([]uint64, stride*p.width)
	}
	p.Words, p.N, p.Stride, p.Nulls = p.scratch, n, len(p.scratch)/p.width, nil
	for i := range p.Long {
		p.Long[i].Rows, p.Long[i].Texts = p.Long[i].Rows[:0], p.Long[i].Texts[:0]
	}
}

// Borrow makes p keys of one word, which nobody may change.
func (p *Packed) Borrow(words []uint64) { p.Words, p.N, p.Stride, p.Nulls = words, len(words), 0, nil }

// HasLong reports whether some string is too long to pack.
func (p *Packed) HasLong() bool {
	for i := range p.Long {
		if len(p.Long[i].Rows) > 0 {
			return true
		}
	}
	return false
}

// LongBytes bounds the scratch of a Long.
const LongBytes = column.PassRows * (4 + 4 + 16)

// Long lists the strings of one column that are too long to pack.
type Long struct {
	Word    int      // the column's first
	Rows    []uint32 // ascending
	Texts   []simd.Text
	Places  []uint32 // in those lists, by row
	Longest int      // at least the size of any
}

// Begin empties the list, for adding some of the given rows out of n, and returns those. They may lie in Rows.
func (l *Long) Begin(rows []uint32, n int) []uint32 {
	if len(rows) > 0 {
		column.Scratch(&l.Rows, n)
		column.Scratch(&l.Texts, n)
		l.Places = column.Scratch(&l.Places, n)
	}
	l.Rows, l.Texts, l.Longest = l.Rows[:0], l.Texts[:0], 0
	return rows
}

// BeginAmong is Begin for the rows whose second words are long.
func (l *Long) BeginAmong(hi []uint64) []uint32 {
	rows, n := column.Scratch(&l.Rows, len(hi)), 0
	for i, word := range hi {
		rows[n] = uint32(i)
		n += int(word >> 63)
	}
	return l.Begin(rows[:n], len(hi))
}

// Add lists a row after those so far.
func (l *Long) Add(row uint32, text simd.Text) {
	n := len(l.Rows)
	l.Rows, l.Texts = l.Rows[:n+1], l.Texts[:n+1]
	l.Rows[n], l.Texts[n], l.Places[row], l.Longest = row, text, uint32(n), max(l.Longest, text.Size)
}

// Text returns the string of a listed row.
func (l *Long) Text(row uint32) []byte { return l.Texts[l.Places[row]].Bytes() }
