import pytest
from pyspark.sql import DataFrame, SparkSession

from blockagg_spark import Agg, Blockagg, CommandError
from support import AGGS, AGGS_SQL, assert_same


def test_equals_spark(spark: SparkSession, engine: Blockagg, orders: DataFrame) -> None:
    assert spark.sparkContext.defaultParallelism == 2
    sizes = orders.selectExpr("spark_partition_id() as p").groupBy("p").count().collect()
    assert dict(sizes) == {0: 3000, 2: 3000}

    aggs = {**AGGS, "kinds": Agg("count_distinct", "product"), "p": Agg("quantile_cont", "id", 0.9)}
    got = engine.group_by(orders, by=["region", "at", "local"], aggs=aggs)
    query = f"""select region, at, local, {AGGS_SQL}, count(distinct product) as kinds,
        percentile(id, 0.9) as p from {{t}} group by all"""
    assert_same(got, spark.sql(query, t=orders), keys=3)


def test_distinct_keys(spark: SparkSession, engine: Blockagg) -> None:
    floats = "array(double('nan'), double('-0.0'), 0d, null, 1d)[id % 5]"
    rows = spark.range(0, 20, 1, 2).selectExpr(
        f"{floats} as f",
        "cast(id % 2 / 4 as decimal(5, 2)) as d",
        f"named_struct('at', timestamp_seconds(id % 2), 'l', array(string({floats} = 0))) as s",
    )
    assert_same(engine.group_by(rows, by=rows.columns, aggs={}), rows.distinct(), keys=3)


@pytest.mark.parametrize("condition", ["true", "false"])
def test_no_keys(spark: SparkSession, engine: Blockagg, orders: DataFrame, condition: str) -> None:
    rows = orders.where(condition)
    want = spark.sql(f"select {AGGS_SQL} from {{t}}", t=rows)
    assert_same(engine.group_by(rows, aggs=AGGS), want, keys=0)


def test_count_reads_no_column(engine: Blockagg, orders: DataFrame) -> None:
    assert engine.group_by(orders, aggs={"n": Agg("count")}).collect() == [(6000,)]


def test_odd_names(spark: SparkSession, engine: Blockagg) -> None:
    names = ['--a.b, "c" desc', "`$(x)` é", "K", "k"]
    rows = spark.range(0, 4, 1, 2).selectExpr("id % 2", "id", "1", "2").toDF(*names)
    got = engine.group_by(rows, by=[names[0], "K", "k"], aggs={"*.`(": Agg("sum", names[1])})
    assert got.columns == [names[0], "K", "k", "*.`("]
    assert sorted(got.collect()) == [(0, 1, 2, 2), (1, 1, 2, 4)]


def test_wrong_calls_fail_at_once(spark: SparkSession, engine: Blockagg, orders: DataFrame) -> None:
    with pytest.raises(CommandError, match="region"):
        engine.group_by(orders, aggs={"s": Agg("sum", "region")})
    with pytest.raises(ValueError, match="no column is named 'Region'"):
        engine.group_by(orders, by="Region", aggs={})
    with pytest.raises(ValueError, match="more than one column"):
        engine.group_by(orders.select("id", "id"), by="id", aggs={})
    with pytest.raises(TypeError, match="UTF8_LCASE"):
        engine.group_by(spark.sql("select 'a' collate utf8_lcase as k"), by="k", aggs={})
    with pytest.raises(ValueError, match="not a function name"):
        Agg("sum(price)")
    with pytest.raises(FileNotFoundError, match="no-such-blockagg"):
        Blockagg(spark, binary="no-such-blockagg")
