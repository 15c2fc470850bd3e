// Package compute gives expressions their types, and evaluates them on Arrow batches with DuckDB's meaning.
//
// A binder turns expressions into one graph of nodes, in which equal parts are one node and constant parts are already
// computed. Most functions are several small operations. An evaluator, which belongs to one goroutine, fills a vector
// for each node, a pass of rows at a time.
//
// A row of a vector is valid, null or failed. Failure spreads as null does, and becomes an error only if it
// reaches a result. So every node is computed for all rows, although CASE, FILTER or another term may guard it,
// and neither the order of terms nor pruning can change an answer.
//
// A [Projection] makes columns. A [Condition] picks rows, and judges statistics by pushing spans through the same graph.
//
// Integers, decimals, dates and times share one set of loops on 64 bits, and a pass is redone in 128 only if some value
// needs them. A node of one dictionary column keeps its results by entry.
//
// To prune, the same graph maps each column's bounds to what a term may be. A function that only rises or falls is
// computed at both bounds. Nothing is moved onto a constant, where it could be off at a boundary.
//
// A new function is a row of the table functions, which builds it of other operations or of a function of
// one row. gen/internal/exprloops writes the loop for that.
//
// # What a condition can skip
//
//   - Files, by any term that their folders decide, or columns that they lack.
//   - Row groups and pages, by statistics. That serves comparisons, IN, IS NULL, a prefix in LIKE or starts_with, and
//     AND, OR, NOT and CASE of those. The column may be inside casts, arithmetic with constants, round and floor of
//     decimals, year, date_trunc and time_bucket.
//   - Row groups, by Bloom filters, for =, IN and OR of those on a plain column, with up to 4,096 values.
//   - A term and its column, where statistics show it to be true of a whole row group.
//   - For rows that have failed, the other columns, and long text that later terms read.
//
// Only the statistics of writers known to be right count. Those of floats say nothing of NaN, so x > 5 skips nothing, and
// x between 5 and 1e308 does.
package compute
