"""What an executor runs for one partition.

This module travels to the executors by value, as _pipe does.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from pyspark import Accumulator, SparkFiles, TaskContext

from ._pipe import pipe


@dataclass(frozen=True)
class Sharing:
    """How a run publishes or subscribes to a dynamic filter."""

    args: Sequence[str]
    token: str = field(repr=False)
    tls_ca: str | None  # The name of a file that Spark has shipped.
    partition_rows: Sequence[int] | None = None  # For a publisher, what each task must read.


@dataclass(frozen=True)
class Task:
    """A function for mapInArrow."""

    binary: str  # The name of a file that Spark has shipped.
    args: Sequence[str]
    input: pa.Schema
    output: pa.Schema
    sharing: Sharing | None
    rows_filtered: "Accumulator[int]"

    def run(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        assert context is not None
        command = [SparkFiles.get(self.binary), "run", f"--threads={context.cpus()}", *self.args]
        env: Mapping[str, str] = {}
        if sharing := self.sharing:
            command += sharing.args
            env = {"BLOCKAGG_TOKEN": sharing.token}
            if sharing.tls_ca:
                command.append(f"--tls-ca={SparkFiles.get(sharing.tls_ca)}")
            if rows := sharing.partition_rows:
                command.append(f"--producer={context.partitionId()}/{len(rows)}")
                batches = exactly(rows[context.partitionId()], batches)

        stats: dict[str, Any] = {}
        conformed = (_conform(batch, self.input) for batch in batches)
        with closing(pipe(command, self.input, conformed, env, stats)) as output:
            for batch in output:
                if batch.num_rows:
                    yield _conform(batch, self.output)
        self.rows_filtered.add(stats.get("rows_filtered", 0))


def exactly(rows: int, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Passes the batches on, and fails at their end unless they had that many rows.

    A worker whose executor dies between two batches sees an ordinary end of its input. Spark
    discards such a task's output, but could not take back a filter that it had published.
    """
    seen = 0
    for batch in batches:
        seen += batch.num_rows
        yield batch
    if seen != rows:
        raise EOFError(f"a partition of the dimension gave {seen} of its {rows} rows")


def _conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    # Spark labels timestamps with the session's zone, and may send large strings.
    columns = [column.cast(to) for column, to in zip(batch.columns, schema.types, strict=True)]
    return pa.RecordBatch.from_arrays(columns, schema=schema)
