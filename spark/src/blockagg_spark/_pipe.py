"""Pipes Arrow batches through one run of the command.

This module travels to the executors by value, so it imports nothing else of the package.
"""

import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any

import pyarrow as pa


class CommandError(RuntimeError):
    """The blockagg command failed. The text is its own message."""


def pipe(
    command: Sequence[str],
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    env: Mapping[str, str],
    stats: dict[str, Any],
) -> Generator[pa.RecordBatch, None, None]:
    """Yields the output of `blockagg run`, and then fills `stats`.

    The first batch is empty, so that there is always one to give the schema. The output is whole
    only if the generator ends without an error. Closing it stops the process.
    """
    # Standard error goes to a file, which cannot fill up and block the process as a pipe can.
    with tempfile.TemporaryFile() as stderr, ThreadPoolExecutor(1) as thread:
        process = subprocess.Popen(
            [*command, "--stats", "--output=-", "-"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env={**os.environ, **env},
        )
        assert process.stdin is not None and process.stdout is not None
        feeding = thread.submit(_feed, process, process.stdin, schema, batches)
        unreadable = None
        try:
            reader = pa.ipc.open_stream(process.stdout)
            yield pa.RecordBatch.from_pylist([], schema=reader.schema)
            yield from reader
        except (pa.ArrowInvalid, OSError) as error:
            unreadable = error  # The process's own message says more, if it has one.
        except BaseException:
            process.terminate()  # Unlike a kill, this lets it remove what it has spilled.
            raise
        finally:
            process.stdout.close()
            status = process.wait()
        fed_all = feeding.result()
        stderr.seek(0)
        lines = stderr.read().decode(errors="replace").splitlines()

    if status != 0:
        ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        raise CommandError("\n".join(lines) or f"blockagg {ending}")
    if unreadable or not fed_all or not lines:
        raise CommandError("blockagg ended before its work was done") from unreadable
    for line in lines:
        if line.startswith("{"):
            stats.update(json.loads(line))
        else:
            print(line, file=sys.stderr)


def _feed(
    process: "subprocess.Popen[bytes]",
    stdin: IO[bytes],
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
) -> bool:
    """Writes the stream, and reports whether the process took all of it."""
    try:
        # No `with`: that would write the end marker after a failure too.
        writer = pa.ipc.new_stream(stdin, schema)
        for batch in batches:
            writer.write_batch(batch)
        writer.close()
        stdin.flush()
    except BaseException as error:
        if isinstance(error, BrokenPipeError):
            return False
        # A stream may legally stop after any batch, so the process must go before the pipe does.
        process.terminate()
        process.wait()
        raise
    finally:
        with contextlib.suppress(BrokenPipeError):
            stdin.close()
    return True
