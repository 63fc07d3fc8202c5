"""What the searches share: a search for each sample of a batch."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from symbayes.numeric.embedded.arguments import Array, Floats, _Checks

Routine = Callable[..., Sequence[Floats]]  # of the unknowns, then the columns, then the constants
Bounds = Mapping[str, tuple[Floats | float, Floats | float]]  # of each unknown
_FAR = 1e100  # an unknown that gets so large is on its way to infinity


def _for_each_sample(
    check: _Checks, fit: Callable[..., Array], bounds: Bounds, columns: list[Array], constants: Sequence[Floats]
) -> Array:
    """The unknowns, from `fit(lower, upper, columns, constants)` on each sample that has passed its checks."""
    lower, upper = zip(*bounds.values(), strict=True)
    shape = np.broadcast(check.passed, *lower, *upper, *constants, *(column[0] for column in columns)).shape
    found, passed = np.full((*shape, len(bounds)), np.nan), np.full(shape, check.passed)
    rows = [np.broadcast_to(np.moveaxis(column, 0, -1), (*shape, len(column))) for column in columns]

    def at(place: tuple[int, ...], values: Sequence[Floats | float]) -> Array:
        return np.array([np.broadcast_to(each, shape)[place] for each in values] if shape else values, float)

    for place in map(tuple, np.argwhere(passed)):
        found[place] = fit(at(place, lower), at(place, upper), [each[place] for each in rows], at(place, constants))
    return np.moveaxis(found, -1, 0)
