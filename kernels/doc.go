// Package kernels runs GROUP BY over Apache Arrow record batches.
//
// [Aggregate] is the one-call form: it reads a stream on several threads and
// returns a stream. An [Aggregator] is the same work on the caller's goroutine,
// for engines that schedule their own: call Add for each batch, then Next until io.EOF.
//
// A query can run in steps. [Partial] turns rows into state, which is ordinary
// flat columns; [Intermediate] merges state; [Final] turns state into results.
// A [Partitioner] says where to send rows or state between the steps.
//
// State lives in fixed-size blocks. Growth copies no state, no call stalls, and
// memory is freed as output drains. Each output batch has buffers of its own,
// and unless Config.Allocator is set it need never be released.
//
// Output order is unspecified. docs/semantics.md gives the rules for nulls,
// floats and overflow.
package kernels
