"""Evaluates expressions: in Spark's JVM without a job, and in `firth` many to a process."""

import json
import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

from expressions.outcomes import NOT_UTF8, Outcome


class SparkJudge:
    def __init__(self, spark, folder):
        self.spark = spark.newSession()
        self.spark.conf.set("spark.sql.constraintPropagation.enabled", "false")
        jvm = spark._jvm
        subprocess.run(
            [
                Path(jvm.System.getProperty("java.home")) / "bin/javac",
                *("-proc:none", "-nowarn", "-d", folder),
                *("-cp", jvm.System.getProperty("java.class.path")),
                Path(__file__).with_name("SparkEvaluator.java"),
            ],
            check=True,
        )
        urls = self.array(jvm.java.net.URL, jvm.java.io.File(os.fspath(folder)).toURI().toURL())
        evaluator = jvm.java.net.URLClassLoader(urls).loadClass("SparkEvaluator")
        self.constructor = evaluator.getConstructors()[0]

    def array(self, java_class, *items):
        array = self.spark.sparkContext._gateway.new_array(java_class, len(items))
        for place, item in enumerate(items):
            array[place] = item
        return array

    def over(self, table):
        """Returns a function from an expression and row numbers to each row's outcome."""
        self.spark.conf.set("spark.sql.session.timeZone", table.zone)
        self.spark.sql(table.query()).localCheckpoint().createOrReplaceTempView("t")
        arguments = self.array(self.spark._jvm.Object, self.spark._jsparkSession, "t")
        evaluator = self.constructor.newInstance(arguments)

        def evaluate(sql, rows):
            answer = evaluator.evaluate(sql, " ".join(map(str, rows)))
            type_name, *lines = answer.split("\n")
            lines = lines or [answer] * len(rows)
            return {row: read_line(type_name, line) for row, line in zip(rows, lines, strict=True)}

        return evaluate


def read_line(type_name, line):
    word, _, rest = line.partition(" ")
    if word == "error":
        return Outcome(error=rest)
    try:
        return Outcome(type_name, bytes.fromhex(rest).decode() if word == "value" else None)
    except UnicodeDecodeError:
        return Outcome(type_name, NOT_UTF8)


def set_up(table):
    """A Delta table holds no interval, so those are stored as text and cast back by a view."""
    spans = {name for name, type_name in table.types.items() if type_name.startswith("interval")}
    stored = (f"CAST({c} AS string) AS {c}" if c in spans else c for c in table.types)
    shown = (f"CAST({c} AS {t}) AS {c}" if c in spans else c for c, t in table.types.items())
    return [
        f"SET TIME ZONE '{table.zone}'",
        f"CREATE OR REPLACE TABLE stored AS SELECT id, {', '.join(stored)} FROM ({table.query()})",
        f"CREATE TEMP VIEW t AS SELECT id, {', '.join(shown)} FROM stored",
    ]


def statement(number, sql, type_name, rows):
    shown = {"binary": f"hex({sql})", "timestamp": f"unix_micros({sql})"}.get(type_name, sql)
    columns = f"{number} AS n, typeof({sql}) AS type, CAST({shown} AS string) AS value"
    if not re.search(r"\bc_", sql):
        return f"SELECT {columns}"
    return f"SELECT {columns}, id FROM t WHERE id IN ({', '.join(map(str, rows))})"


def run_script(firth, statements):
    """Returns the rows by their statement's number `n`, and the error codes by that number."""
    command = firth.command("--keep-going", "--format", "json", "--threads", 1)
    done = subprocess.run(command, input=";\n".join(statements).encode(), capture_output=True)
    messages = done.stderr.decode(errors="replace")
    assert done.returncode in (0, 1), f"exit status {done.returncode}: {messages[-2000:]}"
    rows = defaultdict(list)
    for line in done.stdout.splitlines():
        row = json.loads(line.decode(errors="replace"))
        rows[row.get("n")].append(row)
    failures = re.findall(r"(?ms)^([A-Z]+_[A-Z0-9_]+)[:.].*?^In statement (\d+) ", messages)
    return rows, {int(number): code for code, number in failures}, messages


def ask(firth, table, questions):
    """Answers each question, a case and some of its rows, with the outcome of every row."""
    statements = set_up(table)
    first = len(statements) + 1
    for number, (case, rows) in enumerate(questions, first):
        statements.append(statement(number, case.sql, case.wanted[rows[0]].type, rows))
    results, errors, messages = run_script(firth, statements)
    assert min(errors, default=first) >= first, messages[:2000]
    for number, (_, rows) in enumerate(questions, first):
        found = {r.get("id"): Outcome(r["type"], r.get("value")) for r in results[number]}
        for_all_rows = found.get(None, Outcome(error=errors.get(number, "NO_ROW")))
        yield [found.get(row, for_all_rows) for row in rows]


def firth_outcomes(firth, table, cases):
    """Yields a case, a row and Firth's outcome.

    The rows that Spark computes go in one query, and the first that it fails on in another. If a
    query of several rows fails, each is tried alone.
    """
    questions = []
    for case in cases:
        good = [row for row, outcome in case.wanted.items() if not outcome.error]
        bad = [row for row, outcome in case.wanted.items() if outcome.error]
        questions += [(case, rows) for rows in (good, bad[:1]) if rows]
    while questions:
        again = []
        for (case, rows), outcomes in zip(questions, ask(firth, table, questions), strict=True):
            if len(rows) > 1 and outcomes[0].error not in (None, "INTERNAL_ERROR", "NO_ROW"):
                again += [(case, [row]) for row in rows]
            else:
                yield from ((case, row, got) for row, got in zip(rows, outcomes, strict=True))
        questions = again
