"""The maximum in one unknown of an objective whose slope is proved to change its sign only once."""

from contextlib import suppress
from functools import cache

import numpy as np

from symbayes.numeric.embedded.arguments import Array, Floats, _Checks
from symbayes.numeric.embedded.batches import (
    _CLEAR,
    _FAR,
    _NO_PEAK,
    Bounds,
    Routine,
    _few_of,
    _for_each_sample,
    _height,
    _inside,
)

_NEAR = 1e-6  # of the root, relative to the bracket: one Newton step from there doubles the digits


def _crossing(slopes: Routine, data: list[Floats], low: float, high: float, point: float) -> tuple[float, float]:
    """The root of the slope, bracketed by ever longer strides from `point`, and the curvature there. NaN with none."""
    from scipy import optimize

    at = cache(lambda value: slopes(np.float64(value), *data))

    def newton(value: float) -> float:
        """The uphill Newton step, which is nearly linear about the root. It is kept finite where there is no bend."""
        slope, curvature = map(float, at(value))
        return slope / max(abs(curvature), abs(slope) / (abs(value) + 1), 1 / _FAR**3)

    stride = 2 * newton(point)
    with suppress(ValueError):  # as SciPy raises at a NaN
        while low < point < high and abs(point) < _FAR and not np.isnan(stride):
            end = high if stride > 0 else low
            ahead = point + stride if abs(stride) < abs(end - point) else end - (end - point) / 4
            if newton(ahead) * stride <= 0:
                xtol = _NEAR * min(abs(ahead - point), ahead - low, high - ahead) + 1 / _FAR
                root = optimize.brentq(newton, point, ahead, xtol=xtol, disp=False)
                return root + newton(root), float(at(root)[1])
            point, stride = ahead, 4 * stride if ahead != point or abs(stride) < abs(end - point) else np.nan
    return np.nan, np.nan


def _root_of_slope(
    check: _Checks, terms: Routine, slopes: Routine, bounds: Bounds, columns: list[Array], constants: list[Floats]
) -> Array:
    """The global maximiser, since the derivation proved that the objective has no second peak."""

    def fit(lower: Array, upper: Array, rows: list[Array], numbers: Array, _: object) -> float:
        (low,), (high,), data, few = lower, upper, [*rows, *numbers], [*_few_of(rows), *numbers]
        start = _inside(low, high)
        if rows and np.size(few[0]) < rows[0].size and np.isfinite(near := _crossing(slopes, few, low, high, start)[0]):
            start = near
        root, curvature = np.array(_crossing(slopes, data, low, high, start))
        error = _height(terms(root, *few))[1]
        if error < -1e-9 * curvature * min(abs(root), root - low, high - root) ** 2:  # it is sharp to 9 digits
            return root
        # Else it must fall on both sides as its curvature says, which it does not where it only levels out.
        step = np.sqrt(-2 * _CLEAR * error / curvature)
        left, top, right = (_height(terms(root + side * step, *data))[0] for side in (-1, 0, 1))
        return root if all(0.8 < (top - each) / (_CLEAR * error) < 1.2 for each in (left, right)) else np.nan

    found = _for_each_sample(check, fit, bounds, columns, constants)
    check.require(np.isfinite(found[0]), _NO_PEAK)
    return found
