"""Delta Spark, the reference implementation, in this process and on loopback."""

import logging
import os
import sys
import time

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from harness import ROOT

ENVIRONMENT = ROOT / ".deps-test"

SETTINGS = {
    "spark.driver.extraClassPath": f"{ENVIRONMENT}/jars/*",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.sql.sources.default": "delta",
    "spark.sql.session.timeZone": "UTC",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
    # With tiny tables the cost is planning and code generation, so do little of either.
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.adaptive.enabled": "false",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "1",
    "spark.driver.memory": "2g",
    "spark.driver.extraJavaOptions": (
        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m"
    ),
}


def start(warehouse):
    """Starts Spark, which takes about 15 seconds."""
    os.environ.update(TZ="UTC", SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    time.tzset()
    # A Spark of the user's own would be taken over the one that was installed for the tests.
    os.environ.pop("SPARK_HOME", None)
    if (ENVIRONMENT / "java").exists():
        os.environ["JAVA_HOME"] = str(ENVIRONMENT / "java/lib/jvm")
    settings = SETTINGS | {"spark.sql.warehouse.dir": str(warehouse)}
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    logging.disable(logging.CRITICAL)
    return spark


def error_class(error):
    """The error's main class, or "ANY" where Spark gives it no proper name."""
    names = [error.getCondition()] if isinstance(error, PySparkException) else []
    cause = getattr(error, "_origin", None) or getattr(error, "java_exception", None)
    while cause is not None:
        if any(method.getName() == "getCondition" for method in cause.getClass().getMethods()):
            names.append(cause.getCondition())
        cause = cause.getCause()
    wrappers = ("_LEGACY", "INTERNAL_ERROR", "TASK_WRITE_FAILED", "FAILED_READ_FILE")
    proper = [name for name in names if name and not name.startswith(wrappers)]
    return proper[0].split(".")[0] if proper else "ANY"
