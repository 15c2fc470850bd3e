package kernels

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/column"
)

// copier hands rows on by copying whole columns, which is several times faster
// than making a group of each. It serves where keys come out as they went in,
// and every state column has a stand-in.
type copier struct {
	readers []column.Reader // of the keys
	ready   []arrow.RecordBatch
	rows    int // in ready
}

// newCopier returns nil if t's rows cannot be copied. Copies are output, which a memory limit would not count.
func newCopier(t *table) *copier {
	_, ok := t.states.StandIns()
	if !ok || t.limit > 0 || t.filterPositions != nil || slices.ContainsFunc(t.keyFields, func(key arrow.Field) bool { return !column.IsCanonical(key.Type) }) {
		return nil
	}
	return &copier{readers: make([]column.Reader, len(t.keyFields))}
}

// copyOn hands on up to n rows from start, if they are due to be, and returns how many it took.
func (r *reducer) copyOn(in input, start, n int) (int, error) {
	c := r.copier
	if c == nil || !r.judge.handOn || !r.keptUp {
		return 0, nil
	}
	w := column.Window{Start: start, N: min(n, r.batchRows(r.knobs.OutputBytes, r.BatchRows), defaultBatchRows)}
	size := int64(w.N * r.outputRowBytes())
	for i, key := range in.keys {
		if c.readers[i].Seek(key, w); key.Kind.IsBytes() {
			size += c.readers[i].BytesOver(0)
		}
	}
	if size > int64(r.knobs.OutputBytes) {
		return 0, nil
	}
	for at := 0; at < w.N; at += column.PassRows {
		part := w.Slice(at, min(at+column.PassRows, w.N))
		r.judge.sample(r.keys.Hash(in.keys, part))
		r.judge.observe(part.N, 0)
	}
	arrays := make([]arrow.ArrayData, len(in.keys), r.schema.NumFields())
	for i := range arrays {
		arrays[i] = r.out.Copy(r.keyFields[i].Type, &c.readers[i])
	}
	batch, err := r.out.Batch(r.schema, w.N, append(arrays, r.states.EmitRows(&r.out, in.values, w)...))
	if err != nil {
		return 0, err
	}
	c.ready, c.rows = append(c.ready, batch), c.rows+w.N
	r.handing, r.handedOn = true, r.handedOn+int64(w.N)
	return w.N, nil
}

// take returns the oldest copy, or nil.
func (c *copier) take() arrow.RecordBatch {
	if c == nil || len(c.ready) == 0 {
		return nil
	}
	batch := c.ready[0]
	c.ready[0], c.ready, c.rows = nil, c.ready[1:], c.rows-int(batch.NumRows())
	return batch
}
