"""The search for the global maximum, and the verdict on what it finds."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from symbayes.numeric.embedded.climbing import _FAR, _climb, _Landscape, _Summit

_SURVEYED = 300  # observations that stand in for a longer sample while its summits are sought


class SearchError(ValueError):
    """There is no one maximum to give. `status` is "no-maximum", "not-unique" or "unsolved"."""

    def __init__(self, status: str, reason: str) -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason

    def __str__(self) -> str:
        return f"{self.status}: {self.reason}"


def _maximise(
    objective: Callable[..., Any],
    slopes: Callable[..., Any] | None,
    bounds: dict[str, tuple[Any, Any]],
    columns: tuple[Any, ...] = (),
    constants: tuple[Any, ...] = (),
    samples: tuple[Any, ...] = (),
    whole: int | None = None,
    concave: bool = False,
) -> Any:
    """The global maximiser for each sample of a batch. The `samples` suggest where to look."""
    ends = [end for pair in bounds.values() for end in pair]
    shape = np.broadcast_shapes(*(each.shape[1:] for each in columns + samples), *map(np.shape, (*constants, *ends)))

    def pick(values: Any, lead: tuple[int, ...] = ()) -> Any:
        return np.broadcast_to(values, lead + shape)[(..., *place)][()] if shape else values

    found = np.empty((len(bounds), *shape))
    for place in np.ndindex(shape):
        lower, upper = np.array([pick(end) for end in ends], float).reshape(-1, 2).T
        own = tuple(pick(column, column.shape[:1]) for column in columns)
        land = _Landscape(objective, slopes, lower, upper, own, tuple(map(pick, constants)))
        hints = [pick(sample, sample.shape[:1]) for sample in samples]
        found[(..., *place)] = _best(land, hints, list(bounds), whole, concave)
    return found


def _best(land: _Landscape, hints: list[Any], names: list[str], whole: int | None, concave: bool) -> Any:
    summits = _summits(land, hints, concave)
    if not summits:
        raise SearchError("unsolved", "the search found no value of the unknowns under which these data can occur")
    if whole is not None and _shape(land, summits[0]) != "edge":
        land, summits = _on_integers(land, summits, whole)
    best = summits[0]
    tied = [each for each in summits if each.height >= best.height - 300 * best.error]
    shape, others = _shape(land, best), [each for each in tied[1:] if _apart(land, best, each)]

    def at(summit: _Summit) -> str:
        return ", ".join(f"{name} = {value:.6g}" for name, value in zip(names, summit.point, strict=True))

    hidden = best.error > 1e-5 * (abs(best.height) + 1)
    if (hidden or shape == "unsure") and _has_collapsed(land, best, hints):
        raise SearchError(
            "no-maximum", "the data have no spread, and the likelihood grows as the law narrows onto them"
        )
    if hidden:
        raise SearchError("unsolved", f"rounding hides the shape of the likelihood near {at(best)}")
    if shape == "edge" and all(_shape(land, each) == "edge" for each in others):
        raise SearchError("no-maximum", f"the likelihood keeps rising past {at(best)}, towards a bound or infinity")
    if shape == "flat":
        raise SearchError("not-unique", f"the likelihood is level around {at(best)}")
    if level := [each for each in others if each.level and best.level]:
        raise SearchError("not-unique", f"the likelihood is as high at {at(level[0])} as at {at(best)}")
    if shape != "peak":
        raise SearchError("unsolved", f"the search could not confirm a maximum near {at(best)}")
    return best.point


def _has_collapsed(land: _Landscape, summit: _Summit, samples: list[Any]) -> bool:
    """Whether the climb ran off until rounding stopped it, on data that no rounding can have made constant."""
    room = np.minimum(summit.point - land.lower, land.upper - summit.point)
    constant = bool(samples) and all(sample.min() == sample.max() for sample in samples)
    return constant and bool((np.isfinite(room) & ((room > 1e8) | (room < 1e-8))).any())


def _summits(land: _Landscape, hints: list[Any], concave: bool) -> list[_Summit]:
    """A long sample is surveyed on a part of it, a larger one while several summits compete."""
    for rows in (_SURVEYED, 10 * _SURVEYED):
        if land.rows <= 2 * rows:
            break
        part = replace(land, columns=tuple(_thinned(column, rows) for column in land.columns))
        found = _survey(part, [_thinned(hint, rows) for hint in hints], concave)
        if not found or not _is_sharp(part, found[0]):
            continue
        rivals = [each for each in found if each.height >= found[0].height - 4 * land.rows / np.sqrt(rows)]
        if len(rivals) == 1 or rows > _SURVEYED:
            summits = _distinct(land, _climb(land, np.array([each.point for each in rivals[:20]])))
            if summits and _is_sharp(land, summits[0]):
                return summits
    return _survey(land, [_thinned(hint, 2 * rows if land.columns else 20) for hint in hints], concave)


def _thinned(column: Any, rows: int) -> Any:
    """The same rows of every column of one length, spread by the golden ratio so that no period in the data shows."""
    return column if len(column) <= rows else column[(np.arange(rows) * 0.6180339887 % 1 * len(column)).astype(int)]


def _survey(land: _Landscape, hints: list[Any], concave: bool) -> list[_Summit]:
    """Climbs from the best of many points, then from every rise on the lines through the highest summit."""
    size = len(land.lower)
    ladders = [_ladder(low, high, hints, size == 1) for low, high in zip(land.lower, land.upper, strict=True)]
    if not all(map(len, ladders)):
        return []
    summits: list[_Summit] = []
    if size > 1:
        draws, count = np.random.default_rng(0), 40 * size if land.rows <= 2 * _SURVEYED else 10
        likely = [_likely(low, high, hints) for low, high in zip(land.lower, land.upper, strict=True)]
        points = np.column_stack([np.r_[each[0], draws.choice(each, count)] for each in likely])
        heights = land.heights(points)[0]
        if not np.isfinite(heights).any():
            points = np.column_stack([draws.choice(each, 50 * count) for each in ladders])
            heights = land.heights(points)[0]
        ranked = points[np.argsort(-heights)[: (heights > -np.inf).sum()]]
        if not len(ranked):
            return []
        if concave and _is_sharp(land, (summits := _climb(land, ranked[:1]))[0]):
            return summits
        few = size + 1 if land.slopes else 1
        summits = _distinct(land, _climb(land, np.vstack([ranked[:few], ranked[few : count // 2 : count // 2 // few]])))
    for _ in range(5):
        centre = summits[0].point if summits else np.zeros(size)
        starts = [point for k, ladder in enumerate(ladders) for point in _rises(land, centre, k, ladder, size == 1)]
        starts += _mirrors(land, centre) if summits else []
        if not starts:
            break
        before = summits[0].height + 300 * summits[0].error if summits else np.inf
        summits = _distinct(land, summits + _climb(land, np.array(starts)))
        if not summits or summits[0].height <= before:
            break
    if not summits or _is_sharp(land, summits[0]):
        return summits
    return _distinct(land, [_onto_bounds(land, each) for each in summits[:8]])


def _likely(low: float, high: float, hints: list[Any]) -> Any:
    """Values of the data's own size and of size one. The first is the plainest."""
    marks = [np.sort(hint)[np.linspace(0, len(hint) - 1, 9).astype(int)] for hint in hints]
    spreads = np.array([(each[6] - each[2]) or (each[8] - each[0]) or 1.0 for each in marks])
    sizes = np.outer(np.r_[1.0, spreads, 1 / spreads], [1, 0.1, 0.3, 3]).ravel()
    if np.isfinite(low) and np.isfinite(high):
        values = low + (high - low) * np.array([0.5, 0.05, 0.2, 0.35, 0.65, 0.8, 0.95])
    elif np.isfinite(low) or np.isfinite(high):
        values = np.concatenate([low + sizes if np.isfinite(low) else high - sizes, *marks])
    else:
        values = np.concatenate([[0.0], sizes[::4], -sizes[::4], *marks])
    return values[(low < values) & (values < high)] if low < high else np.array([low])


