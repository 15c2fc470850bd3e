// Package lake holds the workloads on Parquet files: tables as different writers save them, and queries over those.
//
// The tables and queries of the plain GROUP BY suite are:
//
//   - lineitem, of TPC-H at scale 1. pricing and shipping have few groups, and part-means is a decimal mean over 200,000.
//     top-orders keeps ten of 1.5 million groups, and all-orders writes them all.
//   - store_sales, catalog_sales and item, of TPC-DS at scale 2. stores and customers sum nullable decimals, and
//     categories is a join.
//   - flights and airports, of vega-datasets. routes has two text keys, and states joins on text. Unpack what npm pack
//     vega-datasets@3.2.1 gives, and pass its package/data as --flights, or they are left out.
//   - weblog, of 5 million generated rows: skewed 64-bit visitor ids, long skewed URLs, a search phrase that is mostly
//     empty, timestamps and a nullable float. It serves latency, the top ten in top-visitors and top-urls, and
//     count(distinct), alone in phrases and visitors and by a key in reach.
package lake
