package kernels

// How this package is built. docs/architecture.md has the outline.
//
// # Stages
//
// add takes a prefix of its rows and returns how many. The caller offers the rest again, so no stage keeps count for
// another. A stage that meets a limit returns a noRoom, and only the public edge makes a LimitError of that.
//
// A new mode is a new file with a stage, a line in newStack, and a Config field that newPlan checks. If it keeps groups
// in another way, it holds tables and is a case of the first switch. If it changes rows on their way in or out, it embeds
// the stage below, overrides only what it changes, and wraps that.
//
//   - With threads, each partition has a stack, and workers and hands use bare tables. A mode that cannot be split by
//     hash says so in wantedThreads.
//   - plan.merging, planSteps and distinctValues copy the Config into inner steps, so clear there what those must not do.
//   - A stage cannot end the input. One that wants no more rows reports them as taken.
//
// # Records, piles and commons
//
// State is movable if it lies wholly in the row and ignores the order of input: counts, sums, means, extremes of fixed
// width, bitwise and logical functions, variances and correlations. With such state, and keys that are not nested, a row
// or a whole group can become a record: its packed key, its values or state, and its long strings. A key is thus packed
// once, and a string hashed once, wherever it goes. Each word takes the fewest bytes that its values have needed, so a
// decimal128 that fits 32 bits takes 4 or 5, and nulls take none until there is one.
//
// A hand is one thread's table and writers. It groups rows in its own table, of up to 16 MiB, while that absorbs at least
// 2.5 rows a group, and empties it at 1 MiB if the input is so clustered that a larger one would absorb no more. It sends
// records, by hash, to one of two places:
//
//   - To the commons, on several threads, if keys repeat or are wide. There they are grouped at once, in a table for each
//     thread or a few.
//   - To the piles of a depot, if groups have up to 64 bytes and their keys will hardly repeat within 128 MiB of table,
//     or if a limit is near. There they wait, in up to 256 piles, and at the end each pile is grouped in a table that
//     fits the cache.
//
// If the input ends before any hand has sent a record, their tables may become the commons: see trade.go.
//
// On one thread there are no commons: the splitting stage keeps a plain table until piles suit it better.
//
//   - Why not always piles. A record goes to main memory and back, and where keys repeat, its group must do so again and
//     again to keep memory to the groups. With a million groups that was 1.4 to 2 times as slow as one large table with
//     prefetching, the more so the wider the key.
//   - Why a common table has one hand. The others leave their records in its inbox. Between cores that share no cache, a
//     row that another core wrote took 250 ns to fetch, and records, being read in order, can be prefetched. Whoever
//     finds an inbox full groups it, so nobody waits for a thread that is reading input.
//   - Memory follows groups. A pile is folded into its groups once it has three times their size, or 128 KiB if that is
//     more. The latest two folds predict that size for all piles, so distinct keys are hardly ever folded. Folding is
//     paced by the bytes written, and so a call does about one pile's work.
//   - Memory falls. Piles lie on eight shelves, of falling size, and a shelf is freed with its last pile.
//   - A pile that is too large for the cache or for a limit is split again, with another seed.
//   - The disk takes a shelf's pages as they are. A key that is too long for a hand's share of a limit goes to a pile of
//     its own, which is grouped last, with the whole limit.
//   - Exact counts. MaxGroups, and a limit without Spill, must refuse the very row that passes them, so with either, rows
//     are grouped at once. Stats counts the keys in the piles, and if more rows follow, they all go back to one table for
//     good.
//
// # Threads
//
// Movable state goes through hands. For other state, for a Partial step that may hand rows on, for the limits just named
// and for a query without keys, Aggregate runs two steps inside the process. Each worker groups its input in a table of
// its own, which absorbs frequent keys without a lock. Those tables share 32 MiB. When one is full, or its rate of
// repeats shows that it will be, the worker sends its state through the exchange to shared partitions, two for each
// thread unless rows are very wide, taking whichever is not locked. An input of under 16,384 rows starts no goroutine. A
// worker takes one of three routes:
//
//   - localTable, the usual one, sends its table's state. If the table did not halve its rows, the following rows go
//     straight on, and it tries again later.
//   - allRows sends every row. It serves list, the quantiles and distinct aggregates, whose state is no smaller than
//     their rows.
//   - seenRows serves when all aggregates are distinct and memory has no limit. It keeps a table of the rows that it has
//     sent, while that pays, and sends only new ones.
//
// Counts, sums, means, minima and maxima merge rows as they are, without making state of them first. That is so cheap
// that, on up to four threads, their table must have had five rows a group.
//
// A key lives in one partition, so memory follows groups rather than threads times groups. All workers merge, and all
// drain partitions: no thread does a final merge alone.
//
// A lone count(distinct x) with no keys would put every value in one partition. In a Single step, Aggregate instead
// groups by x, and counts the keys that are not null, without copying them out. Where a dictionary is the only key, with
// no aggregate and no limit, a hand takes only the first row of each entry.
//
// Under a limit, newTeam measures an empty table of each step, and takes as many threads and partitions as fit. When the
// groups need the workers' memory, every worker's table is flushed and freed, and the threads then take turns with one.
//
// # Partial without reduction
//
// A polled Partial step judges every 65,536 rows whether grouping pays. When it does not, rows go through Poll as one-row
// state, and the table is kept for later.
//
// A fixed rule such as "80% of the first 100,000 rows were new" misjudges any input with more than about 215,000 equally
// likely keys, whose repeats only come later. So the bar starts near zero and rises with the rows seen, as the rate of
// repeats would for about 8 million keys. internal/repeats has that model, by which workers and joins judge their tables
// too. While rows are handed on, two small sets of hashes keep watching for repeats, one of recent keys and one of a
// fixed sample of all keys, and grouping resumes once 30% of rows repeat.
//
// # Labels and windows
//
// Changing key columns become one fixed column of label sets. Rows are divided into classes, a label at a time, by
// comparing each with the first row of its class. Only that row's labels are written out and looked up, and the table
// below sees a 32-bit id. So keys are compared exactly, yet most are never hashed. The table of sets cannot shrink, so
// where groups may leave, for the disk or another step, the column has the sets themselves.
//
// With windows, a group is a series and a pane, and has no key of its own. Up to 32 neighbouring panes share a page, and
// only pages are looked up, mostly in the direct array. A dense array for each series would be no faster, and would take
// memory for the windows that have no rows. A series' pages are linked, so output needs no sort of all groups.
// Overlapping windows are merged from blocks of 1, 2, 4 and so on panes, through state columns, which serves every
// aggregate alike.
//
// An aggregate of a column that comes late has an annex: rows of its own, by group id. That is why its groups must stay
// in one table.
//
// A list is a key like any other. One of flat values or of a dictionary is written out only when it is new. After that it
// is found by its memory, or by an id for each element, which lasts across dictionaries. A batch with null elements takes
// the slow way.
//
// # Spilling
//
// Movable state, given about 1.5 MiB or more, goes to disk in 16 to 256 parts, as records just as they lie in memory. Any
// other goes in 32 parts, as Arrow IPC batches of state. After a table that hardly reduced its rows, the next rows go
// ungrouped.
