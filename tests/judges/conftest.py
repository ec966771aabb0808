import pytest

from harness import delta_rs, delta_spark
from harness.results import assert_same


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One Delta Spark session for all tests. A test that changes a setting puts it back."""
    session = delta_spark.start(tmp_path_factory.mktemp("spark-warehouse"))
    yield session
    session.stop()


@pytest.fixture
def agree(firth, spark):
    """Runs a query on Firth and on Delta Spark, asserts that they agree, and returns the result."""

    def check(sql, ordered=False):
        wanted = spark.sql(sql).toArrow()
        assert_same(firth.query(sql), wanted, ordered)
        return wanted

    return check


@pytest.fixture(params=["firth", "spark"])
def write(request, firth, spark):
    """Runs a statement on the engine whose turn it is to write."""
    return firth.run if request.param == "firth" else spark.sql


class SharedTable:
    """A place for a table that all engines work on."""

    def __init__(self, path, firth, spark):
        self.path, self.firth, self.spark = path, firth, spark

    @property
    def sql(self):
        return f"delta.`{self.path}`"

    def move_to(self, path):
        self.path = self.path.rename(path)

    def assert_all_read(self, wanted):
        """Firth, Delta Spark and delta-rs all read `wanted`, and Firth finds the table sound."""
        assert_same(self.firth.query(f"SELECT * FROM {self.sql}"), wanted)
        assert_same(self.spark.sql(f"SELECT * FROM {self.sql}").toArrow(), wanted)
        assert_same(delta_rs.query(self.path), wanted)
        self.firth.verify(self.path)


@pytest.fixture
def table(tmp_path, firth, spark):
    return SharedTable(tmp_path / "table", firth, spark)
