"""Many integrals at once, of functions that are given by their logarithms and may be all but one narrow peak.

A library's adaptive rule never sees a posterior from a million trials, which underflows at every first node. Its
logarithm points to the peak from anywhere, so here a panel is also split while it hides a peak.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from symbayes.numeric.refusals import NoValue

Array: TypeAlias = NDArray[np.float64]
Logs: TypeAlias = tuple[Array, Array]  # of the size, and the sign
Integrand: TypeAlias = Callable[[NDArray[np.intp], Array], Logs]  # of the integral's number, and the point

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_LAST_TERMS = (np.polynomial.legendre.legvander(_NODES, 15) * _WEIGHTS[:, None] * (np.arange(16) + 0.5))[:, -2:]
_FIRST_PANELS, _PIECES, _MOST_ROUNDS, _MOST_PANELS = 10, 3, 45, 3000
_TOLERANCE = 1e-8  # on a panel's last Legendre terms, which is far more than the rule's error
_FARTHEST = 1e100


def integrals(integrand: Integrand, low: Array, high: Array) -> Logs:
    """Raises NoValue where the integrand has not died away at an end, since the integral may not exist."""
    line, count = _Line(low, high), len(low)
    edges = np.sinh(np.linspace(np.arcsinh(line.first), np.arcsinh(line.last), _FIRST_PANELS + 1, axis=1))
    owner, left, right = np.repeat(np.arange(count), _FIRST_PANELS), edges[:, :-1].ravel(), edges[:, 1:].ravel()

    def sampled(owner: NDArray[np.intp], left: Array, right: Array) -> Logs:
        u = ((left + right) / 2)[:, None] + ((right - left) / 2)[:, None] * _NODES
        which = np.repeat(owner, len(_NODES))
        points, stretch = line.at(which, u.ravel())
        logs, signs = integrand(which, points)
        logs = np.where((logs < np.inf) & (low < high)[which], logs + stretch, -np.inf)
        return logs.reshape(u.shape), np.nan_to_num(signs).reshape(u.shape)

    logs, signs = sampled(owner, left, right)
    for _ in range(_MOST_ROUNDS):
        tops = logs.max(axis=1)
        peak = np.full(count, -np.finfo(float).max)
        np.maximum.at(peak, owner, tops)
        heights, half = signs * np.exp(logs - peak[owner, None]), (right - left) / 2
        mass = np.bincount(owner, half * (abs(heights) @ _WEIGHTS), count)
        error = half * abs(heights @ _LAST_TERMS).sum(axis=1)
        noise = np.maximum(_TOLERANCE, 1e-14 * abs(peak))  # a large logarithm has few digits after the point
        is_rough = (error > (noise * mass)[owner]) | _hides_peak(owner, logs, tops)
        is_rough &= half > 1e-14 * abs(left)
        if not is_rough.any() or len(owner) > _MOST_PANELS * count:
            break
        cuts = np.linspace(left[is_rough], right[is_rough], _PIECES + 1, axis=1)
        new = np.repeat(owner[is_rough], _PIECES), cuts[:, :-1].ravel(), cuts[:, 1:].ravel()
        parts = zip((owner, left, right, logs, signs), (*new, *sampled(*new)), strict=True)
        whole = [np.concatenate((old[~is_rough], more)) for old, more in parts]
        order = np.lexsort((whole[1], whole[0]))
        owner, left, right, logs, signs = (each[order] for each in whole)
    else:
        raise NoValue("A numeric integral did not settle.")
    starts = np.searchsorted(owner, np.arange(count))
    at_ends = np.maximum(abs(heights[starts, 0]), abs(heights[np.r_[starts[1:], len(owner)] - 1, -1]))
    doubt = np.maximum(at_ends, np.bincount(owner, error, count) / 100)
    if ((doubt > 1e-6 * mass) & (peak > peak.max() - 40)).any():
        raise NoValue("A numeric integral did not settle, so it may not exist.")
    total = np.bincount(owner, half * (heights @ _WEIGHTS), count)
    return peak + np.log(abs(total)), np.sign(total)


def _hides_peak(owner: NDArray[np.intp], logs: Array, tops: Array) -> NDArray[np.bool_]:
    """For each panel, whether it is higher than its neighbours, and falls steeply from its highest node."""
    is_next = owner[1:] == owner[:-1]
    before, after = np.where(is_next, logs[:-1, -1], -np.inf), np.where(is_next, logs[1:, 0], -np.inf)
    is_highest = (tops >= np.r_[-np.inf, before]) & (tops >= np.r_[after, -np.inf])
    steep: NDArray[np.bool_] = is_highest & (tops - np.partition(logs, -3, axis=1)[:, -3] > 2)
    return steep


class _Line:
    """Each interval as the image of the whole line, so that a power at an end or in a tail dies away exponentially."""

    def __init__(self, low: Array, high: Array) -> None:
        self.low, self.high = low, high
        self.has_low, self.has_high = np.isfinite(low), np.isfinite(high)
        self.width = np.where(self.has_low & self.has_high & (low < high), high - low, 1.0)
        near_low, near_high = (np.log(np.maximum(abs(end) * 4e-16 / self.width, 1e-150)) for end in (low, high))
        self.first = np.where(self.has_low, np.minimum(near_low, -1), -np.log(_FARTHEST))
        self.last = np.where(self.has_high, np.maximum(-near_high, 1), np.log(_FARTHEST))

    def at(self, which: NDArray[np.intp], u: Array) -> tuple[Array, Array]:
        """The points, and the logarithm of the derivative."""
        low, high, width = self.low[which], self.high[which], self.width[which]
        kinds = [self.has_low[which] & self.has_high[which], self.has_low[which], self.has_high[which]]
        gap = width / (1 + np.exp(abs(u)))
        points = [np.where(u < 0, low + gap, high - gap), low + np.exp(u), high - np.exp(-u)]
        stretches = [np.log(gap) - np.log1p(np.exp(-abs(u))), u, -u]
        return np.select(kinds, points, np.sinh(u)), np.select(kinds, stretches, np.log(np.cosh(u)))
