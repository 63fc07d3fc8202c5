"""Newton's method from many points at once, each to its local maximum. Nelder-Mead stands in where there are kinks."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from symbayes.numeric.embedded.arguments import Array, Floats
from symbayes.numeric.embedded.batches import _FAR, Routine
from symbayes.numeric.embedded.checks import Truth


class SearchError(ValueError):
    """There is no one maximum to give. Its arguments are "no-maximum", "not-unique" or "unsolved", and the reason."""

    @property
    def status(self) -> str:
        return self.args[0]

    def __str__(self) -> str:
        return ": ".join(self.args)


@dataclass(frozen=True)
class _Landscape:
    """An objective on a box. Its methods take one point in each row.

    A bounded unknown moves on a logarithmic or logistic scale, which keeps it inside and suits any units.
    """

    objective: Routine
    slopes: Routine | None
    lower: Array
    upper: Array
    columns: tuple[Array, ...]
    constants: tuple[Floats, ...]
    residuals: Routine | None = None  # each inner difference in the objective, followed by its gradient
    scan: Callable[..., Array] | None = None  # gives starts in every period, if the objective oscillates
    held: Truth = False  # which unknowns Newton's method leaves as they are

    @property
    def rows(self) -> int:
        return max(map(len, self.columns), default=1)

    def run(self, function: Routine, points: Array) -> Array:
        columns, width = [column[:, None] for column in self.columns], max(1, 20_000 // self.rows)
        parts = []
        for start in range(0, len(points), width):
            chunk = points[start : start + width]
            outputs = function(*chunk.T, *columns, *self.constants)
            parts.append(np.empty((len(outputs), len(chunk))))
            for k, output in enumerate(outputs):
                parts[-1][k] = output
        return np.concatenate(parts, axis=1)

    def error(self, size: Array) -> Array:
        """The rounding error of an objective whose terms have that size."""
        return 1e-15 * (1 + min(self.rows, 10_000) ** 0.5 / 10) * (size + 1)

    def heights(self, points: Array) -> tuple[Array, Array]:
        """The least that the objective can be, given its rounding error, and that error."""
        value, size = self.run(self.objective, points)
        error = np.where(np.isfinite(value), self.error(size), 0.0)
        # A value that is mostly rounding error says nothing, nor does an infinity that is more than a spike.
        useless = ~(error < 1e-4 * (np.abs(value) + 1))
        useless |= ((points != 0) & (np.abs(points) < 1e-300)).any(axis=-1)  # subnormal numbers have few digits
        if (infinite := value == np.inf).any():
            beside = points[infinite] * (1 + 1e-9) + 1e-200
            useless[infinite] = ~np.isfinite(self.run(self.objective, beside)[0])
        return np.where(useless, -np.inf, value - error), np.where(useless, np.inf, error)

    def moved(self, points: Array, steps: Array) -> Array:
        below, above = 1 / (points - self.lower), 1 / (self.upper - points)
        shift = np.where(below + above == 0, steps, np.expm1(steps) / (below + above * np.exp(steps)))
        return np.clip(points + shift, self.lower, self.upper)

    def room(self, points: Array) -> Array:
        """The distance of each unknown from its nearer bound."""
        return np.minimum(points - self.lower, self.upper - points)

    def units(self, points: Array) -> Array:
        """A step that changes each unknown by about its own size."""
        return np.where(np.isinf(self.lower) & np.isinf(self.upper), np.abs(points), 1.0)

    def newton(self, points: Array) -> tuple[Array, Array, Array, Array]:
        """The uphill Newton step, the gain that it promises, the inverse curvature, and the least scaled curvature."""
        assert self.slopes
        count, size = points.shape
        slopes, diagonal = self.run(self.slopes, points).T, np.arange(size)
        hessian = slopes[:, size:].reshape(count, size, size)
        below, above = 1 / (points - self.lower), 1 / (self.upper - points)
        free, pinned = below + above == 0, np.isinf(below + above) | self.held
        stretch = np.where(free, 1.0, 1 / (below + above))
        gradient = np.where(pinned, 0.0, slopes[:, :size] * stretch)
        hessian *= stretch[:, :, None] * stretch[:, None, :]
        hessian[:, diagonal, diagonal] += np.where(free, 0.0, gradient * (below - above) * stretch)
        hessian = np.where(pinned[:, :, None] | pinned[:, None, :], -np.eye(size), hessian)
        scale = np.sqrt(np.abs(hessian[:, diagonal, diagonal]) + 1e-280)
        outer = scale[:, :, None] * scale[:, None, :]
        scaled = -hessian / outer
        curvatures, axes = np.linalg.eigh(np.where(np.isfinite(scaled), scaled, 0.0))
        inverse = (axes / np.maximum(np.abs(curvatures), 1e-15)[:, None, :]) @ axes.mT / outer
        step = (inverse @ gradient[:, :, None])[:, :, 0]
        return step, (step * gradient).sum(axis=1) / 2, inverse, curvatures[:, 0]


@dataclass
class _Maximum:
    point: Array
    height: float
    error: float
    level: bool = True  # the ascent ended because there was no slope left
    inverse: Array = field(default_factory=lambda: np.empty(0))  # of the curvature, after Newton's method
    curvature: float = 0.0
    regular: bool = True  # the ascent converged quadratically, as it does not on a flat top


def _line(centre: Array, axis: int, values: Array) -> Array:
    return np.where(np.arange(len(centre)) == axis, values[:, None], centre)


def _ascend(land: _Landscape, starts: Array) -> list[_Maximum]:
    """The highest first. SciPy's optimisers take one start at a time, and their tolerances depend on the units."""
    maxima = _by_newton(land, starts.copy()) if land.slopes else [_by_simplex(land, start) for start in starts]
    return sorted(maxima, key=lambda maximum: -maximum.height)


