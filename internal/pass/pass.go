// Package pass is the contract between the two halves of an aggregation, which
// do not know each other: [Keys] (package keytable) finds the groups of a
// window of rows, and [States] (package accumulators) updates them.
//
// A group is one pointer-free row: its key, then its state.
package pass

import (
	"iter"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/blockagg/blockagg/internal/blocks"
	"github.com/blockagg/blockagg/internal/column"
	"github.com/blockagg/blockagg/internal/simd"
	"github.com/blockagg/blockagg/internal/tuning"
)

// MaxGroups is the most groups in one table. Ids keep their top bit free for simd.NoGroup.
const MaxGroups = 1<<31 - 1

// NewStates plans the state of aggs over rows of the given schema, or over their state if merging.
// Package accumulators sets it when it is imported, which keeps these internal types out of its public API.
var NewStates func(env Env, schema *arrow.Schema, aggs []Agg, merging bool) (States, error)

// Env is what both halves of one table share.
type Env struct {
	Routines simd.Routines
	Source   *blocks.Source
	Seed     uint64
	Knobs    tuning.Knobs
	// TextSeed, unless 0, stands for Seed in the digests of long strings. Tables that share it can share those.
	TextSeed uint64
	// ResultsOnly promises that no state column will be asked for.
	ResultsOnly bool
	// Verbatim keeps the bits of floats, for a table that only stores values.
	Verbatim bool
	// NewKeys makes a table for an aggregate that needs distinct values. Only such an aggregate reads it.
	NewKeys func(env Env, keys []arrow.Field, stateBytes int) (Keys, error)
}

// Keys maps keys to groups, and owns the groups' rows. What a method returns is
// valid until the next call. After an error, only the Source may be used, to close it.
type Keys interface {
	// Fields describes the key columns that Emit writes.
	Fields() []arrow.Field
	// KeyBytes is where a row's state starts.
	KeyBytes() int
	// Len is the number of groups.
	Len() int
	// Mode says how the latest window was grouped.
	Mode() string
	// Probes is the mean number of buckets visited to find a stored key.
	Probes() float64

	// Intern finds or creates the group of each row.
	Intern(keys []*column.Column, w column.Window) (*Groups, error)
	// Append creates a group for each row, and indexes none. A table uses Intern or Append, never both.
	Append(keys []*column.Column, w column.Window) (*Groups, error)
	// Lookup finds the id of each row's group, or simd.NoGroup.
	Lookup(keys []*column.Column, w column.Window) []uint32
	// Hash hashes each row's key. Tables with the same seeds agree.
	Hash(keys []*column.Column, w column.Window) []uint32
	// Need bounds the bytes that Intern or Append would allocate to create at most so many groups.
	Need(keys []*column.Column, w column.Window, groups int) int64

	// Hashed yields the id and hash of every interned key, up to a pass at a time and roughly in the
	// order of the hashes. Select, Measure and Emit may be called in between.
	Hashed() iter.Seq2[[]uint32, []uint32]
	// Select returns the groups with the given ids.
	Select(ids []uint32) *Groups
	// Range is Select for n ids from first.
	Range(first, n int) *Groups
	// Measure adds to sizes what each group's key takes outside its row.
	Measure(sizes *Sizes, g *Groups)
	// Emit copies keys into arrays.
	Emit(out *column.Output, g *Groups) []arrow.ArrayData
	// Texts returns the strings of a key column, which are valid for as long as their groups.
	Texts(key int, g *Groups) [][]byte
	// Nulls lists which of g's groups have null in a key column.
	Nulls(key int, g *Groups) []uint32
	// Discard frees what g's keys hold outside their rows. The groups cannot be read or found again.
	Discard(g *Groups)
	// Drain frees the rows before id, and some of the index. No key can be found afterwards.
	Drain(id int)
	// Clear empties a table of appended groups, all of them discarded, and keeps its blocks.
	Clear()

	// Shape describes packed keys. Tables with the same key types and TextSeed can take each other's.
	Shape() KeyShape
	// Pack packs each row's key.
	Pack(keys []*column.Column, w column.Window) *Packed
	// PackGroups packs the keys of up to a pass of groups.
	PackGroups(g *Groups) *Packed
	// InternPacked is Intern for packed keys, which it spoils.
	InternPacked(p *Packed) (*Groups, error)
	// FindPacked returns the group of a lone key, or nil, and leaves the key as it is.
	FindPacked(p *Packed) *Groups
	// NeedPacked bounds the bytes that InternPacked would allocate.
	NeedPacked(p *Packed) int64
	// Bytes estimates the memory that the groups use, without what is unfilled.
	Bytes() int64
	// Forget empties a table of interned groups, none of them discarded, and keeps its blocks.
	Forget()

	// View returns a reader of a table that no longer changes, whose scratch is charged to source.
	// It looks up keys of the given fields, which must pack as the table's do; nil means those.
	View(source *blocks.Source, keys []arrow.Field) (View, error)
}

