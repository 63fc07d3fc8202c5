"""What an ascent ended at: a peak, an edge or level ground, and whether it is a local maximum already seen."""

import numpy as np
from numpy.typing import NDArray

from symbayes.numeric.embedded.arguments import Array
from symbayes.numeric.embedded.batches import _FAR
from symbayes.numeric.embedded.newton import _Landscape, _Maximum


def _distinct(land: _Landscape, maxima: list[_Maximum]) -> list[_Maximum]:
    kept: list[_Maximum] = []
    for maximum in sorted(maxima, key=lambda each: -each.height):
        if maximum.height > -np.inf and all(_apart(land, other, maximum) for other in kept[:8]):
            kept.append(maximum)
    return kept


def _reach(maximum: _Maximum) -> Array:
    """The step in each unknown over which the curvature promises a fall well clear of rounding."""
    return np.sqrt(1e5 * maximum.error * np.diag(maximum.inverse))


def _apart(land: _Landscape, maximum: _Maximum, other: _Maximum) -> bool:
    gap = other.point - maximum.point
    if land.slopes is None:
        tied = other.height >= maximum.height - 300 * maximum.error
        return bool(gap.any() and (not tied or _is_plateau(land, maximum, gap) or _has_dip(land, maximum, other)))
    radius = np.fmin(_reach(maximum), 1e-3 * (land.units(maximum.point) + 1))
    return bool((np.abs(gap) > np.abs(land.moved(maximum.point, radius) - maximum.point)).any())


def _has_dip(land: _Landscape, maximum: _Maximum, other: _Maximum) -> bool:
    return bool(land.heights((maximum.point + other.point)[None] / 2)[0][0] < other.height - 1e3 * maximum.error)


def _is_plateau(land: _Landscape, maximum: _Maximum, direction: Array) -> bool:
    """Level for a way and then steep, where a peak would fall away gradually."""
    falls = maximum.height - land.heights(maximum.point + 2.0 ** np.arange(-25, 25)[:, None] * direction)[0]
    return bool(((falls[:-1] < 10 * maximum.error) & (falls[1:] > 1e5 * maximum.error) & np.isfinite(falls[1:])).any())


def _is_level_from_bound(land: _Landscape, maximum: _Maximum, axis: int) -> bool:
    """Whether an unknown that sits on its bound makes no difference, however far in it is moved."""
    start = maximum.point[axis]
    points = np.tile(maximum.point, (5, 1))
    points[:, axis] += (1 if start == land.lower[axis] else -1) * (abs(start) + 1) * 1e5 ** np.arange(-1.0, 4)
    heights = land.heights(np.clip(points, land.lower, land.upper))[0]
    return bool((np.abs(heights - maximum.height) < 10 * maximum.error).all())


def _is_sharp(land: _Landscape, maximum: _Maximum) -> bool:
    """An inner maximum whose curvature leaves no doubt. A location near zero may be, without showing it."""
    inner = ((land.lower < maximum.point) & (maximum.point < land.upper)).all()
    return bool(inner and _shape(land, maximum) == "peak")


def _pressed(land: _Landscape, point: Array) -> NDArray[np.bool]:
    """Which unknowns are as near to a bound as floating point allows, without being on it."""
    return (land.room(point) > 0) & (land.room(point) < 1e-14 * np.abs(point) + 1e-80)


def _diverges(land: _Landscape, maximum: _Maximum) -> bool:
    """Whether it is pressed against a bound and still rising steeply, so that it would pass any other maximum."""
    point, pressed = maximum.point, _pressed(land, maximum.point)
    back = np.where(pressed, np.where(point - land.lower < land.upper - point, 7.0, -7.0), 0.0)
    return bool(pressed.any() and -np.inf < land.heights(land.moved(point, back)[None])[0][0] < maximum.height - 0.5)


def _has_a_hole(land: _Landscape, maximum: _Maximum) -> bool:
    """Whether it lies by a closed bound on which the formula has no value, though the likelihood may."""
    point = maximum.point
    nearer = np.where(point - land.lower < land.upper - point, land.lower, land.upper)
    on_bound = np.where(land.room(point) < 1e-6 * (np.abs(point) + 1), nearer, point)
    excluded = land.run(land.objective, on_bound[None])[0][0] == -np.inf
    return bool(land.heights(on_bound[None])[0][0] == -np.inf) and not excluded and not _diverges(land, maximum)


def _shape(land: _Landscape, maximum: _Maximum) -> str:
    """One of peak, flat, unsure, and edge: where the objective rises towards an open bound or infinity."""
    point = maximum.point
    room = land.room(point)
    if maximum.height == np.inf or (np.abs(point) >= _FAR).any() or _pressed(land, point).any():
        return "edge"
    on_bounds = np.flatnonzero((room == 0) & (land.lower < land.upper)).tolist()
    if any(_is_level_from_bound(land, maximum, axis) for axis in on_bounds):
        return "flat"
    units, curved = land.units(point), False
    if land.slopes is None:
        steps = np.diag(units + 1)[room > 0]
        if maximum.level and any(_is_plateau(land, maximum, sign * step) for step in steps for sign in (1, -1)):
            return "flat"
    elif maximum.level:
        # Along each doubtful unknown, with the others following at their best.
        doubtful = ~(_reach(maximum) < 1e-2 * units) & (room > 0)
        lengths = np.fmin(_reach(maximum), 10 * units + 10)
        steps = (maximum.inverse * (lengths / np.diag(maximum.inverse))).T[doubtful]
        curved = (units**2 / np.diag(maximum.inverse))[doubtful].min(initial=np.inf) > 1e-3 * (abs(maximum.height) + 1)
    else:
        steps = np.diag(units + 1)[room > 0]
    if len(steps) and (np.isinf(room) & (np.abs(point) > 1)).any():
        steps = np.vstack([steps, np.where(np.isinf(room), point, 0)])
    if len(steps) and (verdict := _probe(land, maximum, steps)):
        # A curved maximum that will not fall is lost in rounding, and a stalled ascent may just have met its twin.
        doubted = curved or (not maximum.level and _probe(land, maximum, steps / 3) != verdict)
        return "unsure" if doubted else verdict
    if not maximum.level or land.slopes is None:
        return "peak" if maximum.level else "unsure"
    # Straight probes also fall off a level ridge that bends.
    slack = (_reach(maximum) > 1) & np.isfinite(room) & (room > 0)
    return "peak" if maximum.curvature > 1e-13 and (curved or not slack.any()) else "unsure"


def _probe(land: _Landscape, maximum: _Maximum, steps: Array) -> str | None:
    """None if the objective falls both ways along every step."""

    def sides_that_fall(steps: Array) -> tuple[Array, Array]:
        points = land.moved(maximum.point, np.vstack([steps, -steps]))
        heights, errors = land.heights(points)
        arrived = ((points != maximum.point) & ((points == land.lower) | (points == land.upper))).any(axis=1)
        falls = (heights + 2 * errors < maximum.height - 100 * maximum.error) & ~(arrived & np.isinf(heights))
        return falls.reshape(2, -1).sum(axis=0), heights.max() - maximum.height

    falls, rise = sides_that_fall(steps)
    if (falls == 2).all():
        return None
    if rise > 1e4 * maximum.error:
        return "unsure"
    # Far along a slope that dies away, it is level both ways until the step is long.
    longer = np.vstack([times * steps[falls == 0] for times in (2, 4, 8, 16)])
    return "edge" if (falls == 1).any() or (sides_that_fall(longer)[0] == 1).any() else "flat"
