// Package join is an inner hash join on equal keys, and GROUP BY over such a join.
//
// The dimension side is held in a [Table], and the fact side streams past it through
// any number of [Prober]s. [Aggregate] runs a whole query on several threads, and
// aggregates the fact rows before the join where package preagg allows it and it pays.
//
// Keys are equal when they would be one group, so NaN matches NaN and -0 matches +0.
// They join by value whatever their width or encoding: int32 with uint64, float32 with
// float64, a dictionary with large strings. Different time units or decimal scales are refused.
//
// A name that only one side has means that side's column, and a name that is joined
// to itself means the fact's. Any column can also be named as fact.name or dim.name.
//
// Errors are those of package kernels.
package join