def _ladder(low: float, high: float, hints: list[Any], fine: bool) -> Any:
    """Values of every size, in order: from each bound, from zero, and among the data."""
    powers = np.arange(-6, 6.1, 0.2 if fine else 1)
    sizes = 10.0 ** np.r_[powers, -90, -30, -15, -12, -9, 9, 12, 15, 30]
    values = [_likely(low, high, hints), [low, high], *(hints if fine else ())]
    if np.isfinite(high - low):
        shares = np.r_[sizes[sizes < 1], np.linspace(0, 1, 100 if fine else 10)]
        values += [low + (high - low) * shares, high - (high - low) * shares]
    else:
        values += [low + sizes, high - sizes] if np.isfinite(low) or np.isfinite(high) else [sizes, -sizes]
    ladder = np.unique(np.concatenate(values))
    return ladder[(low <= ladder) & (ladder <= high) & np.isfinite(ladder)]


def _rises(land: _Landscape, centre: Any, axis: int, ladder: Any, alone: bool) -> list[Any]:
    """The highest local maxima of the line through `centre` along one axis, other than the centre itself."""
    points = np.tile(centre, (len(ladder) + 1, 1))
    points[:, axis] = np.sort(np.r_[ladder, ladder[0] if alone else centre[axis]])
    points = points[np.r_[True, np.diff(points[:, axis]) > 0]]
    heights, errors = land.heights(points)
    padded = np.r_[-np.inf, heights, -np.inf]
    tops = np.flatnonzero((heights >= padded[:-2]) & (heights >= padded[2:]) & (heights > -np.inf))
    tops = tops[np.argsort(-heights[tops], kind="stable")]
    if not tops.size:
        return []
    # Rounding makes ripples, and a plateau far below the best hides no summit.
    clear = heights[tops] - np.minimum(padded[:-2], padded[2:])[tops] > 1e3 * errors[tops]
    tops = tops[((clear & (errors[tops] < 1e3 * errors[tops[0]] + 1e-6)) | (tops == tops[0]))]
    chosen = [point for point in points[tops] if alone or point[axis] != centre[axis]]
    # A point on a bound cannot move, so its neighbour climbs too.
    chosen += [
        points[k - 1 if k else 1]
        for k in tops
        if points[k, axis] in (land.lower[axis], land.upper[axis]) and len(points) > 1
    ]
    return chosen[: (40 if land.slopes else 8) if alone else 3]


