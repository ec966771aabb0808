"""The 22 TPC-H queries, on Delta tables that Firth wrote, give Spark's answers and types."""

import subprocess
import sys
from pathlib import Path

import duckdb
import duckdb_extension_tpch
import pytest

from harness.program import Firth
from harness.results import assert_same

# Small, yet every query has rows.
SCALE = 0.02

LAYOUTS = {
    "lineitem": "CLUSTER BY (l_shipdate, l_partkey)",
    "orders": "PARTITIONED BY (o_orderpriority)",
    "customer": "PARTITIONED BY (c_nationkey)",
    "supplier": "PARTITIONED BY (s_nationkey)",
    "partsupp": "",
    "part": "",
    "nation": "",
    "region": "",
}


@pytest.fixture(scope="module")
def queries():
    """DuckDB's extension ships their text in standard SQL."""
    extension = next(Path(duckdb_extension_tpch.__path__[0]).rglob("tpch.duckdb_extension"))
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.execute(f"LOAD '{extension}'")
        return dict(database.sql("FROM tpch_queries()").fetchall())


@pytest.fixture(scope="module")
def loaded(tmp_path_factory, spark):
    """Firth gets Delta tables of many files. Spark reads the generator's own files."""
    folder = tmp_path_factory.mktemp("tpch")
    generator = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([generator, "parquet", "-s", str(SCALE), "-o", folder], check=True)
    firth = Firth(folder / "warehouse")
    for table, layout in LAYOUTS.items():
        file = folder / f"{table}.parquet"
        spark.read.parquet(str(file)).createTempView(table)
        firth.run(
            f"CREATE TABLE {table} USING DELTA {layout}"
            " TBLPROPERTIES ('firth.targetFileSize' = '200000')"
            f" AS SELECT * FROM parquet.`{file}`; OPTIMIZE {table}"
        )
    yield firth
    for table in LAYOUTS:
        spark.catalog.dropTempView(table)


@pytest.mark.parametrize("number", range(1, 23))
def test_query_gives_sparks_answer(number, queries, loaded, spark):
    sql = queries[number]
    wanted = spark.sql(sql).toArrow()
    assert wanted.num_rows > 0
    assert_same(loaded.query(sql), wanted, ordered=True)
    assert_same(loaded.query(f"SET firth.dataSkipping = false; {sql}"), wanted, ordered=True)
