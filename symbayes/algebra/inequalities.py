"""What linear inequalities say of a linear form, by Fourier–Motzkin elimination."""

from __future__ import annotations

from collections.abc import Iterable
from math import gcd
from typing import Any, NamedTuple

_MOST_ROWS = 120  # dropping rows only weakens the conclusion
_VALUE = 0


class Row(NamedTuple):
    """Σ coefficient · variable + constant is at least 0, or above 0 when strict."""

    form: dict[Any, int]
    constant: int
    strict: bool
    because: frozenset = frozenset()

    def times(self, side: int) -> Row:
        """With its left side as it is (1), or negated (-1)."""
        if side == 1:
            return self
        return Row({key: -value for key, value in self.form.items()}, -self.constant, self.strict, self.because)


def possible_signs(asked: Row, rows: Iterable[Row]) -> tuple[set[int], frozenset]:
    """The signs that the rows leave open to the left side of `asked`, and the reasons that rule out the others."""
    numbers: dict[Any, int] = {}

    def numbered(row: Row) -> dict[int, int]:
        return {numbers.setdefault(key, len(numbers) + 1): value for key, value in row.form.items()}

    at_least = Row({**numbered(asked), _VALUE: -1}, asked.constant, False)
    system = [at_least, at_least.times(-1), *(Row(numbered(row), *row[1:]) for row in rows if row.form)]
    while True:
        ups, downs = [0] * (len(numbers) + 1), [0] * (len(numbers) + 1)
        for row in system:
            for key, value in row.form.items():
                (ups if value > 0 else downs)[key] += 1
        left = [key for key in numbers.values() if ups[key] or downs[key]]
        if free := {key for key in left if not ups[key] * downs[key]}:  # bounded on one side: its rows say nothing
            system = [row for row in system if free.isdisjoint(row.form)]
        elif left:
            system = _eliminate(min(left, key=lambda key: ups[key] * downs[key]), system)
        else:
            break
    signs, because = {-1, 0, 1}, frozenset[Any]()
    for row in system:
        if row.constant <= 0:
            signs -= {-1 if row.form[_VALUE] > 0 else 1, *((0,) if row.strict or row.constant else ())}
            because |= row.because
    return signs, because


def _eliminate(variable: int, system: list[Row]) -> list[Row]:
    kept = [row for row in system if variable not in row.form]
    lower = [row for row in system if row.form.get(variable, 0) > 0]
    upper = [row for row in system if row.form.get(variable, 0) < 0]
    tightest: dict[frozenset, tuple[int, Row]] = {}
    for first in lower:
        for second in upper:
            a, b = -second.form[variable], first.form[variable]
            form = {key: a * value for key, value in first.form.items()}
            for key, value in second.form.items():
                form[key] = form.get(key, 0) + b * value
            if form := {key: value for key, value in form.items() if value}:
                constant, scale = a * first.constant + b * second.constant, gcd(*form.values())
                row = Row(form, constant, first.strict or second.strict, first.because | second.because)
                direction = frozenset((key, value // scale) for key, value in form.items())
                rival_scale, rival = tightest.setdefault(direction, (scale, row))
                if (constant * rival_scale, not row.strict) < (rival.constant * scale, not rival.strict):
                    tightest[direction] = scale, row
    return [*kept, *(row for _, row in tightest.values())][:_MOST_ROWS]
