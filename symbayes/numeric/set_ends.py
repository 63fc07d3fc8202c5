"""The least or greatest number at which a function is not negative: a quantile, an interval's end, a sample size."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache

import numpy as np

from symbayes.errors import SymbayesError
from symbayes.numeric.quadrature import Array
from symbayes.numeric.refusals import NoValue

_MOST_TRIED = 2**21  # whole numbers, one after another


def first_whole(margin: Callable[[Array], Array], low: float) -> float:
    """For a set that may have any gaps."""
    start, block = math.ceil(low), 64
    while start < _MOST_TRIED:
        points = np.arange(start, start + block, dtype=float)
        if (kept := margin(points) >= 0).any():
            return float(points[kept.argmax()])
        start, block = start + block, 2 * block
    raise NoValue(f"No whole number below {_MOST_TRIED:,} is enough.")


def set_end(
    margin: Callable[[Array], Array], way: int, near: float, bounds: tuple[float, float], whole: bool, looks: int
) -> float:
    """The upper end if `way` is 1, and the lower if it is -1. It `looks` at so many points further out for more."""

    @cache
    def at(point: float) -> float:
        return float(margin(np.array([point]))[0])

    limit = bounds[way > 0]
    inside, outside = round(near) if whole else near, None
    if at(inside) < 0:  # an estimate on the edge of its range may have no value, but is inside
        for point in _towards(inside, bounds[way < 0], whole):
            inside, outside = point, inside
            if at(inside) >= 0:
                break
        else:
            raise NoValue("No value meets the condition.")
    while outside is None:
        for point in _towards(inside, limit, whole):
            if not at(point) >= 0:
                outside = point
                break
            inside = point
        else:
            return limit
        further = near + (outside - near) * np.geomspace(1, 200, looks + 1)[1:]
        further = further[way * further < way * limit]
        with suppress(SymbayesError):  # far out, a search may have nothing to find
            if len(further) and not whole and (kept := further[margin(further) >= 0]).size:
                inside, outside = float(kept[-1]), None
    end, beyond = _boundary(at, inside, outside, whole)
    # Past the end the function has no value, which is right only at the edge of the range, where the search began.
    if math.isnan(at(beyond)) and not (
        math.isclose(end, near, abs_tol=1e-12) and at(next(_towards(near, bounds[way < 0], whole), near)) >= 0
    ):
        raise NoValue("The search met values at which the formula is undefined.")
    return near if math.isclose(end, near, abs_tol=1e-12) and math.isnan(at(beyond)) else end


def _towards(start: float, limit: float, whole: bool) -> Iterator[float]:
    """By growing steps, but never more than most of the way that is left."""
    way, point = math.copysign(1, limit - start), start
    step = 1 if whole else abs(start) / 100 or 1e-4
    closest = 0 if math.isinf(limit) else 1e-13 * abs(limit or start)
    while abs(point) < 1e100 and abs(limit - point) > closest:
        move = min(step, 0.9 * abs(limit - point))
        point += way * (math.ceil(move) if whole else move)
        step *= 3
        yield point


def _boundary(at: Callable[[float], float], inside: float, outside: float, whole: bool) -> tuple[float, float]:
    """The end, and a point past it. The bracket is halved until the function is finite at its ends, or it is tiny."""
    least = 1 if whole else 1e-14 * max(abs(inside), abs(outside - inside))
    while abs(outside - inside) > least:
        if not whole and math.isfinite(at(inside)) and math.isfinite(at(outside)):
            from scipy.optimize import brentq  # late, so that a plot never loads SciPy

            return float(brentq(at, inside, outside, xtol=1e-12 * abs(outside - inside), rtol=1e-12)), outside
        middle = (inside + outside) // 2 if whole else (inside + outside) / 2
        inside, outside = (middle, outside) if at(middle) >= 0 else (inside, middle)
    return inside, outside
