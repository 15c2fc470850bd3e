"""Prints shuffle bytes and time beside Spark's own plan, on two local executors."""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyspark
from pyspark.sql import DataFrame, SparkSession, functions

from blockagg_spark import Agg, Blockagg

Plan = Callable[[], DataFrame]

PRODUCTS = 100_000
AGGS = {"n": Agg("count"), "units": Agg("sum", "quantity"), "top": Agg("max", "price")}


def start_spark(folder: str) -> SparkSession:
    os.environ.update(
        SPARK_HOME=str(Path(pyspark.__file__).parent),
        SPARK_SCALA_VERSION="2.13",
        SPARK_LOCAL_IP="127.0.0.1",
        PYSPARK_PYTHON=sys.executable,
    )
    return (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.port", 0)  # Its REST interface gives the shuffle bytes.
        .config("spark.ui.showConsoleProgress", False)
        .config("spark.scheduler.minRegisteredResourcesRatio", 1)
        .config("spark.sql.shuffle.partitions", 2)
        .config("spark.sql.warehouse.dir", folder)
        .getOrCreate()
    )


@contextmanager
def coordinator(binary: str) -> Iterator[str]:
    os.environ["BLOCKAGG_TOKEN"] = secrets.token_hex(16)
    command = [binary, "coordinate", "--listen=127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def write_tables(spark: SparkSession, folder: str, rows: int) -> tuple[DataFrame, DataFrame]:
    spark.range(0, rows, 1, 2).selectExpr(
        "pmod(xxhash64(id, 1), 100) as store",
        f"pmod(xxhash64(id, 2), {max(rows // 10, 1)}) as customer",
        f"pmod(xxhash64(id, 3), {PRODUCTS}) as product",
        "pmod(xxhash64(id, 4), 10) as quantity",
        "pmod(xxhash64(id, 5), 10000) / 100 as price",
    ).write.parquet(f"{folder}/orders")
    spark.range(0, PRODUCTS, 1, 2).selectExpr(
        "id as product", "id % 50 as category", "pmod(xxhash64(id), 100) = 0 as rare"
    ).write.parquet(f"{folder}/products")
    return spark.read.parquet(f"{folder}/orders"), spark.read.parquet(f"{folder}/products")


def spark_group_by(rows: DataFrame, key: str) -> DataFrame:
    calls = ["count(*) as n", "sum(quantity) as units", "max(price) as top"]
    return rows.groupBy(key).agg(*map(functions.expr, calls))


def shuffle_bytes(spark: SparkSession, group: str) -> int:
    """Returns what the jobs of a group wrote to the shuffle."""
    context = spark.sparkContext
    context._jsc.sc().listenerBus().waitUntilEmpty()  # Metrics arrive after their job has ended.
    url = f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}/stages?status=complete"
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        stages = json.load(response)
    return sum(stage["shuffleWriteBytes"] for stage in stages if stage.get("description") == group)


def measure(spark: SparkSession, plan: Plan, runs: int) -> tuple[object, int, float]:
    """Returns a digest of the answer, shuffle bytes, and the median time after a warm-up."""
    seconds = []
    for _ in range(1 + runs):
        group = str(uuid.uuid4())
        spark.sparkContext.setJobGroup(group, group)
        start = time.perf_counter()
        digest = plan().selectExpr("count(*)", "bit_xor(xxhash64(*))").collect()
        seconds.append(time.perf_counter() - start)
    return digest, shuffle_bytes(spark, group), statistics.median(seconds[1:])


def compare(spark: SparkSession, name: str, theirs: Plan, ours: Plan, runs: int) -> None:
    want, their_bytes, their_time = measure(spark, theirs, runs)
    got, our_bytes, our_time = measure(spark, ours, runs)
    if got != want:
        sys.exit(f"{name}: the answers differ: {got} from blockagg, {want} from Spark")
    cells = f"{their_bytes:,} | {our_bytes:,} | {their_time:.2f} | {our_time:.2f}"
    print(f"| {name} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="blockagg", help="the blockagg command")
    parser.add_argument("--rows", type=int, default=10_000_000, help="rows in the fact table")
    parser.add_argument("--runs", type=int, default=1, help="timed runs after the warm-up")
    args = parser.parse_args()
    if args.rows < 1 or args.runs < 1:
        parser.error("--rows and --runs must be at least 1")

    with (
        tempfile.TemporaryDirectory() as folder,
        coordinator(args.binary) as address,
        start_spark(folder) as spark,
    ):
        orders, products = write_tables(spark, folder, args.rows)
        plain = Blockagg(spark, binary=args.binary)
        filtering = Blockagg(spark, binary=args.binary, coordinator=address)

        def group_by(name: str, key: str) -> None:
            compare(
                spark,
                name,
                lambda: spark_group_by(orders, key),
                lambda: plain.group_by(orders, by=key, aggs=AGGS),
                args.runs,
            )

        def join(name: str, engine: Blockagg, dim: DataFrame) -> None:
            compare(
                spark,
                name,
                lambda: spark_group_by(orders.join(dim, "product"), "category"),
                lambda: engine.join_group_by(orders, dim, on="product", by="category", aggs=AGGS),
                args.runs,
            )

        print("| Query | Spark's shuffle, bytes | Ours, bytes | Spark's time, s | Ours, s |")
        print("|---|--:|--:|--:|--:|")
        group_by("Few groups", "store")
        group_by("Many groups", "customer")
        join("Join, broadcast", plain, products)
        spark.conf.set("spark.sql.autoBroadcastJoinThreshold", "-1")
        join("Join, shuffled", plain, products)
        join("Join, shuffled, selective filter", filtering, products.where("rare"))
        if filtering.rows_filtered == 0:
            sys.exit("the dynamic filter dropped no rows")


if __name__ == "__main__":
    main()
