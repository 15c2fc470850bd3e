// Package blockstore is the memory that blockagg keeps state in: a [Budget] that
// operators share, and for operators of your own, [Rows] and an [Arena].
//
// Both hold pointer-free bytes in blocks that are never copied once full. By default
// the first blocks are on the Go heap, and later ones come from the operating system and go
// back as soon as they are freed. Their bytes are valid only until Close, and only while
// the Rows or Arena is reachable, so keep it alive for as long as you use them.
//
// Only Budget is safe for concurrent use.
package blockstore
