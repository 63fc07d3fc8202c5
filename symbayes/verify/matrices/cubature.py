"""The mean of a polynomial in uncorrelated noise of mean 0 and variance 1, from its values at a few points."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate, combinations, product

from symbayes.syntax.evaluation import MP, Number, Undefined, Unevaluable, Value, real
from symbayes.syntax.evaluation import linear_algebra as la

Function = Callable[[Sequence[Number]], Value]

_STEP = Fraction(1, 16)  # small, so that a count or a positive variable stays where its density has a value
_NOISE = 1e-19  # relative to the values that are differenced
_HIGHEST = 5


def degree(function: Function, size: int) -> int:
    """By its differences along a line in general position. Above 5 it is 6, as for what is no polynomial."""
    line = [(Fraction(k * 7 % 11 - 5, 13), Fraction(k * k % 17 * 2 - 15, 19)) for k in range(1, size + 1)]
    differences: list[Value] = []  # the last of each order
    for step in range(_HIGHEST + 2):
        found = function([(start + step * slope) * _STEP for start, slope in line])
        differences = list(accumulate(differences, la.subtracted, initial=found))
        if step and la.largest(differences[-1]) <= _NOISE * max(map(la.largest, differences)):
            return step - 1
    return _HIGHEST + 1


def mean(function: Function, size: int, is_normal: bool) -> Value:
    """Exact up to degree 2 or, for normal noise, 5. There E f = f + Δf/2 + Δ²f/8 at 0, for the Laplacian Δ."""

    def at(*moves: tuple[int, int]) -> Value:
        steps = dict(moves)
        return function([steps.get(axis, 0) * _STEP for axis in range(size)])

    own = degree(function, size) if size else 0
    if own > _HIGHEST and is_normal and (found := _mean_of_an_exponential(function, size)) is not None:
        return found
    if own > (_HIGHEST if is_normal else 2):
        raise Unevaluable("only the mean of a polynomial of low degree is computed")
    centre = at()
    terms = [centre]

    def bend(*moves: Sequence[tuple[int, int]]) -> Value:
        return la.added(la.subtracted(at(*each), centre) for each in moves)

    near = [bend([(axis, 1)], [(axis, -1)]) for axis in range(size * (own > 1))]
    terms += (la.multiplied(1 / (2 * _STEP**2), each) for each in near)
    if own > 3:
        for axis, each in enumerate(near):
            fourth = la.subtracted(bend([(axis, 2)], [(axis, -2)]), la.multiplied(Fraction(4), each))
            terms.append(la.multiplied((3 - _STEP**2) / (24 * _STEP**4), fourth))
        for first, second in combinations(range(size), 2):
            corners = bend(*([(first, a), (second, b)] for a, b in product((1, -1), repeat=2)))
            mixed = la.subtracted(corners, la.multiplied(Fraction(2), la.added((near[first], near[second]))))
            terms.append(la.multiplied(1 / (4 * _STEP**4), mixed))
    return cleaned(la.added(terms), max(map(la.largest, terms)))


def _mean_of_an_exponential(function: Function, size: int) -> Number | None:
    """E exp(c + b·u) is exp(c + |b|²/2)."""

    def logarithm(noise: Sequence[Number]) -> Number:
        if la.is_matrix(found := function(noise)) or real(found) <= 0:
            raise Undefined("no logarithm")
        return MP.log(real(found))

    with suppress(Undefined):
        if degree(logarithm, size) == 1:
            centre = logarithm([Fraction(0)] * size)
            return MP.exp(centre + MP.fsum((logarithm(list(unit)) - centre) ** 2 for unit in la.eye(size)) / 2)
    return None


def cleaned(found: Value, scale: Number) -> Value:
    """With 0 for what is left of terms of this size that cancel."""
    return la.each_entry(lambda each: each if abs(real(each)) > _NOISE * scale else Fraction(0), found)
