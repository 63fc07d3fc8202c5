"""The ascent to a single peak in one unknown, whose slope is proved to change its sign only once."""

from collections.abc import Callable
from functools import cache

import numpy as np

from symbayes.numeric.embedded.arguments import Array, Floats
from symbayes.numeric.embedded.batches import _FAR
from symbayes.numeric.embedded.peak import _CLEAR, _MISFIT, _SHARP, _Objective

_NEAR = 1e-6  # of the root, relative to the bracket: one Newton step from there doubles the digits


def _warm_brent(objective: _Objective) -> Array:
    """On a long sample it starts from the peak for a few of the rows."""
    few = objective.thinned()
    near = _brent(few) if len(few.columns[0]) < len(objective.columns[0]) else few.start()
    return _brent(objective, near if np.isfinite(near).all() else None)


def _brent(objective: _Objective, start: Array | None = None) -> Array:
    """The one peak that the derivation proved, as the root of the slope. It is NaN if none is confirmed."""
    from scipy import optimize

    start = objective.start() if start is None else start
    low, high = objective.lower.item(), objective.upper.item()
    slopes = cache(lambda value: objective.slopes(np.float64(value), *objective.columns, *objective.constants))

    def newton_step(value: float) -> float:
        """It has the slope's sign, and is nearly linear about the root. It is never longer than |value| + 1."""
        slope, curvature = map(float, slopes(value))
        return slope / max(abs(curvature), abs(slope) / (abs(value) + 1), 1 / _FAR**3)

    if (bracket := _bracket(newton_step, start.item(), low, high)) is None:
        return start * np.nan
    behind, ahead = bracket
    xtol = _NEAR * min(abs(ahead - behind), ahead - low, high - ahead) + 1 / _FAR
    try:
        root = optimize.brentq(newton_step, behind, ahead, xtol=xtol, disp=False)
    except ValueError:  # SciPy refuses a slope that is NaN
        return start * np.nan
    peak = np.array([root + newton_step(root)])
    return peak if _is_peak(objective, peak, -slopes(root)[1]) else start * np.nan


def _bracket(step: Callable[[float], float], point: float, low: float, high: float) -> tuple[float, float] | None:
    """Two points between which `step` changes its sign, found by ever longer strides that stop short of the bounds."""
    stride, growth = 2 * step(point), 4
    while low < point < high and abs(point) < _FAR:
        end = high if stride > 0 else low
        has_room = abs(stride) < abs(end - point)
        ahead = point + stride if has_room else end - (end - point) / growth
        if step(ahead) * stride <= 0:
            return point, ahead
        if np.isnan(stride) or (ahead == point and not has_room):
            break
        point, stride = ahead, growth * stride
    return None


def _is_peak(objective: _Objective, point: Array, curvature: Floats) -> bool:
    """Whether it is sharp, or else falls on both sides as its curvature says. One that only levels out does neither."""
    error, value = objective.thinned().height(point)[1], point[0]
    unit = min(abs(value), value - objective.lower[0], objective.upper[0] - value)
    if error < _SHARP * curvature * unit**2:
        return True
    top, step = objective.height(point)[0], np.sqrt(2 * _CLEAR * error / curvature)
    falls = top - np.array([objective.height(point + side * step)[0] for side in (-1, 1)])
    return all(abs(falls / (_CLEAR * error) - 1) < _MISFIT)