def _mirrors(land: _Landscape, centre: Any) -> list[Any]:
    """Where a symmetry would put an equal summit: with all signs changed, or two unknowns exchanged."""
    points = [-centre]
    for first, second in combinations(range(len(centre)), 2):
        points.append(centre.copy())
        points[-1][[first, second]] = centre[[second, first]]
    heights = land.heights(np.array([centre, *points]))[0]
    near = heights[1:] >= heights[0] - 0.5 * abs(heights[0]) - 1
    return [point for point, kept in zip(points, near, strict=True) if kept]


def _onto_bounds(land: _Landscape, summit: _Summit) -> _Summit:
    """A climb only approaches a closed bound. This takes the last step."""
    for axis in range(len(summit.point)):
        point = summit.point.copy()
        point[axis] = min(land.lower[axis], land.upper[axis], key=lambda end: abs(end - summit.point[axis]))
        if np.isfinite(point[axis]) and land.heights(point[None])[0][0] >= summit.height - 100 * summit.error:
            (summit,) = _climb(land, point[None])
    return summit


def _on_integers(land: _Landscape, summits: list[_Summit], axis: int) -> tuple[_Landscape, list[_Summit]]:
    """Holds the integer unknown at each whole number next to a summit, and climbs in the others."""
    found = []
    starts = {round_(each.point[axis]): each.point for each in summits[7::-1] for round_ in (np.floor, np.ceil)}
    for number, point in starts.items():
        lower, upper, start = (
            np.where(np.arange(len(point)) == axis, number, each) for each in (land.lower, land.upper, point)
        )
        held = replace(land, lower=lower, upper=upper)
        found.append((held, _onto_bounds(held, _climb(held, start[None])[0])))
    found.sort(key=lambda pair: -pair[1].height)
    return found[0][0], [summit for _, summit in found]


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


def _is_sharp(land: _Landscape, summit: _Summit) -> bool:
    """An inner maximum whose curvature leaves no doubt. A location near zero may be, without showing it."""
    inner = ((land.lower < summit.point) & (summit.point < land.upper)).all()
    return bool(inner and _shape(land, summit) == "peak")


def _shape(land: _Landscape, summit: _Summit) -> str:
    """One of peak, flat, unsure, and edge: where the objective rises towards an open bound or infinity."""
    point = summit.point
    room = np.minimum(point - land.lower, land.upper - point)
    pressed = (room > 0) & (room < 1e-14 * np.abs(point) + 1e-80)
    if summit.height == np.inf or (np.abs(point) >= _FAR).any() or pressed.any():
        return "edge"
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
        return "unsure" if curved else verdict  # a curved summit that will not fall is lost in rounding
    return "peak" if summit.level and (land.slopes is None or summit.curvature > 1e-13) else "unsure"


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
