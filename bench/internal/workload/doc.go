// Package workload lists the queries that the benchmark runs.
//
// # Standard workloads
//
//   - q1 to q10 are the h2o group-by benchmark's. q6 has a median, q8 the two largest values, and q9 a correlation.
//   - int-1k to int-10m have so many sparse int64 keys, with a float64 sum and a count.
//   - few, zipf and runs have the same aggregates, on 4 keys, on a million skewed with exponent 1.1, and on sorted keys
//     with 100 rows each.
//   - urls has them on a million strings of 40 to 120 bytes with shared prefixes.
//   - nulls is q3 with 5% nulls in key and values, and dict is q2 on dictionaries. Both add a count.
//   - wide has the keys of int-1m, and eight aggregates.
//   - distinct-100 and distinct-100k have so many groups, with count(distinct) of an int64 that has a million values.
//
// # Drawn workloads
//
// --drawn N adds drawn-1 to drawn-N, each determined by --seed and its number. They have their own row counts, which
// --drawn-rows cuts for a quick try. The map and the peers do not run them. Choices are even unless the list says
// otherwise.
//
//   - Rows: 2 to 10 million.
//   - Groups: 3 to 5 million on a log scale, and no more than the rows. Each has a row. Null keys then split or merge
//     some: the results give the true number.
//   - Order: Uniform; skewed, by a power law with an exponent of 0.7 to 1.5; clustered, in runs of up to 1,000 rows;
//     sorted.
//   - Keys: 1 to 4, which share the groups' logarithm at random. Half of the later keys depend on the earlier ones, so
//     that most combinations do not occur.
//   - A key's kind: Among those that hold its values: dense, offset or sparse integers of 8 to 64 bits, signed or not;
//     dates (up to 36,500); floats; decimals; dictionaries (up to 100,000 entries); strings of fixed or of mixed length.
//   - Strings: 1 to 120 bytes, on a log scale. Half of the columns may share a prefix.
//   - Aggregates: 1 to 6 of sum, mean, min, max, count(x) and count(*). A column is as likely to be used again as to be
//     new.
//   - Values: Integers of any width, using up to 39 bits; positive float32 or float64; decimals, using up to 30 digits.
//   - Decimals: decimal64 or decimal128 with a precision of 7 to 18, or decimal128 with 19 to 38.
//   - Nulls: None in half of the columns, and otherwise 1 to 30%. In a key, that is of the rows or of whole groups.
//
// Answers must be equal to the last digit, but for means and sums of floats, which may differ by one part in 10^9.
package workload
