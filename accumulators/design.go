package accumulators

// How state is laid out. docs/architecture.md has the outline.
//
// The layout of a row depends on the schema alone, and never changes. One generated loop updates the sum, minimum,
// maximum and count of a column. It never tests for null: a null's row address is replaced by that of a spare row, so
// nulls cost in proportion to their number. Where rows are counted anyway, a column counts only its nulls, unless
// its count is all that shows whether it has had a value.
//
// "No value yet" seldom needs a mark. An exact sum is kept doubled plus one, and a float sum negated, so neither is
// zero bytes after its first value. Only a column with no sum, no count and no float extreme needs a byte for that.
//
// An exact sum of integers takes 12 bytes, or 16 for those of 64 bits, since one that kept its overflows beside the table
// could not move as a record.
//
// # State that varies in size
//
// Kept values live in arenas, one for each stripe of group ids: the first 1,024, then two stripes for each doubling.
// Groups grow in any order but leave in the order of their ids, so a stripe's blocks are free once output has passed it.
// Under a memory limit, each pass first sets aside the most that it could take.
//
//   - first, last, any_value, arg_min, arg_max, and min and max of strings keep a fixed-width value, or a string of up to
//     16 bytes, in the row. A longer string lies outside, and the next one reuses its room.
//   - list and the quantiles keep the end of a list in the row, and outside it chunks that double from 32 bytes to 2 KiB.
//     Quantiles of one column share them.
//   - min(x, n) and max(x, n) keep the value to beat in the row, which turns most rows away. Outside is a heap that
//     doubles up to n entries, and n is at most 1,000,000.
//   - count(distinct x) keeps its count in the row. Outside is a second table on (group id, value), of at most 2^31-1
//     pairs, and for state output also a list. With no memory limit, values of fixed width first wait in a list: see
//     backlog.go.
//
// A quantile is found by selection. Histograms first narrow a group of over 32,768 values, so it is never copied whole. A
// kept string of 2 GiB, or a list of over 2^31-1 values, is ErrLimit.
//
// # A new planner
//
// Code that treats a function specially compares Agg.Func with a constant such as pass.Min, or asks the planned state. A
// user's aggregate has an empty Func, so it cannot be taken for a built-in. Never decide by the name of a column.
//
// A planner runs once for a query, on rows or, if p.merging, on state. It finds its inputs with p.args or p.statePart,
// adds the cells that hold its state, and declares its output with p.result and p.part. Zero bytes in a row must mean "no
// input yet", and state that cannot occur must be refused by a check on its part. gen/functions_test.go fails if the
// planner disagrees with the function's row.
//
//   - For one value with a neutral input, add a row to operations in gen/internal/loops/operations.go and an op in
//     fold.go. The loops are generated. Follow planBitwise.
//   - For a few numbers, write a cell, whose update takes a pass of rows. If order does not matter, give it an absorb,
//     and its groups can move between threads as they are. Follow planSpread.
//   - For state of varying size, use the store, and bound what a pass can allocate, as cell.go describes. Follow
//     planList.
