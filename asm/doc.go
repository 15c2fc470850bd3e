// Package asm holds blockagg's batch routines: generated assembly for each CPU
// tier, and the Go references that define what the assembly must compute.
//
// Get a tier's [Routines] from package dispatch. Hashing and gathering over
// slices are public; the routines that know the layout of an index are not.
// The build tags purego and noasm leave all assembly out.
//
// # The routines
//
//   - hash, hashStrings: hash packed keys; reduce a long string to one word.
//   - insert, find: probe the index, prefetching 32 rows ahead.
//   - resolveFlat, resolve, resolveFar: turn ids into row addresses, for one block, a table in cache, and one in main
//     memory.
//   - packStrings, widen: pack short strings and narrow numbers into key words.
//   - canonical: give float keys one NaN and one zero. NEON uses the reference.
//   - equalStrings: compare long strings, with prefetch.
//   - rangeCodes: check ranges, and compute cells of the direct array.
//   - gather: read values by index: plain loads on AVX2, whose gather instruction is slow on many CPUs, and lane loads
//     with prefetch on NEON, which has none.
//   - ascending, changes: check offsets; find runs.
//   - listClear: list the nulls of a validity bitmap. NEON uses the reference.
//   - absorb: add a column to the stable hash, for dynamic filters; each 64-bit product is three 32-bit ones.
//   - markRange, markBitmap, markBloom: test rows against a dynamic filter, a bit for each; from 512 KiB, a filter is
//     prefetched 32 rows ahead.
//   - markPairs: find where the first and last bytes of a piece of text both fit, for LIKE and contains. NEON uses the
//     reference.
//   - unsnap, unsnapPairs: decode the short elements that Snappy makes of text, and the very short ones of integers.
//     Other pages and tiers use the library.
//   - unpack, spread: unpack Parquet's dictionary codes and deltas; move values apart around nulls. NEON uses the
//     references.
//
// Assembly is only for leaves of bounded length that allocate nothing and read no byte outside their inputs. A Go front
// gives them whole vectors and finishes the rest with the reference.
//
// # Tests
//
//   - Each routine is compared with its reference at lengths 0 to 130, with every buffer against a guard page, and runs
//     under the CPU profiler and the execution tracer.
//   - Go's assembler lacks NEON's vector multiplies and a few other instructions, so the emitter encodes them. A test
//     reads each back with x/arch/arm64/arm64asm.
//   - The hash has golden values, and tests of avalanche, of spread on patterned keys, and of families built to collide.
//   - absorb is compared with the stable hash, and each mark with its definition, on every tier.
//   - .ci/other-cpus runs the tests under qemu-aarch64, and fails if NEON was not the tier. It also merges state across
//     architectures, and runs the amd64 binary on an emulated CPU without AVX.
//
// # Adding a tier
//
//  1. Write an emitter in a package of gen/internal: func Emit(spec.Tier) (spec.Assembly, error). It writes the routines
//     of spec.Routines and lists the CPU features that they use, which dispatch checks. A routine that it leaves out
//     falls back to Go, so start with one.
//  2. Add a row with its name and architecture to tiers in gen/render.go.
//  3. Add an ISA variable of that name to internal/simd/simd.go.
//  4. Add a Tier constant after the others in dispatch/dispatch.go, and its row in tiers. The last tier that a CPU can
//     run is its default.
//  5. Run make generate, which writes the assembly and its stubs into asm.
//  6. Add its name to the map of suffixes in asm/profiler_test.go, or that test is skipped.
//  7. Name it in cmd/blockagg/run.go and docs/architecture.md.
//
// Each routine must give the bits of its Go reference in asm, and follow the rules above. The tests and blockagg bench
// cover a tier on any CPU that has it. BLOCKAGG_EXPECT_TIER=<name> go test ./... fails if another is the default. For
// another architecture, add an emulated run to .ci/other-cpus.
package asm
