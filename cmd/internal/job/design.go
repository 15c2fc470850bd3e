package job

// What a query does in the cases that docs/command.md leaves out.
//
// # The sort under --memory
//
// Under --memory, the sort has what the aggregation and the join leave, and spills the rest. It takes nothing from them,
// so they fit wherever they would without it. While an aggregation merges its spilled parts, the sort keeps to a third of
// the limit, or less if the parts need more. The sum can pass the limit: by the 256 KiB and the few rows that a sort
// always has, and until the next batch when the aggregation or the join grows. If no file can be made in the spill
// folder, the sort stays in memory, with a warning if it passes the limit.
//
// # A repeated --join
//
// A second --join adds rows to the same dimension; it is not a second join. The run keeps that result, but warns where
// the files of two --join flags look unrelated:
//
//   - their columns differ, and they have a key in common;
//   - their columns are the same, and they have most keys in common;
//   - each has a column that the other lacks.
//
// Past 16,384 keys, this is judged on a sample.
//
// # Joins and the other flags
//
//   - --preagg auto: Aggregates the fact rows first where the rule allows, while that pays. --stats says why it did not.
//   - --preagg on: Always does so. If the rule declines, that is a wrong call, and the error gives the reason.
//   - Neither --by nor --agg: Gives the joined rows, with all columns of both sides, in the fact's order. Decoding uses
//     --threads, and joining one thread.
//   - --where: Moves a term to the scan of the one table that it reads, and likewise what an OR asks of one table, unless
//     a left join pads that table. A term that can fail is an error only on a joined row.
//   - --sorted: Needs the joined rows to be sorted. They follow the fact's order, and a row's matches the dimension's.
//   - --memory: Counts the dimensions too, and spills those that do not fit.
//   - --step partial: Writes the state of the joined rows. Later steps need no --join.
//   - --step intermediate or final: Reads state from the fact's files and joins that. Only the dimension's terms of
//     --where apply, and one that reads both sides is an error.
//
// # INT96
//
// auto cannot start again once it has written rows to standard output or published a filter, or if an input is an Arrow
// stream on a pipe. It then fails, and names --int96 us. Another file's timestamp that does not fit in nanoseconds has
// the same effect. Give the steps of one query a fixed unit, so that their state agrees. Only the values that are decoded
// count, so with auto the unit may also depend on what a filter or --limit skips.
//
// # Dynamic filters
//
//	Query                                            The input is tested against
//	--join                                           The keys of the dimension's rows that pass --where
//	Only min and max, with no --by or --join         The results so far; a row passes if it could equal or improve one
//	--order-by and --limit K, with no --by or --agg  The Kth row so far. After a join, all the sort keys must be the fact's.
//
// A query that a filter cannot serve, such as one with over 64 keys, runs without.
//
// A filter of keys is published only once its input has been read to the end, and an Arrow stream to its end marker. A
// run that fails or stops before then tells the coordinator, so nobody waits for it; one that is killed cannot. Trouble
// with the coordinator is one warning, and delays the end of a run by at most 5 seconds.
