package kernels

// Terms that several packages use.
//
//   - annex: the state of an aggregate of one late column.
//   - arena: blocks that hold values of varying size.
//   - backlog: values of distinct aggregates that wait in their groups' lists, repeats and all.
//   - binder: checks a batch's columns, and presents them as plain values.
//   - block: up to 256 KiB of pointer-free memory, never copied once full.
//   - budget: a count of bytes with a limit; budgets nest.
//   - cell: in accumulators, one piece of a group's state with its loops, which aggregates may share; in the direct
//     array, one entry.
//   - chunk: one write to a spill file; in records, some records of one part.
//   - class: some rows of a window that have equal labels.
//   - commons: tables that all threads share, each with one range of hashes.
//   - depot: the piles of one aggregation.
//   - exchange: splits rows or groups by hash.
//   - fold: to replace a pile's records by its groups; in accumulators, the state of an operation that has generated
//     loops.
//   - hand: one thread's table, and its writers and reader of records.
//   - judge: in repeats, decides whether a Partial step hands rows on; in parquet, which rows metadata rules out.
//   - label: a key column that may come and go; a row's label set is all of them as one string.
//   - lane: one thread's way through a join; in handingOn, the way past the table.
//   - morsel: up to 16,384 rows, which a worker takes at once.
//   - outline: what all tables of a plan have in common, measured on the first.
//   - pane: a stretch of time with no window's edge inside it.
//   - part: the rows or groups with one range of hashes; in accumulators, one state column.
//   - partition: the stages that hold one part for all threads.
//   - pass: a window of up to 1,024 rows, which goes through each step together.
//   - pile: the records of one range of hashes, waiting to be grouped.
//   - pin: leave to hold memory that cannot be evicted.
//   - plan: a Config that has been checked and given its defaults.
//   - record: a row or a group as bytes, with its key packed.
//   - round: one input of a spilling stage: the first, or a part that an earlier round spilled.
//   - route: a worker's way from rows to partitions.
//   - series: the rows that are equal in all keys but time.
//   - shelf: piles that share pages, and are spilled and freed together.
//   - sieve: the content of a dynamic filter.
//   - source: one owner's account of its blocks and scratch, against a budget.
//   - span: in compute, what some rows of a node may hold; in judge, a range of rows.
//   - stage: one behaviour of an aggregation; in the command, a step from batches to batches.
//   - stand-in: an input column that can be merged as if it were the state of single rows.
//   - state: what an aggregate keeps for a group; as columns, what Partial writes and Final reads.
//   - step: Single, Partial, Intermediate or Final: what an aggregation reads and writes.
//   - table: keys and state in one set of rows.
//   - tag: a key's hash, as the index stores it.
//   - tenant: an owner of memory that can be made to give all of it up.
//   - term: one operand of the ANDs in a condition.
//   - tier: a set of CPU routines: portable, AVX2 or NEON.
//   - trade: the merging of hands' tables in place; a group that one has given away has departed.
//   - window: some rows of bound columns: a range, or a list within one; a window of time is one of Config.Windows.
//   - worker: a thread's own table and buffers.
