"""delta-rs, the second judge."""

import deltalake
import pyarrow as pa


def query(table, sql="SELECT * FROM t", version=None):
    """Runs DataFusion SQL on the table at a path, which it calls `t`."""
    builder = deltalake.QueryBuilder().register("t", deltalake.DeltaTable(table, version=version))
    return pa.table(builder.execute(sql).read_all())
