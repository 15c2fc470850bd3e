// Package keytable is the table from keys to dense group ids. Package groupkeys
// is its public front, and it also holds the values of count_distinct.
//
// # Terms
//
//   - A key is packed into a fixed number of 8-byte words, which the column types
//     alone decide. A string takes two: itself if it has at most 15 bytes, and
//     otherwise its length and its place in an arena. A list or struct is serialised
//     into a string, and fixed-size binary of up to 32 bytes is packed like a number.
//   - A row holds one group's words. Rows live in blocks, in the order of their ids.
//   - The index maps a key's 32-bit hash, its tag, to ids. It is a set of
//     segments that split one at a time, without reading any row.
//   - The direct array maps small ranges of integers and dictionary codes to ids
//     with no hashing. It is only a cache before the index, so it can be built,
//     widened or dropped at any moment without moving a group.
//   - A stretch is neighbouring rows whose keys are equal wherever they are not null, and a class
//     is those of them that are null in the same columns.
//   - The aliases are another such cache: a table whose keys have dictionary codes in place of strings,
//     and in place of each list a form of it that needs no serialising.
//
// # A pass
//
// Up to 1,024 rows go through each step before the next step starts:
//
//	          ┌─ small ranges ─> cells ─> direct array ─ hits ──────────┐
//	columns ──┤                               │ misses                  ├─> ids, rows
//	          └─────────────> pack <──────────┘                         │
//	                           └─> hash ─> index ─> resolve ─> compare ─┘
//
// Where neighbours are mostly equal, only a few rows go on from cells, or go
// to pack. A key whose tag belongs to another key fails the comparison, and
// is settled alone by slower code.
//
// In a table past 16 MiB a pass is 256 rows, since a longer one pushes its first rows out of the cache and TLB before it
// updates them.
//
// # The key ladder
//
// The data chooses among these, pass by pass. Stats.KeyMode names the latest.
//
//   - direct, if all keys are dictionary codes or integers in small ranges. An array of up to 2^21 cells gives the id
//     with no hashing.
//   - codes, for a list, or a dictionary of strings beside keys that rule direct out. The aliases give the id. They have
//     up to 4 MiB or, for lists that repeat, as much as the table.
//   - packed, for other fixed-width keys and strings of up to 15 bytes. The key is a few 8-byte words.
//   - arena, for longer strings. The words hold a length and a reference.
//   - runs, if neighbours are mostly equal. Runs are found in the columns before any packing, though lists and structs
//     are serialised first. Each is looked up once, and its values are reduced in registers.
//   - none, with no keys. Each pass is one run.
//
// Nulls that are scattered among sorted or clustered keys cut every run short. The search then passes over them, and finds
// stretches, in which each class is looked up once. Values are then updated row by row, as they are for runs too short to reduce.
//
// Once up to 256 groups with short keys have gone 8,192 rows with no new one, a perfect hash is sought for them. That is
// one more cache, and a pass with any key that it lacks goes through the index. It needs keys of up to 8 words, rows in one
// block, no null that has only a tag, and no memory limit under 4 MiB.
//
// Few groups fit one block, whose row addresses are computed by vector with no prefetch. Their state is not replicated:
// four groups measure no slower than a thousand.
//
// The direct array, like the aliases, is only a cache in front of the index, which always knows every group. A
// change of mode therefore moves no group, cannot stall, and cannot change an answer. The price is that a new key in a
// small range is also hashed once.
//
// The array may have 16 cells for each group or, since several columns leave most of their combinations unused, one for
// every two rows seen, up to 2^19. A new dictionary empties it, so each entry that is used is looked up once for each
// dictionary. Where the array cannot serve, a bound column of up to 2^17 entries or rows remembers the hashes of its long
// strings. The tables of one aggregation share them, so a string is hashed once on its way through the shuffle.
//
// Work on all of a large dictionary's entries waits until a row has come for every eight. Until then only the entries
// that rows use are checked, and no hashes are kept, so a dictionary that changes with each batch costs no more than its
// rows.
//
// # The index
//
// A bucket is one cache line with eight 32-bit tags and eight ids, and one vector compare probes it. The tag is the whole
// hash, so splitting needs no key. Keys are always compared exactly afterwards: about one look-up in 2^32 / groups meets
// another key's tag and takes a slower path. Piles and commons are chosen by hashes with other seeds, so each halving of
// the groups adds a bit: in piles a billion groups have at least 40. A lone table has just the 32.
//
// Equal segments fill together, so they split on a schedule, from 60% to 75% full, rather than all at once.
//
// The hash is seeded at random for each table, because keys are often untrusted. It sums NH products of 32-bit halves,
// for which no set of keys collides whatever the seed, and which every vector unit can compute.
package keytable
