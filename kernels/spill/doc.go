// Package spill lets an aggregation that reaches its memory limit go on, using a disk.
//
// Set kernels.Config.Spill to [To] of a [Store], with a limit. When the limit is
// reached, all groups are written out as state, in parts by hash, and the table
// starts again empty. At the end each part is merged alone, and one that is still
// too large is partitioned again.
//
// An aggregation uses one file, however many threads and spills it has, and
// makes it only when it first spills. The file is a series of chunks, and means nothing once the aggregation is closed.
//
//   - The file grows by all that is written, and shrinks only when it is closed.
//   - The file is readable by its owner alone. On Unix it has no name, so even a killed process leaves nothing.
//   - The CRC-32C of each chunk in it is kept in memory. A truncated or altered file gives [ErrDamaged], and a full
//     disk its own error, never a wrong answer.
//   - [Store] is a one-method interface, for storage of your own.
//   - One group, with its key, must fit in the limit with about a third to spare, or the error says that it does not. A
//     query without keys has one group, so it never spills; nor does sorted input, or a query with Windows, FirstSeen or
//     Agg.Each. The exception is a lone count_distinct in a Single step of Aggregate, which runs as a grouping by its
//     column.
package spill
