// Package judge says which rows of a Parquet file may pass filters, by the file's metadata alone.
//
// It asks the cheapest evidence first: a row group's statistics, then its Bloom filters, then its page
// index. Evidence counts only if it can be read, describes the values as they are decoded, and comes
// from a writer that the table in belief.go believes. Anything else rules nothing out.
//
//   - Statistics are always asked, and skip a row group.
//   - So does Parquet's Bloom filter. It is asked if --where lists the column's values, or a join's filter does, which it
//     does for up to 256.
//   - The page index skips pages of all columns, if it rules out more than one row in 16.
//
// # Who is believed
//
// arrow-go calls itself parquet-go, and parquet-go calls itself github.com/parquet-go/parquet-go. A file that parquet-mr
// rewrote keeps its statistics, so the writers in its original.created.by must be believed too.
//
// --trust-statistics, or TrustStatistics in either package, believes every writer. row_groups_distrusted in --stats
// counts the row groups of which that would have skipped more. It may be too low, because a Bloom filter or page index
// that is not believed is read only now and then. To prune such a file safely, copy it with a writer that is believed.
//
// # What never counts
//
// These hold with --trust-statistics too.
//
//   - Bounds count only in a column order that the file declares. The deprecated min and max count only for booleans,
//     FLOAT, DOUBLE and signed values stored as INT32 or INT64.
//   - Bounds are ignored if one is NaN, or if the minimum is above the maximum.
//   - Bounds say nothing of NaN, so a filter that passes NaN, such as a descending top-k's, skips no floats by them.
//     Either zero stands for both. A string's maximum may be a truncated one, unless it is marked exact.
//   - In a file with Spark's legacy calendar, reading changes dates before 1582-10-15 and timestamps before 1900. Bounds
//     and Bloom filters say nothing of those, nor of the first two days of 1900.
//   - A missing null count means that there may be nulls. A page is all null only if its null count says so too.
//   - Bloom filters are probed in the stored type, for both zeros, and not at all if NaN is among the keys.
//   - INT96, intervals, geometry, unknown logical types and decimals stored as BYTE_ARRAY are pruned by null counts
//     alone. Nested and encrypted columns rule nothing out.
//   - An index or Bloom filter that cannot be parsed, or an index that contradicts the footer, is ignored.
//
// Parquet has no checksum on bounds, Bloom filters or the offset index, so damage that leaves them plausible cannot be
// seen: it can skip rows that pass. --dynfilter off uses none of them to skip rows.
//
// # Reads
//
// Reads of the page index and of Bloom filters are counted apart from those of data. After three row groups in a row
// where one of them skipped nothing, it is left out for 2 row groups, then 4, and so on, until it pays again. A read of
// either is at most 16 MiB; one that would be larger is not made. Gaps of up to 1,024 rows between kept pages are kept
// too.
package judge
