"""Derivatives, limits, integrals and series of functions that can only be evaluated."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import count, pairwise
from typing import TypeAlias

from symbayes.errors import LimitError
from symbayes.syntax.evaluation.environment import Undefined, Unevaluable
from symbayes.syntax.evaluation.numbers import MP, Number, real, total

Function: TypeAlias = Callable[[Number], Number]

TOLERANCE = 1e-9  # every result here is better than this, or is refused
_TERMS = 1500
_LEVELS = 5


def derivative(function: Function, at: Number, order: int) -> Number:
    """By central differences. A kink or a jump has no derivative."""
    if order > 4:
        raise Unevaluable("a derivative of high order")
    step = Fraction(1, 10 ** min(12, 32 // order))
    reach = (order + 1) // 2
    row = [real(function(total((at, k * step)))) for k in range(-reach, reach + 1)]
    if any(map(MP.isinf, row)):
        raise Undefined("the derivative of an infinite value")
    size = max(map(abs, row))
    for _ in range(order):
        row = [(after - before) / real(step) for before, after in pairwise(row)]
    slope = (row[0] + row[-1]) / 2
    if abs(row[0] - row[-1]) > 1e-5 * max(abs(slope), size, 1e-3):
        raise Undefined("a kink")
    return slope if abs(slope) > 1e-19 * size else MP.zero


def limit(function: Function, to: Number, side: str) -> Number:
    """From the trend at three points, each as much nearer again in its number of digits."""
    if MP.isinf(real(to)):
        points = [MP.sign(to) * MP.mpf(10) ** digits for digits in (7, 14, 28)]
    else:
        points = [total((to, Fraction(-1 if side == "-" else 1, 10**digits))) for digits in (7, 14, 28)]
    far, near, nearest = (real(function(point)) for point in points)
    if MP.isinf(nearest) or abs(nearest - near) <= TOLERANCE * abs(nearest):
        return nearest
    if abs(nearest) <= 0.6 * abs(near) <= 0.36 * abs(far):
        return MP.zero
    if (nearest - near) * (near - far) > 0 and abs(nearest - near) >= 0.9 * abs(near - far):
        return MP.sign(nearest - near) * MP.inf
    raise Unevaluable("a limit that is approached too slowly")


def series(term: Function, start: int) -> Number:
    """The sum from `start` on: term by term where they die away fast, otherwise by extrapolation."""
    partial, quiet, sums = MP.zero, 0, [MP.zero]
    for k in range(start, start + _TERMS):
        last = real(term(Fraction(k)))
        partial += last
        sums.append(partial)
        quiet = quiet + 1 if abs(last) <= 1e-22 * abs(partial) else 0
        if quiet > (5 if partial else 60):
            return partial
    # Richardson's method: the sums of 10, 20, 40... terms differ from the limit by powers of 1/k.
    row = [sums[10 * 2**k] for k in range(8)]
    for k in range(1, 7):
        row = [(2**k * later - earlier) / (2**k - 1) for earlier, later in pairwise(row)]
    dies_away = abs(last) < 0.99 * max(abs(sums[k + 1] - sums[k]) for k in range(_TERMS // 2 - 10, _TERMS // 2))
    if not dies_away or abs(row[1] - row[0]) > TOLERANCE / 10 * abs(row[1]):
        raise Unevaluable("a series that converges too slowly, if at all")
    return row[1]


def integral(function: Function, low: Number, high: Number, breaks: Sequence[Number] = ()) -> Number:
    """By double-exponential quadrature, which copes with infinite ends. `breaks` are where `function` is not smooth."""
    low, high = real(low), real(high)
    if low > high:
        return -integral(function, high, low, breaks)
    inner = {point for point in map(real, breaks) if low < point < high}
    if not inner and MP.isinf(low) and MP.isinf(high):
        inner = {MP.zero}
    return total(_piece(function, a, b) for a, b in pairwise([low, *sorted(inner), high]) if a < b)


def _piece(function: Function, low: Number, high: Number, splits: int = 3) -> Number:
    result, size, peak = MP.zero, MP.zero, low
    for level, row in enumerate(levels(function, low, high)):
        before, result = result, result / 2 + MP.fsum(term for _, term in row) / 2 ** (level + 1)
        size, peak = max([(size, peak), *((abs(term), point) for point, term in row)])
        change, scale = abs(result - before), max(abs(result), size / 1000)
        if level > 1 and change <= 1e-7 * scale:  # each level doubles the digits
            return result if abs(result) > 1e-13 * size else MP.zero
        if splits and (level == _LEVELS or (level == 3 and change > scale / 20)):
            # The points crowd at the ends, so make an end of the peak.
            return _piece(function, low, peak, splits - 1) + _piece(function, peak, high, splits - 1)
    raise Unevaluable("an integral that could not be computed accurately")


def levels(function: Function, low: Number, high: Number) -> Iterator[list[tuple[Number, Number]]]:
    """The points that each halving of the step adds, with their terms. At level k the step is 2^-(k + 1)."""

    def term(t: float) -> tuple[Number, Number]:
        point, weight = _node(t, low, high)
        try:
            return point, weight * real(function(point)) if low < point < high else MP.zero
        except (Undefined, LimitError) as error:
            if abs(t) < 3 or isinstance(error, Unevaluable):
                raise
            return point, MP.zero

    first = {k: term(k / 2) for k in range(-6, 7)}
    size = max(abs(each) for _, each in first.values())
    for side in (1, -1):
        for k in count(6 * side, side):
            if not low < first[k][0] < high and abs(first[k - side][1]) > 1e-6 * size:
                raise Unevaluable("an integral whose weight lies too near an end")
            if abs(first[k][1]) <= 1e-16 * size:
                break
            if abs(k) == 12:
                raise Unevaluable("an integral that converges too slowly, if at all")
            first[k + side] = term((k + side) / 2)
    if MP.isinf(size):
        raise Undefined("the integral of an infinite value")
    yield list(first.values())
    weighty = [k for k, (_, each) in first.items() if abs(each) >= 1e-16 * size]
    for level in range(1, _LEVELS + 1):
        ends = (min(weighty) - 1) * 2**level, (max(weighty) + 1) * 2**level
        yield [term(k / 2 ** (level + 1)) for k in range(ends[0] + 1, ends[1], 2)]


def _node(t: float, low: Number, high: Number) -> tuple[Number, Number]:
    distance, weight = _half_line(t)
    if MP.isinf(low) or MP.isinf(high):
        return (high - distance if MP.isinf(low) else low + distance), weight
    share, width = 1 / (1 + distance * distance), high - low
    return low + width * share, 2 * width * distance * weight * share * share


@cache
def _half_line(t: float) -> tuple[Number, Number]:
    distance = MP.exp(math.pi / 2 * MP.sinh(t))
    return distance, distance * (math.pi / 2) * MP.cosh(t)
