"""What linear inequalities say of a linear form, by Fourier–Motzkin elimination."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from math import gcd
from typing import Any, NamedTuple, TypeAlias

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


_Given: TypeAlias = tuple[tuple[tuple[int, int], ...], int, bool]  # a row with its variables numbered
_Derived: TypeAlias = tuple[dict[int, int], int, bool, int]  # its reasons are bits, one for each row that it came from


def possible_signs(asked: Row, rows: Iterable[Row]) -> tuple[frozenset[int], frozenset]:
    """The signs that the rows leave open to the left side of `asked`, and the reasons that rule out the others."""
    numbers: dict[Any, int] = {}
    system = [asked, *(row for row in rows if row.form)]
    numbered = [
        (tuple([(numbers.setdefault(key, len(numbers) + 1), value) for key, value in form.items()]), constant, strict)
        for form, constant, strict, _ in system
    ]
    signs, used = _decided(len(numbers), *numbered)
    return signs, frozenset().union(*[row.because for place, row in enumerate(system) if used >> place & 1])


@lru_cache(maxsize=4096)  # with their variables numbered, the same few systems come up again and again
def _decided(size: int, asked: _Given, *rows: _Given) -> tuple[frozenset[int], int]:
    at_least = {**dict(asked[0]), _VALUE: -1}
    system: list[_Derived] = [
        (at_least, asked[1], False, 0),
        ({key: -value for key, value in at_least.items()}, -asked[1], False, 0),
        *((dict(form), constant, strict, 2 << place) for place, (form, constant, strict) in enumerate(rows)),
    ]
    while True:
        ups, downs = [0] * (size + 1), [0] * (size + 1)
        for row in system:
            for key, value in row[0].items():
                (ups if value > 0 else downs)[key] += 1
        left = [key for key in range(1, size + 1) if ups[key] or downs[key]]
        if free := {key for key in left if not ups[key] * downs[key]}:  # bounded on one side: its rows say nothing
            system = [row for row in system if free.isdisjoint(row[0])]
        elif left:
            system = _eliminate(min(left, key=lambda key: ups[key] * downs[key]), system)
        else:
            break
    signs, used = {-1, 0, 1}, 0
    for form, constant, strict, because in system:
        if constant <= 0:
            signs -= {-1 if form[_VALUE] > 0 else 1, *((0,) if strict or constant else ())}
            used |= because
    return frozenset(signs), used


def _eliminate(variable: int, system: list[_Derived]) -> list[_Derived]:
    kept = [row for row in system if variable not in row[0]]
    lower = [row for row in system if row[0].get(variable, 0) > 0]
    upper = [row for row in system if row[0].get(variable, 0) < 0]
    tightest: dict[frozenset, tuple[int, _Derived]] = {}
    for first, first_constant, first_strict, first_because in lower:
        for second, second_constant, second_strict, second_because in upper:
            a, b = -second[variable], first[variable]
            form = {key: a * value for key, value in first.items()}
            for key, value in second.items():
                form[key] = form.get(key, 0) + b * value
            if form := {key: value for key, value in form.items() if value}:
                constant, strict = a * first_constant + b * second_constant, first_strict or second_strict
                row, scale = (form, constant, strict, first_because | second_because), gcd(*form.values())
                direction = frozenset((key, value // scale) for key, value in form.items())
                rival_scale, (_, rival_constant, rival_strict, _) = tightest.setdefault(direction, (scale, row))
                if (constant * rival_scale, not strict) < (rival_constant * scale, not rival_strict):
                    tightest[direction] = scale, row
    return [*kept, *(row for _, row in tightest.values())][:_MOST_ROWS]
