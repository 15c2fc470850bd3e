// Package join is hash joins on equal keys, and GROUP BY over them.
//
// A dimension is held in a [Table], and the fact side streams past it through any number of
// [Prober]s. A [Star] runs a whole query of several joins on several threads. It aggregates the
// fact rows before the joins where package preagg allows it and it pays. [Aggregate] is that for one inner join.
//
// Keys are equal when they would be one group, so NaN matches NaN and -0 matches +0.
// They join by exact value whatever their width, encoding, unit or scale: int32 with uint64, a
// dictionary with large strings, seconds with nanoseconds, a date with its midnight, an integer
// with a decimal or a float. A value that the other side's type cannot hold matches nothing.
//
// A name that only one side has means that side's column, and a name that is joined
// to itself means the earlier side's. Any column can also be named as fact.name or dim.name.
// In a joined row, a dictionary has int32 indices, and a run-end encoded column is its values.
//
// Errors are those of package kernels.
//
// # Keys of different types
//
// These join:
//
//   - integers of any width and sign, and decimals of any precision and scale;
//   - floats of any width;
//   - a float, and an integer or a decimal of scale 0, so that the float 2^53 does not match the integer 2^53 + 1;
//   - strings and binary, whether plain, large, view or of fixed size;
//   - a dictionary or run-end encoded column, and a plain one;
//   - timestamps, times or durations in different units, and timestamps in different zones, as instants;
//   - a date and a timestamp: the date is its midnight, in UTC if the timestamp has a zone;
//   - the null type, and any other;
//   - lists of any layout whose elements join, and structs with the same names in the same order whose fields join.
//
// These do not:
//
//   - a float, and a decimal of another scale, since 0.1 has no equal float;
//   - a timestamp with a zone, and one without;
//   - other different kinds, such as an integer and a string.
//
// Keys that do not join are ErrUnsupported, naming both columns. A value that the other side's type cannot hold, such as
// 300 against int8 or half a second against seconds, matches nothing, even with NullsEqual. Each output column keeps its
// own side's type and value. The dimension's keys are converted to the fact's types as they are added, so probing costs
// the same whatever the dimension's types are.
//
// # Names
//
// By default a joined row has the fact's columns and then the dimension's. A key that is joined to its own name appears
// once, and any other clash is named dim.x.
//
// # Stars
//
//   - The answer is that of joining in the order given. Each thread runs first the steps that it sees drop the most rows,
//     but none past a callback that is marked MayFail.
//   - Dimensions are read from last to first, so a filter of one's keys is whole before any earlier table is scanned. All
//     threads decode them and take turns to store the rows.
//   - Dense integer keys are found by a bitmap and its ranks, and the rows of each lie side by side. A semi or anti join
//     whose condition reads none of its columns holds only distinct keys.
//   - A dimension's row travels as a number, and its values are fetched for the rows that survive. Its text reaches the
//     grouping as codes, except plain text under a memory limit.
//   - Where a group's keys determine a dimension's row, as a customer's id does the name, that row's number is grouped by
//     in place of its values. They are fetched once for each group that comes out. Floats and aggregated columns stay keys.
//     A memory limit, sorted input, grouping sets or a step that reads state turns this off.
//   - With Spill, a dimension that does not fit goes to disk by partition, and so do the fact rows that meet it. Rows
//     then lose their order, so a sorted or order-dependent aggregation fails with ErrLimit instead.
//
// # When aggregating first pays
//
// It does not pay with:
//
//   - Few rows for each key. Partial builds a large table and removes little. Grouping by a fact column with many values
//     has the same effect, since it joins the pushed key.
//   - Wide state. Many aggregates of one column make a row of state larger than the rows that it replaces.
//   - A join that drops most rows. The plain plan never aggregates them, and the pushed plan does.
//   - A small dimension on one machine. Probing it is cheap already, and there is no shuffle to shrink.
//
// Auto watches for the first two. Each thread groups on trial at first. From the repeats that it has seen, it then
// foresees the rows for each group at the end of its input. It needs 16 before one join, 4 before two and about 2 before
// more, and more where state is wider than a row. Otherwise it sends on the state that it has, joins its remaining rows
// directly, and sets Stats.Stopped. Rows that a join multiplies count for more: where that made the table pay, or would
// have, it starts again.
//
// That forecast needs the input's length. The command takes it from Parquet files, and a planner can give Query.FactRows.
// Without it, auto supposes eight million rows for each thread, so it may group a shorter input in vain.
//
// # Limits and memory
//
// The table copies the dimension's keys and the columns that the output needs. It holds up to 2^31-1 rows, on up to 1,024
// keys. Maps and unions cannot pass through a join. An output batch has at most 8,192 rows and about 16 MiB, however many
// matches a row has.
//
// MaxBytes and Budget cover the table and its probers. A lone Table does not spill: past the limit, the error is ErrLimit
// and says that the dimension does not fit. Make the smaller input the dimension.
//
// In a Star, the aggregation's limits cover the whole query. Of what the table leaves, a quarter is for the probers, a
// quarter for the Partial steps if there are any, and the rest for the last aggregation, which can spill. A Partial step
// that fills its share sends its state through the join and starts again.
//
// # Threads
//
// In join.Aggregate, each worker of the last aggregation takes fact batches through its own Partial step and prober. A
// worker that stops aggregating before the join runs Partial after it instead. The last step thus always reads the same
// state, and each worker decides alone. These steps work only while they are asked for output, so on one thread a join
// needs no goroutine or coroutine.
package join
