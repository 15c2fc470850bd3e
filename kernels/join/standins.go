package join

import (
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
)

// standIns are the numbers of dimensions' rows, where all rows of a group have met the same one. The last aggregation
// groups by such a number in place of that row's values, which are then fetched once for each group that comes out.
type standIns struct {
	source   *blocks.Source
	fetchers []*fetcher // one for each number; the numbers are the first keys
	origins  []resultOrigin
	schema   *arrow.Schema // of the result, with keys in the types of a joined row
	done     int           // rows of the present batch
}

// A resultOrigin is a value of a fetcher, or with none, a column of the aggregation.
type resultOrigin struct {
	fetcher *fetcher
	index   int
}

// determined lists the dimensions of which the keys of a group determine the row.
func (p *plan) determined(keys []ref) (found []*dimension) {
	isKnown := func(r ref) bool {
		return slices.Contains(keys, r) || slices.ContainsFunc(found, func(d *dimension) bool { return d.table == r.Table })
	}
	for _, s := range p.steps {
		d := s.dimension
		// With a condition or a null that matches, equal keys may have met a row or the padding.
		if d == nil || d.kind != Inner && (d.kind != Left || d.condition.Test != nil || d.nullsEqual) || d.content.fansOut() {
			continue
		}
		hasAll := true
		for i, key := range s.keys {
			hasAll = hasAll && (isKnown(key) || isKnown(ref{Table: d.table, Position: d.keys[i]}))
		}
		if hasAll {
			found = append(found, d)
		}
	}
	return found
}

// useStandIns changes the last aggregation, once the dimensions have been read.
func (r *run) useStandIns() (err error) {
	cfg := &r.Aggregation
	needsItsKeys := cfg.Sorted || cfg.Sets != nil || len(specsOf(*cfg)) < len(cfg.Aggs) || r.readsState()
	// Under a limit, the output could find no room to fetch in.
	if needsItsKeys || r.budget.Limit() > 0 {
		return nil
	}
	keys, _ := findAll(r.findOutput, cfg.Keys) // they have been found before
	aggregated := r.aggregated()
	s := &r.standIns
	s.source, s.origins = r.newSource(), make([]resultOrigin, r.schema.NumFields())
	fields, kept := r.schema.Fields(), selection{}
	for _, d := range r.determined(keys) {
		var places, values []int
		for i, key := range keys {
			// A group's zero or NaN is not always the one that was stored. A value is measured once, however often it is named.
			if key.Table == d.table && slices.Index(keys, key) == i && !hasFloats(r.fields[key].Type) && !slices.Contains(aggregated, cfg.Keys[i]) {
				places, values = append(places, i), append(values, slices.Index(d.values, key.Position))
			}
		}
		if places == nil {
			continue
		}
		f, err := d.content.store.newFetcher(s.source, values)
		if err != nil {
			return err
		}
		f.ownsTexts, s.fetchers = true, append(s.fetchers, f)
		kept.add(ref{Table: d.table, Position: rowNumber}, fmt.Sprint("\x00row ", d.table))
		for n, i := range places {
			s.origins[i], fields[i].Type = resultOrigin{f, values[n]}, r.fields[keys[i]].Type
		}
	}
	if s.fetchers == nil {
		return nil
	}
	for i, key := range keys {
		if s.origins[i].fetcher == nil {
			s.origins[i].index, fields[i].Type = len(kept.refs), r.fields[key].Type
			kept.add(key, cfg.Keys[i])
		}
	}
	for i := range s.origins[len(keys):] {
		s.origins[len(keys)+i].index = len(kept.refs) + i
	}
	s.schema, cfg.Keys, cfg.Order = arrow.NewSchema(fields, nil), slices.Clone(kept.names), nil
	for _, name := range aggregated {
		kept.add(r.outputs[slices.Index(r.names, name)], name)
	}
	if r.outputs, r.names = kept.refs, kept.names; r.pushed != nil {
		r.pushed, err = r.push()
	}
	return err
}

// restore returns the next rows of a borrowed batch of groups, with values in place of the numbers. The caller owns them.
func (s *standIns) restore(out *column.Output, groups arrow.RecordBatch) (arrow.RecordBatch, error) {
	start, n := s.done, min(int(groups.NumRows())-s.done, maxBatchRows)
	room := int64(outputBytes)
	for _, values := range groups.Columns() {
		room -= int64(values.Data().SizeInBytes())
	}
	share := max(room, outputBytes/8) / int64(len(s.fetchers)) / 2 // for long strings, and as much for the rest
	for _, f := range s.fetchers {
		n = int(min(int64(n), max(share/int64(f.rows.KeyBytes()), 1)))
	}
	for sought := 0; sought != n; { // until no fetcher cuts the rows short
		sought = n
		for i, f := range s.fetchers {
			n = f.seek(codesOf(groups.Column(i).Data())[start:][:n], share)
		}
	}
	columns := make([]arrow.ArrayData, len(s.origins))
	for i, o := range s.origins {
		if o.fetcher != nil {
			columns[i] = o.fetcher.fetch(out, o.index, s.schema.Field(i).Type)
		} else {
			columns[i] = out.Adopt(array.NewSlice(groups.Column(o.index), int64(start), int64(start+n)))
		}
	}
	s.done = (start + n) % int(groups.NumRows())
	return out.Batch(s.schema, n, columns)
}
