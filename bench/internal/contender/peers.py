"""Runs one GROUP BY on Polars, Acero or DataFusion for the Go benchmark.

The only argument is a job in JSON. Each line of input gets one line of JSON in reply:
"time" runs the query against the clock, and "answer" writes its result to a file.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import pyarrow as pa

BATCH_ROWS = 8192


@dataclass(frozen=True)
class Agg:
    name: str
    func: str
    args: list[str]
    width: int  # the length of a list


@dataclass(frozen=True)
class Query:
    keys: list[str]
    aggs: list[Agg]


@dataclass(frozen=True)
class Engine:
    """An engine with its input loaded. The fastest of its methods counts."""

    methods: dict[str, Callable[[], object]]
    answer: Callable[[], pa.Table]


def load_polars(table: pa.Table, query: Query, threads: int) -> Engine:
    os.environ["POLARS_MAX_THREADS"] = str(threads)
    import polars as pl

    frame = pl.DataFrame(table).rechunk().lazy()

    def native(agg: Agg) -> pl.Expr:
        match agg.func:
            case "count":
                expr = pl.len()
            case "count_distinct":
                expr = pl.col(*agg.args).n_unique()
            case "stddev":
                expr = pl.col(*agg.args).std()
            case "largest":
                expr = pl.col(*agg.args).top_k(agg.width)
            case _:
                expr = getattr(pl, agg.func)(*agg.args)
        return expr.alias(agg.name)

    def as_in_sql(agg: Agg) -> pl.Expr:
        """Corrects Polars' own conventions, which it is not timed on."""
        match agg.func:
            case "sum":
                return pl.when(pl.count(*agg.args) > 0).then(native(agg))
            case "corr":
                return native(agg).fill_nan(None)
            case "largest":
                return native(agg).sort(descending=True)
        return native(agg)

    def run(
        engine: Literal["in-memory", "streaming"], translate: Callable[[Agg], pl.Expr]
    ) -> pl.DataFrame:
        exprs = [translate(agg) for agg in query.aggs]
        plan = frame.group_by(query.keys).agg(exprs) if query.keys else frame.select(exprs)
        return plan.collect(engine=engine)

    return Engine(
        {
            f"{pl.__version__}, in-memory": partial(run, "in-memory", native),
            f"{pl.__version__}, streaming": partial(run, "streaming", native),
        },
        lambda: run("streaming", as_in_sql).to_arrow(),
    )


def load_acero(table: pa.Table, query: Query, threads: int) -> Engine:
    import pyarrow.compute as pc

    pa.set_cpu_count(threads)
    table = table.combine_chunks()

    def native(agg: Agg) -> tuple[object, ...]:
        if agg.func == "stddev":
            return agg.args, agg.func, pc.VarianceOptions(ddof=1)
        return agg.args, "count_all" if agg.func == "count" else agg.func

    aggs = [native(agg) for agg in query.aggs]

    def run() -> pa.Table:
        return table.group_by(query.keys, use_threads=threads > 1).aggregate(aggs)

    return Engine({pa.__version__: run}, run)


def load_datafusion(table: pa.Table, query: Query, threads: int) -> Engine:
    os.environ["TOKIO_WORKER_THREADS"] = str(threads)
    import datafusion

    context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(threads))
    batches = table.to_batches()
    partitions = [batches[i::threads] for i in range(min(threads, len(batches)))]
    context.register_record_batches("input", partitions)

    def native(agg: Agg) -> str:
        args = ", ".join(agg.args) or "*"
        return f"count(DISTINCT {args})" if agg.func == "count_distinct" else f"{agg.func}({args})"

    keys = [f'"{key}"' for key in query.keys]
    aggs = [f"{native(agg)} AS {agg.name}" for agg in query.aggs]
    sql = f"SELECT {', '.join(keys + aggs)} FROM input"
    if keys:
        sql += f" GROUP BY {', '.join(keys)}"

    def run() -> pa.Table:
        return pa.Table.from_batches(context.sql(sql).collect())

    return Engine({datafusion.__version__: run}, run)


LOADERS = {"polars": load_polars, "acero": load_acero, "datafusion": load_datafusion}


def nanoseconds(method: Callable[[], object]) -> int:
    start = time.perf_counter_ns()
    result = method()
    elapsed = time.perf_counter_ns() - start
    del result  # freeing it is not part of the query
    return elapsed


def write_answer(result: pa.Table, key_count: int, path: str) -> None:
    """Writes the result in the few types that the Go side compares."""

    def plain_type(position: int, field: pa.Field) -> pa.DataType:
        if position >= key_count:
            return pa.list_(pa.float64()) if pa.types.is_nested(field.type) else pa.float64()
        return pa.int64() if pa.types.is_integer(field.type) else pa.string()

    schema = pa.schema((f.name, plain_type(i, f)) for i, f in enumerate(result.schema))
    with pa.ipc.new_stream(path, schema) as writer:
        writer.write_table(result.cast(schema), max_chunksize=BATCH_ROWS)


def main() -> None:
    job = json.loads(sys.argv[1])
    aggs = [Agg(f"agg{i}", a["func"], a["args"], a["width"]) for i, a in enumerate(job["aggs"])]
    query = Query(job["keys"], aggs)
    with pa.ipc.open_stream(job["input"]) as reader:
        table = reader.read_all()
    load = LOADERS[job["engine"]]
    # A first query imports modules and starts thread pools, which must not be timed.
    load(table.slice(0, BATCH_ROWS), query, job["threads"]).answer()
    engine = load(table, query, job["threads"])
    del table

    for request in sys.stdin:
        reply: dict[str, int | str] = {}
        if request.strip() == "answer":
            write_answer(engine.answer(), len(query.keys), job["answer"])
        else:
            elapsed, method = min((nanoseconds(run), name) for name, run in engine.methods.items())
            reply = {"nanoseconds": elapsed, "method": method}
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
