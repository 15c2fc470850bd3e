// Package remote carries dynamic filters between processes, over Arrow Flight.
//
//	producer ── Client.Publish, Client.Offer ──> Server ── Client.Subscribe ──> dynfilter.Slot
//
// A [Server] is a dynfilter.Coordinator behind a token, for many queries at once. A [Client] speaks
// for one process in one query. Give each run of a query an id that has never been used: a filter
// from other data rejects rows that are needed. Whoever has the token is trusted to publish the truth.
//
// Filters only save work, so a query can go on after any error here. A Slot then keeps the last
// filter that arrived whole, or passes everything. Errors match those of package kernels where one fits.
// docs/filter-coordinator.md defines the protocol.
package remote
