package prune

import (
	"slices"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/blockagg/blockagg/internal/sieve"
)

const (
	// A gap of up to bridgedRows is cheaper to decode than to end a batch at.
	bridgedRows = 1024
	// The page index is used if it rules out one row in worthwhileShare.
	worthwhileShare = 16
)

// A page is a data page's rows and its bytes in the file, with its header.
type page struct {
	span
	offset, size int64
}

// narrowByPages returns kept without the rows that one column's page index rules out.
func (g *rowGroup) narrowByPages(kept []span, t trial, column int) []span {
	k := t.keys[column]
	if len(kept) == 0 || !g.describes(k) || !k.hasBounds || k.indexes.skips() {
		return kept
	}
	passing, pages := g.passingPages(t, column)
	narrowed, before := intersect(kept, passing), countRows(kept)
	pays := pages > 0 && before-countRows(narrowed) > before/worthwhileShare
	if k.indexes.record(pays); !pays {
		return kept
	}
	if len(narrowed) == 0 {
		g.stats.PagesSkipped += int64(pages)
	}
	return narrowed
}

// passingPages returns the rows of the pages that may pass and the number of all pages, or 0 if it can rule out none.
func (g *rowGroup) passingPages(t trial, column int) (passing []span, pageCount int) {
	k := t.keys[column]
	index := g.columnIndex(k)
	if index == nil {
		return nil, 0
	}
	pageZones, zones := k.pageZones(index), slices.Clone(t.zones)
	passes := make([]bool, len(pageZones))
	for i := range passes {
		zones[column] = pageZones[i]
		passes[i] = t.filter.MayPass(zones)
	}
	if !slices.Contains(passes, false) || k.codec.kind != text && !reach(pageZones, t.zones[column]) {
		return nil, 0
	}
	pages := g.pagesOf(k.leaf)
	if len(pages) != len(passes) || !g.nullsAddUp(k, index, pages) {
		return nil, 0
	}
	for i, p := range pages {
		if passes[i] {
			passing = extend(passing, p.span, bridgedRows)
		}
	}
	return passing, len(pages)
}

func (k *key) pageZones(index metadata.ColumnIndex) []sieve.Zone {
	zones := make([]sieve.Zone, len(index.GetNullPages()))
	for i, isNull := range index.GetNullPages() {
		if isNull {
			// Without a count to check it by, the flag may stand for a page of NaN or one without statistics.
			zones[i].NoValues = index.IsSetNullCounts()
			continue
		}
		zones[i] = k.between(index.GetMinValues()[i], index.GetMaxValues()[i], false)
		zones[i].NoNulls = k.stored.MaxDefinitionLevel() == 0 || index.IsSetNullCounts() && index.GetNullCounts()[i] == 0
	}
	return zones
}

// reach reports whether the pages' bounds go as far as the whole column's. Those of text need not, being truncated differently.
func reach(pages []sieve.Zone, whole sieve.Zone) bool {
	return !whole.HasMin ||
		slices.ContainsFunc(pages, func(z sieve.Zone) bool { return !z.NoValues && (!z.HasMin || z.Min <= whole.Min) }) &&
			slices.ContainsFunc(pages, func(z sieve.Zone) bool { return !z.NoValues && (!z.HasMax || z.Max >= whole.Max) })
}

// nullsAddUp checks an index's null counts against its flags, the pages' rows and the row group's statistics.
func (g *rowGroup) nullsAddUp(k *key, index metadata.ColumnIndex, pages []page) bool {
	if !index.IsSetNullCounts() {
		return true
	}
	var total int64
	for i, nulls := range index.GetNullCounts() {
		if rows := pages[i].end - pages[i].start; nulls < 0 || nulls > rows || index.GetNullPages()[i] && nulls != rows {
			return false
		}
		total += nulls
	}
	stats := g.footer.RowGroups[g.index].Columns[k.leaf].MetaData.Statistics
	return stats == nil || !stats.IsSetNullCount() || stats.GetNullCount() == total
}

// parsed returns nil for a damaged index, on which arrow-go panics.
func parsed[Index any](data []byte, parse func() Index) (index Index) {
	defer func() { _ = recover() }()
	if data != nil {
		index = parse()
	}
	return index
}

func (g *rowGroup) columnIndex(k *key) metadata.ColumnIndex {
	chunk := g.footer.RowGroups[g.index].Columns[k.leaf]
	data := g.fetch(chunk.GetColumnIndexOffset(), int64(chunk.GetColumnIndexLength()), &g.stats.IndexReads)
	return parsed(data, func() metadata.ColumnIndex { return metadata.NewColumnIndex(k.stored, data, g.cfg.Properties, nil) })
}

// pagesOf returns a flat column's pages, or nil.
func (g *rowGroup) pagesOf(leaf int) []page {
	pages, isRead := g.pages[leaf]
	if !isRead && g.isPlain(leaf) {
		if pages = g.readPages(leaf); g.pages == nil {
			g.pages = map[int][]page{}
		}
		g.pages[leaf] = pages
	}
	return pages
}

// readPages accepts an offset index only if its pages cover the rows, and the bytes after the dictionary, exactly.
func (g *rowGroup) readPages(leaf int) []page {
	chunk := g.footer.RowGroups[g.index].Columns[leaf]
	data := g.fetch(chunk.GetOffsetIndexOffset(), int64(chunk.GetOffsetIndexLength()), &g.stats.IndexReads)
	locations := parsed(data, func() []*metadata.PageLocation {
		return metadata.NewOffsetIndex(data, g.cfg.Properties, nil).GetPageLocations()
	})
	start, size := g.extent(leaf)
	if len(locations) == 0 || !g.isInFile(start, size) {
		return nil
	}
	pages := make([]page, len(locations))
	endRow, endByte := g.rows, start+size
	for i, at := range slices.Backward(locations) {
		p := page{span{at.FirstRowIndex, endRow}, at.Offset, int64(at.CompressedPageSize)}
		if p.start >= p.end || p.size <= 0 || p.offset != endByte-p.size || p.offset < start {
			return nil
		}
		pages[i], endRow, endByte = p, p.start, p.offset
	}
	if endRow != 0 {
		return nil
	}
	return pages
}

// extent returns the bytes of a column chunk, as arrow-go takes them.
func (g *rowGroup) extent(leaf int) (start, size int64) {
	chunk := g.footer.RowGroups[g.index].Columns[leaf].MetaData
	start = chunk.DataPageOffset
	if dictionary := chunk.GetDictionaryPageOffset(); dictionary > 0 {
		start = min(start, dictionary)
	}
	return start, chunk.TotalCompressedSize
}
