// Package prune reads a Parquet file without the parts that dynamic filters rule out.
//
// A [Pruner] skips row groups by their statistics and Bloom filters, and pages by the page
// index. What it returns still holds rows that fail, so give its batches to a dynfilter.Consumer.
// Metadata that is missing, unreadable or of doubtful meaning rules nothing out.
//
// It makes no more reads of data than reading every row would. Reads of indexes
// and Bloom filters are counted apart, and grow rare while they skip nothing.
package prune

import (
	"context"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/blockagg/blockagg/internal/fault"
	"github.com/blockagg/blockagg/internal/sieve"
	"github.com/blockagg/blockagg/kernels"
	"github.com/blockagg/blockagg/kernels/dynfilter"
)

// Config says what to read of a file.
type Config struct {
	// Fields lists the top-level columns to read, by position. With none, batches have only a number of rows.
	Fields []int
	// Filters name top-level columns of the file. One that does not fit its columns rules nothing out.
	Filters []dynfilter.Binding
	// Properties are those that the file was opened with; nil means arrow-go's defaults.
	Properties *parquet.ReaderProperties
}

// Stats describes a Pruner's work.
type Stats struct {
	// RowsSkipped counts the rows left out, and RowGroupsSkipped the row groups left out whole.
	RowsSkipped, RowGroupsSkipped int64
	// PagesSkipped counts the data pages that the page index saved from being decoded.
	PagesSkipped int64
	// IndexReads and BloomReads count calls to ReadAt for the page index and for Bloom filters.
	IndexReads, BloomReads int64
}

// Pruner reads the row groups of one file. It is not safe for concurrent use: make one for each goroutine.
type Pruner struct {
	source io.ReaderAt
	reader *pqarrow.FileReader
	footer *metadata.FileMetaData
	cfg    Config
	leaves map[int]bool // under cfg.Fields

	bindings []*binding
	stats    Stats

	splices       splices
	splicedReader *pqarrow.FileReader // of splices; nil until needed
	latest        *Rows
}

// A binding is a filter's slot and its columns in the file.
type binding struct {
	slot   *dynfilter.Slot
	fields []arrow.Field
	keys   []*key
}

// New returns a Pruner for a reader that was opened on source. It borrows both, and reads nothing yet.
func New(source io.ReaderAt, reader *pqarrow.FileReader, cfg Config) (*Pruner, error) {
	if source == nil || reader == nil {
		return nil, fault.New(kernels.ErrConfig, "the source or the reader is nil")
	}
	if cfg.Fields = slices.Clone(cfg.Fields); cfg.Properties == nil {
		cfg.Properties = parquet.NewReaderProperties(nil)
	}
	p := &Pruner{source: source, reader: reader, footer: reader.ParquetReader().MetaData(), cfg: cfg, leaves: map[int]bool{}}
	nodes := reader.Manifest.Fields
	for _, field := range cfg.Fields {
		if field < 0 || field >= len(nodes) {
			return nil, fault.New(kernels.ErrConfig, "there is no column %d in a file of %d", field, len(nodes))
		}
		p.addLeaves(&nodes[field])
	}
	for _, filter := range cfg.Filters {
		if err := p.bind(filter); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Pruner) addLeaves(node *pqarrow.SchemaField) {
	if node.IsLeaf() {
		p.leaves[node.ColIndex] = true
	}
	for i := range node.Children {
		p.addLeaves(&node.Children[i])
	}
}

func (p *Pruner) bind(filter dynfilter.Binding) error {
	if filter.Slot == nil {
		return fault.New(kernels.ErrConfig, "the filter on %q has no Slot", filter.Columns)
	}
	b, nodes := &binding{slot: filter.Slot}, p.reader.Manifest.Fields
	for _, name := range filter.Columns {
		isNamed := func(node pqarrow.SchemaField) bool { return node.Field.Name == name }
		at := slices.IndexFunc(nodes, isNamed)
		if at < 0 || slices.ContainsFunc(nodes[at+1:], isNamed) {
			return fault.New(kernels.ErrConfig, "the file does not have exactly one column named %q", name)
		}
		b.fields, b.keys = append(b.fields, *nodes[at].Field), append(b.keys, newKey(p.footer, &nodes[at]))
	}
	p.bindings = append(p.bindings, b)
	return nil
}

// Read starts on a row group, with the filters as they stand now. It releases the Rows of the call before.
func (p *Pruner) Read(ctx context.Context, group int) (rows *Rows, err error) {
	if group < 0 || group >= len(p.footer.RowGroups) {
		return nil, fault.New(kernels.ErrConfig, "there is no row group %d in a file of %d", group, len(p.footer.RowGroups))
	}
	if p.latest != nil {
		p.latest.Release()
	}
	g := &rowGroup{Pruner: p, index: group, rows: p.footer.RowGroups[group].GetNumRows()}
	if g.rows < 0 {
		return nil, fault.New(kernels.ErrInvalidInput, "row group %d claims %d rows", group, g.rows)
	}
	p.latest = &Rows{group: group, spans: g.choose()}
	if err := g.openColumns(ctx, p.latest); err != nil {
		p.latest.Release()
		return nil, err
	}
	return p.latest, nil
}

// Stats describes the work so far.
func (p *Pruner) Stats() Stats { return p.stats }

// A rowGroup is one row group while its rows are chosen.
type rowGroup struct {
	*Pruner
	index int
	rows  int64
	pages map[int][]page // by leaf, once read; nil for a column without a sound offset index
}

// A trial is a filter as it stands, with what statistics say of its columns.
type trial struct {
	filter *sieve.Filter
	keys   []*key
	zones  []sieve.Zone
}

// choose returns the rows to read.
func (g *rowGroup) choose() []span {
	if g.rows == 0 {
		return nil
	}
	kept := g.mayPass()
	g.stats.RowsSkipped += g.rows - countRows(kept)
	if len(kept) == 0 {
		g.stats.RowGroupsSkipped++
	}
	return kept
}

// mayPass asks the cheapest evidence first.
func (g *rowGroup) mayPass() []span {
	var trials []trial
	for _, b := range g.bindings {
		t := trial{filter: sieve.Handle(b.slot.Load()).Filter(), keys: b.keys}
		if t.filter == nil || t.filter.Check(b.fields) != nil {
			continue
		}
		for _, k := range b.keys {
			t.zones = append(t.zones, g.zone(k))
		}
		if !t.filter.MayPass(t.zones) {
			return nil
		}
		trials = append(trials, t)
	}
	if slices.ContainsFunc(trials, g.bloomRejects) {
		return nil
	}
	kept := []span{{0, g.rows}}
	for _, t := range trials {
		for column := range t.keys {
			kept = g.narrowByPages(kept, t, column)
		}
	}
	return kept
}

// isInFile reports whether so many bytes from an offset lie within the file.
func (p *Pruner) isInFile(offset, length int64) bool {
	return offset > 0 && length > 0 && length <= p.footer.GetSourceFileSize()-offset
}

// fetch reads metadata and counts the read. It returns nil if it cannot, which keeps rows.
func (p *Pruner) fetch(offset, length int64, reads *int64) []byte {
	const maxBytes = 16 << 20
	if !p.isInFile(offset, length) || length > maxBytes {
		return nil
	}
	*reads++
	data := make([]byte, length)
	if n, _ := p.source.ReadAt(data, offset); n < len(data) {
		return nil
	}
	return data
}
