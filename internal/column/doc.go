// Package column reads and writes Arrow columns for the kernels.
//
// A [Column] is a checked view of one array: after Bind, no offset or index in
// it that a row uses can lead outside its buffers. A [Reader] presents a [Window] of a column
// as dense values and a list of nulls, whatever its encoding, so that per-row
// loops exist in one form only: values of a fixed width, or strings. Lists and
// structs are serialised into strings. An [Output] builds result arrays.
//
// # Adding a key type
//
// Maps and unions are the Arrow types that remain. An extension type needs nothing: it groups as its storage.
//
// Per-row loops never see an Arrow type. internal/column presents each column as fixed-width values or as strings, with
// equal values made equal bytes, and internal/keytable packs those. So most of the work is in that package.
//
//  1. Add a row to storages in layout.go that says how the type is stored and presented. New refuses a type without one.
//  2. For a new form of storage, add a case wherever this package switches on form, to check its buffers, read it,
//     measure it and build it again.
//  3. For a type with children, have OutputType give the type that it returns as.
//  4. Give it a Class in internal/keytype/domain.go, which says what it joins to. Encoded filters hold these numbers, so
//     a new one goes last.
//  5. Give it a word in internal/stablehash. No other type's word may change.
//  6. Give it an order, or a refusal, in internal/sortkey, for sorted input and top-k.
//  7. Say how the command prints it in cmd/internal/render/value.go, and whether Parquet can hold it in
//     cmd/internal/sink/parquet.go.
//  8. Decode it in internal/testkit/oracle, and generate it in internal/testkit/arrowgen. Once it is in
//     arrowgen.AllTypes, the property and layout tests use it.
//  9. Document its equality, its word and its class in docs/semantics.md, formats.md and filter-formats.md.
//
// first, list and the other functions that take any type then take this one too, so give it a family in
// gen/internal/spec/functions.go and gen/functions_test.go. Tests that use a map as their refused type need another.
package column
