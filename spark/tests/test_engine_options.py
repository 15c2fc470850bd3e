import subprocess
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

from blockagg_spark import Agg, Blockagg, CommandError


def test_join_first_with_a_filter_over_tls(
    spark: SparkSession, binary: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv("BLOCKAGG_TOKEN", "secret")
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    sign = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext"
    files = ["-out", cert, "-keyout", key]
    subprocess.run([*sign.split(), "subjectAltName=IP:127.0.0.1", *files], check=True)
    serve = [binary, "coordinate", "--listen=127.0.0.1:0", f"--tls-cert={cert}", f"--tls-key={key}"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            engine = Blockagg(
                spark, binary=binary, memory="64MiB", coordinator=address, tls_ca=cert
            )
            fact, dimension = spark.range(0, 10, 1, 1), spark.range(0, 3, 1, 1)
            aggs = {"n": Agg("count")}
            got = engine.join_group_by(fact, dimension, on="id", aggs=aggs, preagg=False)
            assert got.collect() == [(3,)]
            assert engine.rows_filtered == 7
        finally:
            process.terminate()


def test_memory_reaches_the_command(spark: SparkSession, binary: Path) -> None:
    with pytest.raises(CommandError, match="not a size"):
        Blockagg(spark, binary=binary, memory="plenty").group_by(spark.range(1), by="id", aggs={})
