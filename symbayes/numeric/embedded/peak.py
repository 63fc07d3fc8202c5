"""The maximum in several unknowns of an objective that is proved to have no second peak."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from symbayes.numeric.embedded.arguments import Array, Floats, _Checks
from symbayes.numeric.embedded.batches import (
    _CLEAR,
    _NO_PEAK,
    _PRECISION,
    Bounds,
    Routine,
    _few_of,
    _for_each_sample,
    _height,
    _inside,
)

_LAST_STEP = 1e-5  # relative to the unknown: Newton's method leaves an error of about its square


class _Dome(NamedTuple):
    """An objective on a box. A bounded unknown moves on a logarithmic scale, which suits any units."""

    terms: Routine
    slopes: Routine
    lower: Array
    upper: Array
    data: list[Floats]
    few: list[Floats]  # the same, with long columns thinned out

    def moved(self, point: Array, step: Array) -> Array:
        below, above = 1 / (point - self.lower), 1 / (self.upper - point)
        return point + np.where(below + above == 0, step, np.expm1(step) / (below + above * np.exp(step)))

    def derivatives(self, point: Array) -> tuple[Array, Array]:
        """The gradient, and minus the Hessian, in the step that `moved` takes."""
        size, nearness = len(point), 1 / (point - self.lower) + 1 / (self.upper - point)
        slopes, stretch = np.array(self.slopes(*point, *self.data)), 1 / (nearness + (nearness == 0))
        return slopes[:size] * stretch, -slopes[size:].reshape(size, size) * stretch * stretch[:, None]

    def climbed(self, point: Array) -> Array:
        """A point nearer the top, by SciPy's trust region, in units that the curvature here sets."""
        from scipy import optimize

        units = np.fmin(np.abs(self.derivatives(point)[1].diagonal()) ** -0.5, np.abs(point) + 1)

        def depth(step: Array) -> tuple[float, Array]:
            there = self.moved(point, step * units)
            return -_height(self.terms(*there, *self.data))[0], -self.derivatives(there)[0] * units

        def hessian(step: Array) -> Array:
            return self.derivatives(self.moved(point, step * units))[1] * np.outer(units, units)

        found = optimize.minimize(depth, 0 * point, method="trust-exact", jac=True, hess=hessian)
        return self.moved(point, found.x * units)

    def settled(self, point: Array) -> Array | None:
        """The top, if Newton's steps reach it from here and rounding leaves no doubt that it is one."""
        is_free, last_gain = np.isinf(self.lower) & np.isinf(self.upper), np.nan
        for _ in range(30):
            gradient, curvature = self.derivatives(point)
            scale = np.sqrt(curvature.diagonal())
            bends, axes = np.linalg.eigh(np.fmax(curvature / scale / scale[:, None], -1))
            if not (bends[0] > _CLEAR * _PRECISION and np.isfinite(scale).all()):  # a saddle, or a level ridge
                return None
            axes = axes / np.sqrt(bends) / scale[:, None]  # a step along one loses half the square of its length
            step, units = axes @ (gradient @ axes), np.where(is_free, np.abs(point), 1)
            point, gain = self.moved(point, step / np.abs(step[~is_free]).max(initial=1)), gradient @ step
            if gain < last_gain / _CLEAR and (np.abs(step) < _LAST_STEP * units).all():
                error = _height(self.terms(*point, *self.few))[1]
                if ((axes**2).sum(axis=1) * error < 1e-9 * units**2).all():  # 9 digits
                    return point
            elif last_gain / 4 <= gain <= _height(self.terms(*point, *self.few))[1]:  # only rounding moves it now
                return point if self.falls_away(point, axes) else None
            last_gain = gain
        return None

    def falls_away(self, point: Array, axes: Array) -> bool:
        """Whether it falls on all sides as its curvature says, which it does not where it only levels out."""
        height, error = _height(self.terms(*point, *self.data))
        steps = np.sqrt(2 * _CLEAR * error) * np.vstack([axes.T, -axes.T])
        around = (_height(self.terms(*self.moved(point, step), *self.data)) for step in steps)
        return all(abs((height - there) / (_CLEAR * error) - 1) < 0.2 and own < 2 * error for there, own in around)

    def top(self, point: Array) -> Array:
        with suppress(ValueError):  # as SciPy raises where the derivatives overflow
            for _ in range(5):
                if (found := self.settled(point)) is not None:
                    return found
                point = self.climbed(point)
        return point * np.nan


def _peak(
    check: _Checks, terms: Routine, slopes: Routine, bounds: Bounds, columns: list[Array], constants: list[Floats]
) -> Array:
    """The maximiser within the bounds. The derivation proved that there is no second peak."""

    def fit(lower: Array, upper: Array, rows: list[Array], numbers: Array, _: object) -> Array:
        few = _few_of(rows)
        dome = _Dome(terms, slopes, lower, upper, [*rows, *numbers], [*few, *numbers])
        # A free unknown is guessed to be a location, and one that has a bound to be a scale or a rate.
        guesses = [(0, 1), *(pair for v in few if (sd := v.std()) for pair in ((v.mean(), sd), (0, 1 / sd)))]
        starts = [np.array([_inside(*ends, *each) for ends in zip(lower, upper, strict=True)]) for each in guesses]
        start = max(starts, key=lambda point: _height(terms(*point, *dome.few))[0]) if few else starts[0]
        if rows and len(rows[0]) > len(few[0]) and np.isfinite(near := dome._replace(data=dome.few).top(start)).all():
            start = near
        return dome.top(start) if (lower < upper).all() else start * np.nan

    found = _for_each_sample(check, fit, bounds, columns, constants)
    check.require(np.isfinite(found[0]), _NO_PEAK)
    return found
