import itertools
import sys
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pytest

from blockagg_spark import CommandError
from blockagg_spark._pipe import pipe
from blockagg_spark._task import exactly

BATCH = pa.record_batch({"v": range(50_000), "ok": [True] * 50_000})


def test_feeds_and_reads_at_once(binary: Path) -> None:
    output = pipe([str(binary), "run", "--where=ok"], BATCH.schema, [BATCH] * 100, {}, {})
    assert sum(batch.num_rows for batch in output) == 5_000_000


def test_short_input_gives_no_result(binary: Path) -> None:
    short = exactly(50_001, [BATCH])
    rows = 0
    with pytest.raises(EOFError, match="50000 of its 50001"):
        for batch in pipe([str(binary), "run", "--agg=count(*)"], BATCH.schema, short, {}, {}):
            rows += batch.num_rows
    assert rows == 0


def test_closing_stops_endless_work(binary: Path) -> None:
    stopped = []

    def endless() -> Iterator[pa.RecordBatch]:
        try:
            yield from itertools.repeat(BATCH)
        finally:
            stopped.append(True)

    output = pipe([str(binary), "run", "--where=ok"], BATCH.schema, endless(), {}, {})
    next(output)
    output.close()
    assert stopped


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("os.kill(os.getpid(), 9)", "killed by signal 9"),
        ("sys.exit('noise\\n' * 100_000 + 'the cause')", "the cause"),
    ],
)
def test_output_that_stops_between_batches_is_an_error(ending: str, message: str) -> None:
    script = f"import os, sys; os.write(1, {BATCH.schema.serialize().to_pybytes()!r}); {ending}"
    with pytest.raises(CommandError, match=message):
        list(pipe([sys.executable, "-c", script], BATCH.schema, [BATCH], {}, {}))
