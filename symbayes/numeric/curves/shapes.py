"""A positive function of one number, known by its logarithm: where its mass lies, and how much there is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Interval: TypeAlias = tuple[float, float]

_DECADES = 9  # how near to a bound, and how far towards infinity, the function is followed


@dataclass(frozen=True)
class Shape:
    log: Callable[[Array], Array]  # NaN where the function is undefined
    bounds: Interval  # of its support
    whole: bool = False  # it lives on the integers

    def inside(self, points: Array) -> Array:
        low, high = self.bounds
        if self.whole:
            points = np.round(points)
            return np.unique(points[(low <= points) & (points <= high)])
        return np.unique(points[(low < points) & (points < high)])

    def cumulative(self, points: Array) -> tuple[Array, Array, float]:
        """The running mass and the heights at the points, both divided by e to the power that is returned last."""
        logs = np.nan_to_num(self.log(points), nan=-np.inf, posinf=-np.inf, neginf=-np.inf)
        peak = float(logs.max(initial=-np.inf))
        heights = np.exp(logs - peak) if np.isfinite(peak) else np.zeros_like(logs)
        cells = np.diff(points) * (heights[1:] + heights[:-1]) / 2
        return np.concatenate(([0.0], np.cumsum(cells))), heights, peak

    def window(self, near: float) -> Interval | None:
        """The stretch worth drawing, found by looking at every scale and closing in. None if the mass has no home."""
        steps = np.logspace(-12, 15, 55)
        centres = {near, *filter(np.isfinite, self.bounds)}
        points = self.inside(np.concatenate([centre + side * steps for centre in centres for side in (-1, 0, 1)]))
        for _ in range(6):
            mass, _, _ = self.cumulative(points)
            if not mass[-1] > 0:
                return None
            first, lower, upper, last = np.searchsorted(mass, mass[-1] * np.array([1e-4, 0.25, 0.75, 1 - 1e-4]))
            if max(abs(points[lower]), abs(points[upper])) > 1e14:
                return None
            if upper - lower >= 12:
                break
            closer = (np.linspace(points[a - 1], points[b], 40) for a, b in ((first, last), (lower, upper)))
            before, points = len(points), self.inside(np.concatenate((points, *closer)))
            if len(points) == before:
                break
        for _ in range(2):
            points = self.inside(np.concatenate((points, np.linspace(*self._extent(points), 60))))
        low, high = self._extent(points)
        return (low, high) if low < high else None

    def _extent(self, points: Array) -> Interval:
        mass, heights, _ = self.cumulative(points)
        low, lower, upper, high = np.interp(mass[-1] * np.array([5e-4, 0.25, 0.75, 1 - 5e-4]), mass, points)
        body = heights[max(np.searchsorted(points, lower) - 1, 0) : np.searchsorted(points, upper) + 1].max()
        if body > 0.01:  # not a spike without bound, so a heavy tail is cut at a few times the width of the body
            tall = np.flatnonzero(heights >= body / 2)
            left, right = points[max(tall[0] - 1, 0)], points[min(tall[-1] + 1, len(points) - 1)]
            reach = 2.5 * (right - left)
            low, high = np.clip(left - reach, low, lower), np.clip(right + reach, upper, high)
        margin = max((high - low) * 0.12, self.whole)
        return float(low - margin), float(high + margin)

    def log_mass(self, window: Interval | None, fineness: int) -> float:
        """The logarithm of the integral, or of the sum. Infinite for an improper density, at any `fineness`."""
        if window is None:
            return np.inf
        low, high = max(window[0], self.bounds[0]), min(window[1], self.bounds[1])
        middle, size = (low + high) / 2, high - low
        ladders = [
            bound + (middle - bound) * np.logspace(-_DECADES, 0, 10 * fineness)
            if np.isfinite(bound)
            else middle + np.sign(bound) * size * np.logspace(_DECADES, -0.5, 10 * fineness)
            for bound in self.bounds
        ]
        points = self.inside(np.concatenate((np.linspace(low - size / 2, high + size / 2, 24 * fineness), *ladders)))
        mass, heights, peak = self.cumulative(points)
        total = mass[-1] + self.whole * (heights[0] + heights[-1]) / 2
        for bound, ladder in zip(self.bounds, ladders, strict=True):
            if not (self.whole and np.isfinite(bound)):
                total += self._tail(ladder[[0, fineness]], bound if np.isfinite(bound) else middle, peak)
        return float(peak + np.log(total))

    def _tail(self, points: Array, origin: float, peak: float) -> float:
        """The mass beyond the first of two points, if the function goes on as a power of the distance from `origin`."""
        distances = np.abs(points - origin)
        if not distances.all():
            return 0.0
        outer, inner = self.log(np.round(points) if self.whole else points) - peak + np.log(distances)
        if not outer > -50:
            return 0.0
        decay = (inner - outer) / abs(np.log(distances[0] / distances[1]))
        return float(np.exp(outer) / decay) if decay > 1e-4 else np.inf
