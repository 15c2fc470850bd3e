// Package preagg is a planner's rule for aggregating before a join.
//
// A query that joins a fact table to a dimension and then groups can often group
// the fact rows by the join key first, send one row of state for each key through
// the join, and merge the state afterwards:
//
//	fact ─> join ─> Single          becomes          fact ─> Partial ─> join ─> Final
//
// [Rewrite] decides whether that gives the same answer, and reads no data. Whether
// it is faster depends on the rows for each key; package join watches that as it runs.
//
// # Why it is exact
//
// Partial groups the fact rows by the pushed key: the fact's join keys, and each fact column that the rest of the join
// condition, a later filter or the final grouping needs. One row of state for each key goes through the join, and through
// any shuffle before it, as flat columns. Final merges the joined state.
//
// Fact rows with the same pushed key match the same dimension rows, pass the same later filters and land in the same
// groups. So they can travel as one row, and merging its state into a group is the same as adding each of them.
//
//   - A key that the dimension has twice: The state is joined twice and merged twice, as each row would be.
//   - An unmatched or null key: The join drops the state, as it would drop each row.
//   - An integer sum that overflows for a key that the join drops: Overflow is raised only in a result, never in state.
//   - A filter on a fact column: Partial applies it, and a row that fails it creates no group.
//   - A filter on a dimension column: It drops a key's state exactly when it would drop all the key's rows.
//   - A float join key: Grouping and joining share one equality: NaN equals NaN, and -0 equals +0.
//
// Floats are added in another order, so their sums and what derives from them may round differently, as they do with
// another number of threads. An expression that a caller computes after the join sees a fact's -0 as +0, since that
// column has been a key: do not rewrite a query that tells them apart.
//
// # When it declines
//
// It is all or nothing: one aggregate that cannot move keeps all of them after the join. docs/functions.md says of each
// function whether it can.
//
//   - NotInner, for an outer, semi or anti join, since a dimension's row that is padded has no state. KeepsFact allows
//     left, semi and anti joins from the fact, and Star sets it.
//   - NoEquality, if the join condition has no plain column equality, and so no key to group by.
//   - Hinted, for a join hint: the user chose the plan.
//   - Nondeterministic, for such an expression, the join condition included. It would run once for a key, not once for
//     each row.
//   - SpecialInput, for input that is state, is sorted or has changing columns, and for Windows or FirstSeen. State is
//     grouped already, and grouping first would lose the order, the times or the choice of columns.
//   - Distinct, for a distinct aggregate, or keys with no aggregate.
//   - OrderDependent, for a function such as first, since grouping changes the order of rows.
//   - Collection, for a function such as list or min(x, n), whose state can be as large as the rows.
//   - Quantile, for a function such as median, whose state is all the values.
//   - UserDefined, for a user-defined aggregate that is not Unordered.
//   - ReadsDimension or ReadsBothSides, for an aggregate, or its own filter, that reads the dimension. Those values do
//     not exist before the join.
//   - MayFail, for an input that the caller marks as able to fail. It would run on rows that the join drops.
package preagg