// View reads Keys. Each goroutine needs its own.
type View interface {
	Lookup(keys []*column.Column, w column.Window) []uint32
	Select(ids []uint32) *Groups
	Measure(sizes *Sizes, g *Groups)
	// EmitColumn is Emit for one key column.
	EmitColumn(out *column.Output, key int, g *Groups) arrow.ArrayData
}

// States keeps the aggregates' state in the groups' rows, where zero bytes mean no input yet.
type States interface {
	// Inputs lists the schema's columns that the other methods take, in order.
	Inputs() []int
	// Copies reports whether whole values of an input are read, which for a list or a struct makes a working copy.
	Copies(input int) bool
	// ReadsValues reports whether more of an input is read than which rows are null, in states that are Movable.
	ReadsValues(input int) bool
	// Fields describes the result columns, or the state columns.
	Fields(asState bool) []arrow.Field
	// RowBytes is the size of the state in a row.
	RowBytes() int
	// Ordered reports whether some aggregate depends on the order of its input.
	Ordered() bool
	// Collects reports whether some state grows with the input, so that grouping rows hardly shrinks them.
	Collects() bool
	// Place sets where in a row the state starts.
	Place(offset int)

	// Check finds values among the first n rows that no state can hold.
	Check(inputs []*column.Column, n int) error
	// Need bounds the bytes that Update would allocate, with so many groups in all.
	Need(inputs []*column.Column, w column.Window, groups int) int64
	// Update adds a window of rows to their groups.
	Update(inputs []*column.Column, w column.Window, g *Groups) error

	// Movable reports whether all state lies in the rows, and the order of input does not matter to it.
	Movable() bool
	// Absorb merges into each row of a window the RowBytes at an address, which were a Movable state of the same plan.
	Absorb(g *Groups, states []Row) error
	// StandIns says how the state of single rows can be merged without being made. For each state
	// column it gives the place in Inputs of a column that UpdateFromRows takes instead, or -1 for nil.
	// It reports false if some aggregate has no such column.
	StandIns() ([]int, bool)
	// EmitRows makes the state of each row of a window of any length, if StandIns allows.
	EmitRows(out *column.Output, inputs []*column.Column, w column.Window) []arrow.ArrayData
	// UpdateFromRows is Update for states that merge, given stand-ins for their inputs.
	UpdateFromRows(standIns []*column.Column, w column.Window, g *Groups) error

	// Measure adds to sizes what each group's output takes beyond its fixed-width values.
	Measure(sizes *Sizes, g *Groups, asState bool)
	// Emit copies results or state into arrays.
	Emit(out *column.Output, g *Groups, asState bool) []arrow.ArrayData
	// EmitResult copies one aggregate's results into an array.
	EmitResult(out *column.Output, g *Groups, agg int) arrow.ArrayData
	// Discard frees the variable-size state of g. The groups cannot be read or updated again.
	Discard(g *Groups)
	// Drain frees what else the groups before id hold outside their rows. It may end all updating.
	Drain(id int)
	// Clear forgets all groups.
	Clear()
}
