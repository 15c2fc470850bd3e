// Package dynfilter carries what an operator learns while it runs to the scans, so
// that they drop rows which cannot matter. A filter never rejects a row that is needed.
//
//	producers ── Update ──> Coordinator ──> Slot ──> Consumer, one for each scanning goroutine
//
// The producers are a [Builder] for a join's build side, [Extremes] for ungrouped MIN and MAX,
// and package topk's Sorter. A lone producer can skip the [Coordinator] and set the [Slot] itself.
// Nobody waits: until a filter arrives, and if none ever does, all rows pass.
//
// Package prune applies filters to Parquet files before rows are decoded, and package
// remote carries them between processes. Errors are those of package kernels.
//
// # Keys of other types
//
// A filter of keys stays in the dimension's types, and each scan converts it to its own, so it prunes any column that the
// keys can join. Lists and structs are tested only for null if the units inside them differ, or if they hold numbers or
// times and the filter came from another process. Bounds need the same unit and scale.
//
// # Merging
//
// Nothing is declared first, and subscribing works before or after publishing. Forget drops a filter.
//
//   - A PartitionedJoin waits for all producers, and forwards the OR of their filters once. After Failed, all rows pass
//     for good, and a retry does not bring the filter back.
//   - A BroadcastJoin forwards the first filter. After Failed, all rows pass until any producer, or a retry, publishes.
//   - MinMax and TopK forward each tighter bound, as the AND of all so far. After Failed, those stay, and later ones
//     count.
//
// For all of them:
//
//   - Updates may be late, repeated or out of order. Only the first word of each partitioned producer counts, so Failed
//     after a filter does not withdraw it. Send Failed only when no retry will follow.
//   - While a partitioned producer is silent, nothing is forwarded and all rows pass. Its retry completes the filter.
//   - A join's filter that is published again with other keys is [ErrConflict], and then passes all rows for good.
//   - Otherwise a subscriber never gets a looser filter after a tighter one. It never holds up a producer. A slow one
//     skips to the latest.
//   - A subscriber that gets the zero Filter has nothing to wait for.
//   - An update is refused if its Spec or its columns are unlike the others', or if there is no room for it. What was
//     forwarded stays, and a partitioned join that is still waiting passes all rows.
//
// With ByPartitioner, a row is tested only against the Bloom filter of its own partition, which is tighter than the OR of
// all.
//
// # What producers promise
//
// The coordinator cannot check these, and a query that breaks one can lose rows.
//
//   - A retried task reads the same rows as before.
//   - Each broadcast producer has the whole build side.
//   - With ByPartitioner, producer i has just the keys that kernels.Partitioner sends to partition i.
//   - The producers of bounds run the same aggregates, or the same order and limit, on rows that count towards the
//     result.
//   - An id is used for one filter in one run of one query.
//
// # Memory
//
// A [Builder] takes up to four times its filter's size, on the Go heap. Under blockagg run --memory, a filter of
// keys has a 128th of the limit, and it and its builder are counted. A join gives its filter up once half the limit is in
// use, to leave the room to the dimension. Subscribed filters are not counted.
package dynfilter
