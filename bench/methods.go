package main

// The methods of the smaller commands. docs/benchmarks.md has those of the others.
//
// speed runs the contenders in turn, for -r rounds and then until --min-time has passed, and reports each one's best run.
// A peer that lacks a function has a blank, and its ratios cover the other workloads. With both DuckDB and ClickHouse,
// "over faster rival" takes the faster of them on each workload. A last table gives the speed on two threads over that on
// one, with a geometric mean for the workloads of 300,000 groups or more. Only the contenders of -c are loaded, and with
// one alone no answer is checked.
//
// join rotates the order of its contenders, and reports each one's best run and the median of the ratios within rounds.
// "On over off" and the ratios over DuckDB are of speed. Its times include building the join's table. The pushed plan's
// bytes are the state of one Partial step that sees every trip.
//
// dynfilter writes two fact tables to the temporary folder, one sorted by its key, and runs the command on them in pairs,
// with --preagg off. Times are those of --stats, and all answers must agree. For a join, "rows in" are those that reach
// it.
//
// # Labels and stack traces
//
// labels has 500 series of 4 to 12 labels, out of 16 names. Values have 3 to 45 bytes, and one in 25 is empty. A batch
// has a schema of its own, with the rows of 2 to 6 series interleaved, and only their label columns, in any order. There
// are 1,440 windows of a minute, and 2% of the rows are in none. The rival is a columnar map: it hashes one label column
// at a time with xxhash (a dictionary's entries just once), looks the hash up in a Go map without comparing keys, and
// keeps a dense array of windows for each series. "End as key" gives blockagg the window's end in Keys, and a Filter.
// "Windows" uses Config.Windows, with MaxSeries.
//
// stacks has 20,000 stacks of 10 to 60 frames, skewed by a power law, out of 5,000 frames of 16 to 80 bytes. "Map" hashes
// each frame with xxhash, or a list of addresses all at once, and trusts the hash. "Map by entry" hashes each entry of a
// batch's dictionary once instead.
//
// Both run on one thread, on batches that were all made beforehand, and so are not in the cache. Every contender writes
// its answer as Arrow batches, and those are compared.
