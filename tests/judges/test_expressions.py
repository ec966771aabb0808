"""Random typed expressions over awkward values have Spark's values, types and error classes.

FIRTH_EXPRESSIONS sets how many are tried and FIRTH_SEED which; pytest's -s shows the counts.
"""

import os

from expressions.engines import SparkJudge
from expressions.generator import generate
from expressions.outcomes import REFUSED, SAME
from expressions.report import Report

COUNT = int(os.environ.get("FIRTH_EXPRESSIONS", "1000"))
SEED = int(os.environ.get("FIRTH_SEED", "1"))


def test_random_expressions_mean_what_they_do_in_spark(firth, spark, tmp_path):
    report = Report()
    for table, cases in generate(SEED, COUNT, SparkJudge(spark, tmp_path)):
        report.add(firth, table, cases)
    print(f"\n{COUNT} expressions from seed {SEED}: {report.summary()}")

    assert not report.differences, "\n".join(map(str, report.differences[:50]))
    # Agreeing on errors, or refusing, must not be how the test passes.
    assert report.verdicts[SAME] > 0.9 * report.verdicts.total()
    assert report.verdicts[REFUSED] < 0.01 * report.verdicts.total()
