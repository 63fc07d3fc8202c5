"""What linear inequalities say of a linear form, by Fourier–Motzkin elimination."""

from collections import Counter
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

Form: TypeAlias = dict[Hashable, Fraction]

_MOST_ROWS = 120  # dropping rows only weakens the conclusion
_VALUE = object()


class Row(NamedTuple):
    """Σ coefficient · variable + constant is at least 0, or above 0 when strict."""

    form: Form
    constant: Fraction
    strict: bool
    because: frozenset = frozenset()


def possible_signs(form: Form, constant: Fraction, rows: Iterable[Row]) -> tuple[set[int], frozenset]:
    """The signs that the rows leave open to `form + constant`, and the reasons of those that rule out the others."""
    at_least = Row({**form, _VALUE: Fraction(-1)}, constant, False)
    at_most = Row({key: -value for key, value in at_least.form.items()}, -constant, False)
    system = [at_least, at_most, *(row for row in rows if row.form)]
    while True:
        ups = Counter(key for row in system for key, value in row.form.items() if value.numerator > 0)
        downs = Counter(key for row in system for key, value in row.form.items() if value.numerator < 0)
        if free := (ups.keys() ^ downs.keys()) - {_VALUE}:  # bounded on one side only, so its rows say nothing
            system = [row for row in system if free.isdisjoint(row.form)]
        elif left := [key for key in ups if key is not _VALUE]:
            system = _eliminate(min(left, key=lambda key: ups[key] * downs[key]), system)
        else:
            break
    signs, because = {-1, 0, 1}, frozenset[Hashable]()
    for row in system:
        if row.constant <= 0:
            signs -= {-1 if row.form[_VALUE] > 0 else 1, *((0,) if row.strict or row.constant else ())}
            because |= row.because
    return signs, because


def _eliminate(variable: Hashable, system: list[Row]) -> list[Row]:
    kept = [row for row in system if variable not in row.form]
    lower = [row for row in system if row.form.get(variable, 0) > 0]
    upper = [row for row in system if row.form.get(variable, 0) < 0]
    tightest: dict[frozenset, Row] = {}
    for first in lower:
        for second in upper:
            weight = -first.form[variable] / second.form[variable]
            form = dict(first.form)
            for key, value in second.form.items():
                form[key] = form.get(key, 0) + weight * value
            if form := {key: value for key, value in form.items() if value}:
                constant = first.constant + weight * second.constant
                row = Row(form, constant, first.strict or second.strict, first.because | second.because)
                direction = frozenset((key, value.numerator, value.denominator) for key, value in form.items())
                rival = tightest.setdefault(direction, row)
                if (row.constant, not row.strict) < (rival.constant, not rival.strict):
                    tightest[direction] = row
    return [*kept, *tightest.values()][:_MOST_ROWS]