def _by_newton(land: _Landscape, points: Array, iterations: int = 300) -> list[_Maximum]:
    """It moves the `points`."""
    count, size = points.shape
    heights, errors = land.heights(points)
    gains, inverses, curvatures = np.full(count, np.inf), np.zeros((count, size, size)), np.zeros(count)
    active, regular = np.flatnonzero(np.isfinite(heights)), np.zeros(count, bool)
    for _ in range(iterations):
        if not active.size:
            break
        here = points[active]
        step, gain, inverses[active], curvatures[active] = land.newton(here)
        step /= np.maximum(1, (np.abs(step) / (5 * land.units(here) + 5)).max(axis=1))[:, None]
        near = gain <= 100 * errors[active]
        # Near a regular maximum the gain collapses. Where it only dwindles, the ascent is heading for an edge.
        done = near & ((gain <= np.minimum(errors[active] / 10, gains[active] / 1e3)) | (gain > gains[active] / 4))
        regular[active] = np.isfinite(gains[active]) & (gain < gains[active] / 1e3)
        gains[active] = gain
        lengths, moved = np.ones(len(active)), np.zeros(len(active), bool)
        trying = np.flatnonzero(np.isfinite(gain))
        for _ in range(25):
            if not trying.size:
                break
            own = active[trying]
            trial = land.moved(here[trying], step[trying] * lengths[trying, None])
            height, error = land.heights(trial)
            rise = height - heights[own]
            better = rise > np.where(near[trying], -4 * errors[own], 0)
            length, risen = lengths[trying], own[better]
            longer = better & (length >= 1) & (length < 16) & (rise > 1.2 * gain[trying] / length**4)
            shorter = ~better & ~moved[trying]
            points[risen], heights[risen], errors[risen] = trial[better], height[better], error[better]
            moved[trying] |= better
            lengths[trying] *= np.where(better, 2, 1 / 6)
            trying = trying[(longer | shorter) & ~near[trying]]
        active = active[moved & ~done & (np.abs(points[active]) < _FAR).all(axis=1)]
    level = gains <= 1e4 * errors
    return list(map(_Maximum, points, heights, errors, level, inverses, curvatures, regular))


def _by_simplex(land: _Landscape, point: Array) -> _Maximum:
    """For an objective with corners. Nelder-Mead can stall on a ridge, so it starts afresh until that gains nothing."""
    from scipy.optimize import minimize

    def depth(step: Array) -> float:
        return -land.heights(land.moved(point, step * units)[None])[0][0]

    size, turns = len(point), np.random.default_rng(0)
    (height,), (error,) = land.heights(point[None])
    idle = 0
    for _ in range(40):
        units = (land.units(point) + (point == 0)) * 0.1 ** (1 + 2 * idle)
        simplex = np.vstack([np.zeros(size), turns.normal(size=(size, size))])
        options = {"initial_simplex": simplex, "xatol": 1e-12 / 0.01**idle, "fatol": 10 * error, "maxfev": 300 * size}
        found = minimize(depth, simplex[0], method="Nelder-Mead", options=options)  # type: ignore[call-overload]
        idle = 0 if -found.fun > height + 10 * error else idle + 1
        point = land.moved(point, found.x * units)
        (height,), (error,) = land.heights(point[None])
        if idle > (size > 1) or not np.isfinite(height) or (np.abs(point) > _FAR).any():
            break
    return _Maximum(point, height, error, level=idle > 0)
