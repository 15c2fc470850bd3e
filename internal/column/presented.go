package column

import "github.com/apache/arrow-go/v18/arrow"

// presented is the values of an array as a Reader presents them. A null's string is empty.
type presented struct {
	Layout
	n     int
	fixed []byte
	texts [][]byte
	nulls []uint32
}

func newPresented(typ arrow.DataType) *presented { return &presented{Layout: storageOf(typ).Layout} }

func (v *presented) at(i int) []byte {
	if v.Kind.IsBytes() {
		return v.texts[i]
	}
	return v.fixed[i*v.Width:][:v.Width]
}

func (v *presented) add(value []byte) {
	if v.n++; v.Kind.IsBytes() {
		v.texts = append(v.texts, value)
	} else {
		v.fixed = append(v.fixed, value...)
	}
}

func (v *presented) addNull() {
	v.nulls = append(v.nulls, uint32(v.n))
	if v.n++; v.Kind.IsBytes() {
		v.texts = append(v.texts, nil)
	} else {
		v.fixed = append(v.fixed, make([]byte, v.Width)...)
	}
}
