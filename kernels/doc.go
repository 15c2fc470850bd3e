// Package kernels runs GROUP BY over Apache Arrow record batches.
//
// [Aggregate] is the one-call form: it reads a stream on several threads and
// returns a stream. An [Aggregator] is the same work on the caller's goroutine,
// for engines that schedule their own: call Add for each batch, then Next until io.EOF.
//
// A query can run in steps. [Partial] turns rows into state, which is ordinary
// flat columns; [Intermediate] merges state; [Final] turns state into results.
// A [Partitioner] says where to send rows or state between the steps.
//
// State lives in fixed-size blocks. Growth copies no state, and
// memory is freed as output drains. Each output batch has buffers of its own,
// and unless Config.Allocator is set it need never be released.
//
// Output order is unspecified. docs/semantics.md gives the rules for nulls,
// floats and overflow.
//
// # Schemas
//
// An aggregation or an interner finds its columns in each batch by name. They may be in any place, and other columns do
// not matter. Each must have the type given to New, except for:
//
//   - nullability and metadata;
//   - dictionary and run-end encoding at any depth, so any index width, or none;
//   - utf8 in place of binary of the same kind (plain, large or view), and the reverse, but not inside a list or a
//     struct. Binary values that stand for utf8 must be valid UTF-8.
//
// The output's types follow the schema given to New. A join, a sort and a Partitioner need that very schema, but for
// nullability and metadata.
//
// Only the columns in use are checked. Strings that arrive as utf8 are not checked for valid UTF-8: they are grouped, and
// returned, as bytes.
//
// # Errors
//
// New refuses with:
//
//   - ErrConfig, for an unknown or ambiguous column, names that collide, or a tier that the CPU lacks;
//   - ErrUnsupported, for a column's type, or a schema that declares the other byte order.
//
// These leave an aggregator as it was:
//
//   - ErrInvalidInput, for a wrong schema, short buffers, bad offsets, views or run ends, a dictionary index out of
//     range, or impossible state;
//   - ErrNotSorted, for input that breaks the promise of Sorted;
//   - ErrFinished, for Add after Next.
//
// A *LimitError, which matches ErrLimit, leaves it whole, with the batch's first Taken rows. It comes from MaxBytes,
// MaxGroups or MaxSeries, and the last also matches ErrTooManySeries.
//
// These are returned again until Reset:
//
//   - ErrLimit alone, for a fixed limit (docs/memory.md) or a group too large to spill; New can return it too;
//   - ErrOverflow, cancellation, and an allocator's panic.
//
// Any call after Close returns ErrClosed.
//
// A dictionary of over 1,024 entries is checked whole once a row has come with it for every eight entries. Until then
// only the entries that rows use are checked and read, so a batch costs what its rows do, and damage elsewhere may go
// unnoticed.
//
// # Types of keys
//
// A key is none, one or many columns of any Arrow type but maps and unions. New refuses those, at any depth, naming the
// column and its type.
//
// A key is output in its own type, with these exceptions, which apply inside lists and structs too:
//
//   - A dictionary becomes an unordered one with int32 indices, which in each batch holds that batch's values only.
//   - A run-end encoded column becomes its value type.
//
// An extension type keeps its storage type unchanged. The limits are:
//
//   - 64 levels of lists, structs, encodings and extensions around a value, past which New returns ErrUnsupported;
//   - 2^31-1 dictionary entries, runs or list elements in one column of a batch, past which Add returns ErrInvalidInput;
//   - 2^31-1 bytes in one key, or in one list or struct when written out, past which Add returns ErrLimit;
//   - a dictionary whose entries are a dictionary column cannot be spilled as Arrow, and gives ErrUnsupported when it must be;
//   - what an extension type's own dictionary indices or run ends can count, for the elements of its lists in one output
//     batch. Past that Next returns ErrLimit: lower BatchRows.
//
// Lists and structs are written out in full to be compared, in scratch that MaxBytes counts. Each element or field takes
// its own bytes and one more, or up to five more for a long string or list, however often views, dictionaries or runs
// repeat it. A null takes one byte. The size is measured first, so a value that is too large allocates nothing.
//
// # Sorted input
//
// Config.Sorted promises that rows arrive sorted by all keys: ascending with nulls last, unless Config.Order says
// otherwise. No index is built. Call Poll after each Add until it returns nil: every group but the latest comes out, in
// order, and memory follows the size of a batch.
//
// A batch with a row out of order gets ErrNotSorted, which gives the row's number, and changes nothing. So a key never
// comes out twice. Rows that the row filter drops need not be in order. Lists and structs have no order, and are refused.
// Aggregate uses one thread.
//
// # Key columns that change
//
// Config.IsKey makes a key of every column that it accepts.
//
//   - They may appear, vanish and change order. Absent equals null, and differs from "".
//   - A column that Keys, Aggs, Filter or Windows names is never one of them, and must be in every batch.
//   - One may change its encoding between batches, but not its value type. It is output as it was first seen, except that
//     a label that has been both utf8 and binary is output as binary. A column of the null type counts as absent.
//   - The output has Keys, then every such column sorted by name, then the aggregates. Schema is final at the first Next.
//   - There can be 10,000 of them, of any key type but lists and structs.
//
// A column that a batch lacks costs nothing. Rows are compared with the first of their stream, and only that is looked
// up, so batches of a few streams are the quickest, interleaved or not. Each distinct set of labels is stored once, until
// the output ends. Under a memory limit with no Windows, or in a step that hands rows on, each group holds its own labels
// instead.
//
// With Parallel, IsKey is called from several goroutines. A batch from Poll has the labels seen so far, so one step's
// batches may differ in schema, as the next step allows. A Reader has one schema, and therefore gives nothing early.
//
// # Overlapping windows
//
// Time is cut at the edges of all windows, into panes, and a row updates only its pane. Panes are merged for output, at a
// cost for each window that follows the logarithm of the overlap. Two things follow:
//
//   - first, last, list and ordered user aggregates see a window's panes in the order of time, and a pane's rows in the
//     order of input. If each series arrives in the order of time, that is the order of input.
//   - list, the quantiles, count_distinct and user aggregates with slices keep each value once, but have to visit it for
//     each window that holds it.
//
// Give every step the same Windows. State has a row for each pane, whose time is an instant in that pane, so overlap does
// not make it larger. Each step applies MaxSeries to what it sees.
//
// Memory follows the panes that have rows. They lie in pages of about 256 bytes, which are freed when the output ends.
//
// # Aggregated columns that change
//
// With [Agg.Each]:
//
//   - The results follow those of the other aggregates, in the order of Aggs and then of their columns' names.
//   - IsKey may accept the same column, which is then both a key and aggregated. As an argument it keeps the type it
//     first had, so one that was utf8 takes only valid UTF-8.
//   - The aggregate's other columns, a second argument or a filter, must be in each batch that has a matching one.
//   - A step that reads state finds the columns in the names of the state, and asks the same function.
//   - Each result counts towards the limit of 4,096 aggregates. Sorted, Top and a UserFunc with Nulls do not go with it.
//
// # What memory is counted
//
// Limits count rows, the index, the direct array, string and list arenas, rows that wait, the scratch of passes, and the
// buffers of shuffling and spilling. Before each pass, the most that it could allocate is reserved, which is why it never
// stops half way. Stats.Bytes and Stats.PeakBytes report the same count, with or without a limit. Without one, each
// thread may also keep these, which are counted: up to 1 MiB of hashes of a key column's long strings, up to 1 MiB of
// marks on a dictionary's entries, and up to 16 MiB of the rows that it has sent for distinct aggregates.
//
// An aggregate's scratch is a constant that is counted from the start: some tens of KiB for one that keeps values, and
// about 100 KiB beside its own table for count_distinct of strings. median and quantile add up to 256 KiB as their
// largest group grows. Flat values go straight into the output's buffers, so draining asks nothing of the budget.
//
// Some values are copied on the way in, and those copies are measured and counted before they are made: lists and
// structs, the sort keys of sorted input, and the values of changing key columns. Large values are taken fewer rows at a
// time, so each kind of copy stays near a thirty-second of the limit, and 4 MiB at most, unless one value is larger. Such
// a value needs room for its copy as well as for itself. Sorted input is checked a whole batch at a time, which takes a
// bit for each row and about four times the longest key; if that does not fit, Taken is 0.
//
// Not counted:
//
//   - input batches, and output batches, of which Aggregate may queue one for each thread;
//   - working copies that are made to build one output batch's lists, structs, changing key columns and overlapping
//     windows, and a list of one series' panes;
//   - when state is merged, a copy of up to 1,024 elements of the state of list or count_distinct, if they are themselves
//     lists or structs, and of a user-defined aggregate's state;
//   - a pass's copy of the lists or structs that an aggregate with Each keeps;
//   - with no limit, the scratch in which waiting values of distinct aggregates, mode and histogram are told apart: up to
//     16 MiB for one group, and a copy of one output batch's;
//   - a number for each run of a run-end encoded column in the current batch;
//   - a copy of one key of more than 4 KiB, on its way to or from a pile;
//   - a few dozen bytes for each block, page and spilled chunk.
//
// With Spill, or with no limit, rows with many distinct keys may wait ungrouped, which takes less memory than a table and
// scales better with threads. MaxGroups, or a limit without Spill, rules that out. So does asking an Aggregator for Stats
// between batches. Asking while rows wait takes a pass over them, and a Close before their output leaves them out of
// Stats.Groups.
//
// A table needs about 200 KiB to start, and more with many columns. New refuses a limit that its scratch does not fit in.
//
// # Threads under a limit
//
// Aggregate uses as many of its threads as fit. They have up to three eighths of a shared budget, or five eighths of a
// limit of their own, and each needs an empty table and 1 to 2 MiB more. So 16 MiB is enough for two threads of an
// ordinary query, and a query with many columns needs more.
//
// A query that can spill and fits on one thread runs on any number. In any other, threads give their memory up once the
// groups leave less than twice that free, and group one at a time from then on. A fixed cost remains, of a thirty-second
// of the limit and about 2 MiB, and never over a sixth of it. If the groups need even that, set Threads to 1.
//
// # Sharing a budget
//
// When the budget is full, the query with Spill that holds the most goes to disk, whoever needs the room. That holds even
// if it is idle or is being drained, so queries that can spill all finish, also when one goroutine drives them.
//
//   - The work is done by the goroutine that needs the room. It may call the other query's spill.Store and Allocator,
//     which must be safe for that. If it fails, only that other query does. It cannot be cancelled, so a slow store holds
//     up all who wait for room.
//   - A query without Spill or without keys, a join's dimension, sorted input and a sort cannot give way. A query fails
//     if those leave no room for an empty table and one group.
//   - Threads, rows that are being handed on and sorts that can spill together have at most half of the budget. So a
//     query that starts in a crowd may get only one thread.
//   - A UserFunc, Allocator or spill.Store must not itself use the budget, since it may run while room is being made.
//
// An Aggregator or Reader that is dropped without Close returns its bytes, file and goroutines at some later collection.
// Blocks from a Config.Allocator may then not be freed, so with one, always close.
package kernels
