"""The Fréchet bounds on the correlation of two laws: those of pairing their values in opposite and in like order."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from math import sqrt

from symbayes.errors import LimitError
from symbayes.model.families.densities import pieces
from symbayes.model.families.law import Law
from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, real, value
from symbayes.syntax.evaluation.calculus import levels
from symbayes.syntax.evaluation.evaluator import at

Atoms = list[tuple[float, float]]  # values in standard units, in order, with their probabilities

ERROR = 0.01  # of a bound
_LEVELS, _REACH, _MOST_COUNTS = 4, 12, 400


def correlation_range(first: Atoms, second: Atoms) -> tuple[float, float]:
    return _paired(first, second[::-1]), _paired(first, second)


def atoms_of(law: Law, mean: float, variance: float) -> Atoms | None:
    """A fine discrete stand-in for a law with no symbols in it, or None if it does not have the law's moments."""
    with suppress(Undefined, LimitError, ZeroDivisionError):
        atoms = sorted(((float(x) - mean) / sqrt(variance), float(p)) for x, p in _weighted(law, mean, sqrt(variance)))
        if all(abs(sum(p * z**k for z, p in atoms) - 1) < ERROR / 10 for k in (0, 2)):
            return atoms
    return None


def _weighted(law: Law, mean: float, deviation: float) -> Iterator[tuple[Number, Number]]:
    def density(x: Number) -> Number:
        return real(value(law.density, at(law.variable, x, Environment({})))) if law.density else MP.zero

    if listed := [value(each, Environment({})) for each in law.listed(law.variable)]:
        yield from ((x, density(x)) for x in listed)
        return
    for low, high in (map(real, ends) for ends in pieces(law.variable, law.support, Environment({}))):
        if law.discrete:
            ends = int(MP.ceil(max(low, mean - _REACH * deviation))), int(min(high, mean + _REACH * deviation + _REACH))
            yield from ((k, density(Fraction(k))) for k in islice(range(ends[0], ends[1] + 1), _MOST_COUNTS))
            continue
        for ends in [(low, MP.mpf(mean)), (MP.mpf(mean), high)] if low < mean < high else [(low, high)]:
            yield from ((x, term / 2**_LEVELS) for x, term in chain(*islice(levels(density, *ends), _LEVELS)) if term)


def _paired(first: Atoms, second: Atoms) -> float:
    """The mean product, where both lists give up their probability in step."""
    others, (y, left), whole = iter(second), (0.0, 0.0), 0.0
    for x, mass in first:
        while mass > left:
            whole, mass = whole + x * y * left, mass - left
            y, left = next(others, (0.0, 2.0))
        whole, left = whole + x * y * mass, left - mass
    return whole
