"""Compares the engines' outcomes and counts the verdicts."""

from collections import Counter
from dataclasses import dataclass

from expressions.engines import firth_outcomes
from expressions.known import known_difference
from expressions.outcomes import DIFFERENT, REFUSED, Outcome, verdict


@dataclass
class Difference:
    form: str
    sql: str
    zone: str
    got: Outcome
    wanted: Outcome

    def __str__(self):
        return f"{self.sql} in {self.zone}: Firth {self.got}, Spark {self.wanted}"


class Report:
    def __init__(self):
        self.verdicts = Counter()
        self.refused_forms = Counter()
        self.differences = []

    def add(self, firth, table, cases):
        outcomes = [
            (table.with_literals(case.sql, row), case, got, case.wanted[row])
            for case, row, got in firth_outcomes(firth, table, cases)
        ]
        # Operands come first: an expression inherits a known difference in one of them.
        known = {}
        for sql, case, got, wanted in sorted(outcomes, key=lambda outcome: len(outcome[0])):
            found = verdict(sql, got, wanted)
            if found == DIFFERENT:
                inherited = next((name for part, name in known.items() if part in sql), None)
                found = known_difference(case.form, sql, got, wanted) or inherited or DIFFERENT
                if found != DIFFERENT:
                    known[sql] = found
            self.verdicts[found] += 1
            if found == REFUSED:
                self.refused_forms[case.form] += 1
            if found == DIFFERENT:
                place = "columns" if sql != case.sql else "literals"
                self.differences.append(
                    Difference(case.form, sql, f"{table.zone} ({place})", got, wanted)
                )

    def summary(self):
        lines = [f"{self.verdicts.total()} evaluations"]
        lines += [f"{count:8} {found}" for found, count in self.verdicts.most_common()]
        lines += [
            f"{count:8} refused in {form}" for form, count in self.refused_forms.most_common()
        ]
        return "\n".join(lines)
