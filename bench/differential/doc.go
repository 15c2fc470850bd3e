// Package differential has only tests. They put seeded random queries to blockagg
// and to DuckDB, and pin the differences that docs/semantics.md lists.
//
// The input and our answer both go into DuckDB as SQL literals, and a join there
// finds the groups that differ, so no value has to be converted back.
//
// go test ./differential takes -rapid.seed and -rapid.checks, and -expressions for so many drawn expressions.
package differential
