"""Exact linear programming, by the simplex method on rows of whole numbers."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import TypeAlias

Row: TypeAlias = tuple[Sequence[Fraction | int], str, Fraction | int]
_ARTIFICIAL = -1


class Polytope:
    """The points x >= 0 that satisfy every row (coefficients, op, bound), where op is =, <= or >=."""

    def __init__(self, rows: Iterable[Row]) -> None:
        given = list(rows)
        self.size = len(given[0][0])
        slack = [k for k, (_, op, _) in enumerate(given) if op != "="]
        self._width = self.size + len(slack)
        self._rows = []
        for k, (coefficients, op, bound) in enumerate(given):
            row = _whole([*coefficients, *((k == own) * (1 if op == "<=" else -1) for own in slack), bound])
            self._rows.append([-each for each in row] if bound < 0 else row)
        self._basis = [_ARTIFICIAL] * len(given)
        self._descend([-sum(column) for column in zip(*self._rows, strict=True)])
        left = [k for k, basic in enumerate(self._basis) if basic == _ARTIFICIAL]
        self.feasible = not any(self._rows[k][-1] for k in left)
        for k in left if self.feasible else ():
            column = next((column for column, each in enumerate(self._rows[k]) if each), None)
            if column is not None:
                self._pivot(k, column)

    def lowest(self, costs: Sequence[Fraction | int]) -> list[Fraction] | None:
        """A corner at which the cost is least, or None if there is no least. It starts from the last corner found."""
        objective = _whole([*costs, *[0] * (self._width - self.size + 1)])
        for row, basic in zip(self._rows, self._basis, strict=True):
            if basic != _ARTIFICIAL:
                objective = _eliminated(objective, row, basic)
        if not self.feasible or not self._descend(objective):
            return None
        point = [Fraction(0)] * self.size
        for row, basic in zip(self._rows, self._basis, strict=True):
            if 0 <= basic < self.size:
                point[basic] = Fraction(row[-1], row[basic])
        return point

    def _descend(self, objective: list[int]) -> bool:
        """False if the objective falls without end. Taking the first column and row that will do prevents cycling."""
        while (column := next((k for k in range(self._width) if objective[k] < 0), None)) is not None:
            limits = [
                (Fraction(row[-1], row[column]), self._basis[k], k)
                for k, row in enumerate(self._rows)
                if row[column] > 0
            ]
            if not limits:
                return False
            k = min(limits)[2]
            self._pivot(k, column)
            objective = _eliminated(objective, self._rows[k], column)
        return True

    def _pivot(self, k: int, column: int) -> None:
        pivot = self._rows[k] if self._rows[k][column] > 0 else [-each for each in self._rows[k]]
        self._rows = [pivot if place == k else _eliminated(row, pivot, column) for place, row in enumerate(self._rows)]
        self._basis[k] = column


def _whole(row: Sequence[Fraction | int]) -> list[int]:
    scale = lcm(*(each.denominator for each in row))
    return [each.numerator * (scale // each.denominator) for each in row]


def _eliminated(row: list[int], pivot: list[int], column: int) -> list[int]:
    here, there = row[column], pivot[column]
    if not here:
        return row
    combined = [a * there - b * here for a, b in zip(row, pivot, strict=True)]
    common = gcd(*combined)
    return [each // common for each in combined] if common > 1 else combined
