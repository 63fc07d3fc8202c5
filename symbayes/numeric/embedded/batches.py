"""What the searches share: where to start, and a search for each sample of a batch."""

from collections.abc import Callable, Sequence

import numpy as np

from symbayes.numeric.embedded.arguments import Array, Floats, _Checks

Routine = Callable[..., Sequence[Floats]]  # of the unknowns, then the columns, then the constants
Bounds = dict[str, tuple[Floats | float, Floats | float]]  # of each unknown
_PRECISION = 4e-15  # the rounding error of the objective, relative to the size of its terms
_CLEAR = 1000  # so many rounding errors are no accident
_FAR = 1e100  # an unknown that gets so large is on its way to infinity
_FEW_ROWS = 2000  # of a long sample, which are enough to find a start
_NO_PEAK = "no peak was found: the objective keeps rising, is level, or is lost in rounding"


def _for_each_sample(
    check: _Checks, fit: Callable[..., Floats | float], bounds: Bounds, columns: list[Array], constants: list[Floats]
) -> Array:
    """The unknowns, from `fit(lower, upper, columns, constants, place)` on each sample that has passed its checks."""
    ends = [end for pair in bounds.values() for end in pair]
    shape = np.broadcast(check.passed, *(each[0] for each in columns), *constants, *ends).shape
    found = np.full((*shape, len(bounds)), np.nan)
    for place in map(tuple, np.argwhere(np.broadcast_to(check.passed, shape)).tolist()) if shape else [()]:
        rows = [np.broadcast_to(each.T, (*shape[::-1], len(each)))[place[::-1]] for each in columns]
        numbers = np.array([np.broadcast_to(each, shape)[place] if shape else each for each in (*ends, *constants)])
        found[place] = fit(*numbers[: len(ends)].reshape(-1, 2).T, rows, numbers[len(ends) :], place)
    return np.moveaxis(found, -1, 0)


def _height(terms: Sequence[Floats]) -> tuple[float, float]:
    """The objective from its terms, and a bound on its rounding error."""
    return float(value) if (value := sum(terms)) < np.inf else -np.inf, _PRECISION * float(np.abs(terms).sum() + 1)


def _few_of(columns: list[Array]) -> list[Array]:
    return [each[:: len(each) // _FEW_ROWS or 1] for each in columns]


def _inside(low: float, high: float, location: float = 0, scale: float = 1) -> float:
    """A start between two bounds: the `location` if there is neither, and a `scale` away from the only one."""
    if low > -np.inf:
        return (low + high) / 2 if high < np.inf else low + max(scale, abs(low))
    return high - max(scale, abs(high)) if high < np.inf else location
