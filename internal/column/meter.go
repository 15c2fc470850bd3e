package column

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/fault"
)

// Account is where memory is counted.
type Account interface{ Charge(bytes int64) error }

// PassBytes is the size at which the working copies of a pass are cut, under a memory limit that may be 0.
func PassBytes(limit int64) int64 {
	const most = 4 << 20
	return min(cmp.Or(limit/32, most), most)
}

// withSlack is the capacity of a scratch buffer that has to grow to size, so that it seldom has to again.
func withSlack(size int64) int64 { return size + min(size/4, 1<<20) }

// Meter counts the scratch in which Readers serialise lists and structs, one Reader for each column, before they do.
type Meter struct {
	account Account
	limit   int64
	nested  []metered
	reader  Reader
}

type metered struct {
	name        string
	place       int
	size, grown int64 // of the pass's strings, and the most so far
}

// NewMeter returns a Meter for an account with a limit that may be 0, or nil if no field is nested.
// It leaves out a field that has no type.
func NewMeter(fields []arrow.Field, account Account, limit int64) *Meter {
	var nested []metered
	for place, field := range fields {
		if field.Type != nil && IsNested(field.Type) {
			nested = append(nested, metered{name: field.Name, place: place})
		}
	}
	if nested == nil {
		return nil
	}
	return &Meter{account: account, limit: limit, nested: nested}
}

// Admit charges for and returns a prefix of w, any part of which may then be read. It is empty
// if the account has no room for the first row. A value past MaxValueBytes is an error.
func (m *Meter) Admit(columns []*Column, w Window) (Window, error) {
	if m == nil {
		return w, nil
	}
	return m.admit(columns, w)
}

func (m *Meter) admit(columns []*Column, w Window) (Window, error) {
	most, mostForOne := PassBytes(m.limit)/int64(len(m.nested)), min(cmp.Or(m.limit, MaxValueBytes), MaxValueBytes)
	for ; w.N > 0; w = w.Slice(0, w.N/2) {
		var more int64
		for i := range m.nested {
			c := &m.nested[i]
			m.reader.Seek(columns[c.place], w)
			rows, size := m.reader.serialBytes(most, mostForOne)
			if size > MaxValueBytes {
				return Window{}, fault.New(fault.ErrLimit, "column %q has a list or struct that is past the limit of %d bytes when written out", c.name, MaxValueBytes)
			} else if size > mostForOne {
				return Window{}, nil
			}
			w, c.size = w.Slice(0, rows), max(size, c.grown)
			more += withSlack(c.size) - withSlack(c.grown)
		}
		if more == 0 || m.account.Charge(more) == nil {
			for i := range m.nested {
				m.nested[i].grown = m.nested[i].size
			}
			break
		}
	}
	return w, nil
}
