"""An objective that oscillates has a local maximum in every period, so every period is looked at."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from symbayes.numeric.embedded.arguments import Array
from symbayes.numeric.embedded.batches import Routine
from symbayes.numeric.embedded.newton import SearchError, _by_newton, _Landscape, _line, _Maximum

_WORK = 10**8  # points of the grid times observations
_COARSEST, _FINEST = 1.2, 0.1  # radians between neighbours on the grid


def _scanner(oscillation: Routine, names: list[str]) -> Callable[..., Array]:
    """`oscillation` gives the fastest phase's radians per unit of each unknown, then a ceiling on the objective."""

    def starts(land: _Landscape, best: _Maximum, plainest: Array) -> Array:
        """The highest points of a grid that resolves the phases, with the other unknowns fitted at each."""
        axes = [_radians(land, oscillation, best, axis, name) for axis, name in enumerate(names)]
        totals = np.array([radians[-1] for radians, _ in axes])
        scanned = totals > 0
        most = _WORK / (land.rows + 10) / (1 if scanned.all() else 6)
        if not np.prod(np.ceil(totals[scanned] / _COARSEST)) <= most:
            name = names[totals.argmax()]
            raise SearchError(
                "unsolved",
                f"the likelihood oscillates too often in {name} to look at every peak: assume a narrower range",
            )
        step = np.clip((totals[scanned].prod() / (most / 50)) ** (1 / max(1, scanned.sum())), _FINEST, _COARSEST)
        lines = [np.interp(_middles(radians[-1], step), radians, values) for radians, values in axes]
        points = np.stack(np.meshgrid(*lines), axis=-1).reshape(-1, len(names))
        if not scanned.all():
            points = np.vstack([np.where(scanned, points, others) for others in (best.point, plainest)])
        if land.slopes and not scanned.all():
            _by_newton(replace(land, held=scanned), points, 1)
        return points[np.argsort(-land.heights(points)[0])[: max(50, 10**5 // (land.rows + 50)) if land.slopes else 10]]

    return starts


def _middles(total: float, step: float) -> Array:
    count = max(1, int(np.ceil(total / step)))
    return (np.arange(count) + 0.5) * total / count


def _radians(land: _Landscape, oscillation: Routine, best: _Maximum, axis: int, name: str) -> tuple[Array, Array]:
    """How far the phases have turned at each of many values of one unknown, counting where `best` can be beaten."""
    low, high, sizes = land.lower[axis], land.upper[axis], 10.0 ** np.arange(-30, 30, 0.1)
    values = np.add.outer([low, high, 0, best.point[axis]], np.r_[-sizes, 0, sizes])
    values = np.unique(values[(low <= values) & (values <= high) & np.isfinite(values)])
    corners = (np.where(np.isfinite(ends), ends, best.point) for ends in (best.point, land.lower, land.upper))
    found = [land.run(oscillation, _line(corner, axis, values)) for corner in corners]
    rates, possible = np.fmax.reduce([each[axis] for each in found]), ~(found[0][-1] < best.height)
    turns = np.nan_to_num(np.diff(values) * np.fmax(rates[1:], rates[:-1])) * (possible[1:] | possible[:-1])
    if np.isinf(high - low) and turns.sum() > _WORK:
        _refuse_repeats(land, best, axis, name, 2 * np.pi / rates.max() * (1 if np.isinf(high) else -1))
    return np.cumsum(np.r_[0, turns]), values


def _refuse_repeats(land: _Landscape, best: _Maximum, axis: int, name: str, turn: float) -> None:
    """An objective with a period, which is a whole number of the fastest phase's turns, has no one maximum."""
    periods = turn * np.arange(2000)
    near, far = (
        land.heights(_line(best.point, axis, best.point[axis] + part * turn + periods))[0] for part in (0, 0.3)
    )
    same = np.maximum(abs(near - near[0]), abs(far - far[0])) < 1e6 * best.error
    if same[1:].any() and abs(near[0] - far[0]) > 1e6 * best.error:
        raise SearchError("not-unique", f"the likelihood repeats as {name} grows by {abs(periods[same][1]):.6g}")
