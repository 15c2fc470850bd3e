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
package dynfilter
