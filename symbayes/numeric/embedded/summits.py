"""What the end of a climb is: a peak, an edge or level ground, and whether it is one already seen."""

from typing import Any

import numpy as np

from symbayes.numeric.embedded.climbing import _FAR, _Landscape, _Summit


def _distinct(land: _Landscape, summits: list[_Summit]) -> list[_Summit]:
    kept: list[_Summit] = []
    for summit in sorted(summits, key=lambda each: -each.height):
        if summit.height > -np.inf and all(_apart(land, other, summit) for other in kept[:8]):
            kept.append(summit)
    return kept


def _reach(summit: _Summit) -> Any:
    """The step in each unknown over which the curvature promises a fall well clear of rounding."""
    return np.sqrt(1e5 * summit.error * np.diag(summit.inverse))


def _apart(land: _Landscape, summit: _Summit, other: _Summit) -> bool:
    gap = other.point - summit.point
    if land.slopes is None:
        tied = other.height >= summit.height - 300 * summit.error
        return bool(gap.any() and (not tied or _is_plateau(land, summit, gap) or _has_dip(land, summit, other)))
    radius = np.fmin(_reach(summit), 1e-3 * (land.units(summit.point) + 1))
    return bool((np.abs(gap) > np.abs(land.moved(summit.point, radius) - summit.point)).any())


def _has_dip(land: _Landscape, summit: _Summit, other: _Summit) -> bool:
    return bool(land.heights((summit.point + other.point)[None] / 2)[0][0] < other.height - 1e3 * summit.error)


def _is_plateau(land: _Landscape, summit: _Summit, direction: Any) -> bool:
    """Level for a way and then steep, where a peak would fall away gradually."""
    falls = summit.height - land.heights(summit.point + 2.0 ** np.arange(-25, 25)[:, None] * direction)[0]
    return bool(((falls[:-1] < 10 * summit.error) & (falls[1:] > 1e5 * summit.error) & np.isfinite(falls[1:])).any())


def _is_level_from_bound(land: _Landscape, summit: _Summit, axis: int) -> bool:
    """Whether an unknown that sits on its bound makes no difference, however far in it is moved."""
    start = summit.point[axis]
    points = np.tile(summit.point, (5, 1))
    points[:, axis] += (1 if start == land.lower[axis] else -1) * (abs(start) + 1) * 1e5 ** np.arange(-1.0, 4)
    heights = land.heights(np.clip(points, land.lower, land.upper))[0]
    return bool((np.abs(heights - summit.height) < 10 * summit.error).all())


def _is_sharp(land: _Landscape, summit: _Summit) -> bool:
    """An inner maximum whose curvature leaves no doubt. A location near zero may be, without showing it."""
    inner = ((land.lower < summit.point) & (summit.point < land.upper)).all()
    return bool(inner and _shape(land, summit) == "peak")


def _pressed(land: _Landscape, point: Any) -> Any:
    """Which unknowns are as near to a bound as floating point allows, without being on it."""
    return (land.room(point) > 0) & (land.room(point) < 1e-14 * np.abs(point) + 1e-80)


def _diverges(land: _Landscape, summit: _Summit) -> bool:
    """Whether it is pressed against a bound and still rising steeply, so that it would pass any other summit."""
    point, pressed = summit.point, _pressed(land, summit.point)
    back = np.where(pressed, np.where(point - land.lower < land.upper - point, 7.0, -7.0), 0.0)
    return bool(pressed.any() and -np.inf < land.heights(land.moved(point, back)[None])[0][0] < summit.height - 0.5)


def _has_a_hole(land: _Landscape, summit: _Summit) -> bool:
    """Whether it lies by a closed bound on which the formula has no value, though the likelihood may."""
    point = summit.point
    nearer = np.where(point - land.lower < land.upper - point, land.lower, land.upper)
    on_bound = np.where(land.room(point) < 1e-6 * (np.abs(point) + 1), nearer, point)
    excluded = land.run(land.objective, on_bound[None])[0][0] == -np.inf
    return bool(land.heights(on_bound[None])[0][0] == -np.inf) and not excluded and not _diverges(land, summit)


def _shape(land: _Landscape, summit: _Summit) -> str:
    """One of peak, flat, unsure, and edge: where the objective rises towards an open bound or infinity."""
    point = summit.point
    room = land.room(point)
    if summit.height == np.inf or (np.abs(point) >= _FAR).any() or _pressed(land, point).any():
        return "edge"
    on_bounds = np.flatnonzero((room == 0) & (land.lower < land.upper)).tolist()
    if any(_is_level_from_bound(land, summit, axis) for axis in on_bounds):
        return "flat"
    units, curved = land.units(point), False
    if land.slopes is None:
        steps = np.diag(units + 1)[room > 0]
        if summit.level and any(_is_plateau(land, summit, sign * step) for step in steps for sign in (1, -1)):
            return "flat"
    elif summit.level:
        # Along each doubtful unknown, with the others following at their best.
        doubtful = ~(_reach(summit) < 1e-2 * units) & (room > 0)
        lengths = np.fmin(_reach(summit), 10 * units + 10)
        steps = (summit.inverse * (lengths / np.diag(summit.inverse))).T[doubtful]
        curved = (units**2 / np.diag(summit.inverse))[doubtful].min(initial=np.inf) > 1e-3 * (abs(summit.height) + 1)
    else:
        steps = np.diag(units + 1)[room > 0]
    if len(steps) and (np.isinf(room) & (np.abs(point) > 1)).any():
        steps = np.vstack([steps, np.where(np.isinf(room), point, 0)])
    if len(steps) and (verdict := _probe(land, summit, steps)):
        # A curved summit that will not fall is lost in rounding, and a stalled climb may just have met its twin.
        doubted = curved or (not summit.level and _probe(land, summit, steps / 3) != verdict)
        return "unsure" if doubted else verdict
    if not summit.level or land.slopes is None:
        return "peak" if summit.level else "unsure"
    # Straight probes also fall off a level ridge that bends.
    slack = (_reach(summit) > 1) & np.isfinite(room) & (room > 0)
    return "peak" if summit.curvature > 1e-13 and (curved or not slack.any()) else "unsure"


def _probe(land: _Landscape, summit: _Summit, steps: Any) -> str | None:
    """None if the objective falls both ways along every step."""

    def sides_that_fall(steps: Any) -> tuple[Any, Any]:
        points = land.moved(summit.point, np.vstack([steps, -steps]))
        heights, errors = land.heights(points)
        arrived = ((points != summit.point) & ((points == land.lower) | (points == land.upper))).any(axis=1)
        falls = (heights + 2 * errors < summit.height - 100 * summit.error) & ~(arrived & np.isinf(heights))
        return falls.reshape(2, -1).sum(axis=0), heights.max() - summit.height

    falls, rise = sides_that_fall(steps)
    if (falls == 2).all():
        return None
    if rise > 1e4 * summit.error:
        return "unsure"
    # Far along a slope that dies away, it is level both ways until the step is long.
    longer = np.vstack([times * steps[falls == 0] for times in (2, 4, 8, 16)])
    return "edge" if (falls == 1).any() or (sides_that_fall(longer)[0] == 1).any() else "flat"
