"""Makes a table of awkward values and random expressions over it, with Spark's answers.

An expression becomes an operand of later ones only for the rows on which Spark computes it. So a
failure is always that of the outermost operation, whatever order an engine evaluates operands in.
"""

import random
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from expressions.outcomes import Outcome, is_portable
from expressions.values import COLUMNS, CONSTANTS, FAMILIES

ROWS = 8
COLUMNS_PER_KIND = 2
MAX_DEPTH = 3
CASES_PER_TABLE = 500
ZONES = ("UTC", "America/New_York")
COLUMN_NAME = re.compile(r"\bc_[a-z]+_\d\b")

# The kind of operand that a result can be: the first of those that have its type.
KIND_OF_TYPE = {type_name: kind for kind, (type_name, _) in reversed(COLUMNS.items())}


def read_forms():
    forms = []
    for line in Path(__file__).with_name("forms.txt").read_text().splitlines():
        if "@" in line and not line.startswith("#"):
            names, form = line.split(": ", 1)
            forms += [form.replace("@", name) for name in names.split()]
        elif line and not line.startswith("#"):
            forms.append(line)
    return forms


FORMS = read_forms()


@dataclass
class Operand:
    sql: str
    rows: frozenset = frozenset(range(ROWS))
    depth: int = 0


@dataclass
class Case:
    """An expression, and Spark's outcome for each row of the table that it is tried on."""

    sql: str
    form: str
    wanted: dict[int, Outcome]


class Table:
    def __init__(self, rng, zone):
        self.zone = zone
        self.types, self.values = {}, {}
        for kind, (type_name, values) in COLUMNS.items():
            for number in range(COLUMNS_PER_KIND):
                column = [rng.choice(values) for _ in range(ROWS)]
                column[rng.randrange(ROWS)] = f"CAST(NULL AS {type_name})"
                self.types[f"c_{kind}_{number}"] = type_name
                self.values[f"c_{kind}_{number}"] = column

    def query(self):
        rows = (
            ", ".join(f"CAST({self.values[c][row]} AS {self.types[c]})" for c in self.types)
            for row in range(ROWS)
        )
        numbered = ", ".join(f"({number}, {row})" for number, row in enumerate(rows))
        return f"SELECT * FROM VALUES {numbered} AS v(id, {', '.join(self.types)})"

    def with_literals(self, sql, row):
        return COLUMN_NAME.sub(lambda name: f"({self.values[name[0]][row]})", sql)


class Generator:
    def __init__(self, rng, table, evaluate):
        self.rng, self.table, self.evaluate = rng, table, evaluate
        self.operands = defaultdict(list)

    def narrow(self, kind):
        while kind in FAMILIES:
            kind = self.rng.choice(FAMILIES[kind].split())
        return kind

    def operand(self, kind):
        if kind in CONSTANTS:
            return Operand(self.rng.choice(CONSTANTS[kind]))
        chance = self.rng.random()
        if chance < 0.35 and self.operands[kind]:
            return self.rng.choice(self.operands[kind])
        if chance > 0.8:
            return Operand(f"({self.rng.choice(COLUMNS[kind][1])})")
        return Operand(f"c_{kind}_{self.rng.randrange(COLUMNS_PER_KIND)}")

    def fill(self, form):
        kinds, repeated, used = {}, {}, [Operand("")]

        def replace(hole):
            mark, name = hole.groups()
            kind = kinds.setdefault(name, self.narrow(name)) if mark else self.narrow(name)
            operand = self.operand(kind)
            used.append(repeated.setdefault(name, operand) if mark == "same " else operand)
            return used[-1].sql

        sql = re.sub(r"\{(=|same |)(\w+)\}", replace, form)
        rows = frozenset.intersection(*(operand.rows for operand in used))
        return Operand(sql, rows, 1 + max(operand.depth for operand in used))

    def keep_as_operand(self, made, case):
        rows = frozenset(row for row, got in case.wanted.items() if is_portable(case.sql, got))
        if not rows or made.depth == MAX_DEPTH:
            return
        type_name = case.wanted[min(rows)].type
        kind = "money" if type_name.startswith("decimal") else KIND_OF_TYPE.get(type_name)
        self.operands[kind].append(Operand(made.sql, rows, made.depth))

    def next_cases(self):
        """One expression: over the table's columns, and over the literals of one row."""
        made = Operand("", frozenset())
        while not made.rows:
            form = self.rng.choice(FORMS)
            made = self.fill(form)
        rows = sorted(made.rows)
        over_columns = Case(made.sql, form, self.evaluate(made.sql, rows))
        self.keep_as_operand(made, over_columns)
        literal = self.table.with_literals(made.sql, self.rng.choice(rows))
        return [over_columns, Case(literal, form, self.evaluate(literal, [0]))]


def generate(seed, count, judge):
    """Yields tables, each with its cases, for `count` expressions in all."""
    rng = random.Random(seed)
    for number, start in enumerate(range(0, count, CASES_PER_TABLE)):
        table = Table(rng, ZONES[number % len(ZONES)])
        generator = Generator(rng, table, judge.over(table))
        size = min(CASES_PER_TABLE, count - start)
        yield table, [case for _ in range(size) for case in generator.next_cases()]
