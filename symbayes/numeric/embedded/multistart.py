"""Multistart: the points from which to ascend, so that the global maximum is among the local ones found."""

from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np

from symbayes.numeric.embedded.arguments import Array
from symbayes.numeric.embedded.local_maxima import _distinct, _is_sharp
from symbayes.numeric.embedded.newton import SearchError, _ascend, _Landscape, _line, _Maximum

_SUBSAMPLE = 300  # observations that stand in for a longer sample while its maxima are sought
_MOST_RUGGED = 20_000  # the most observations on which a likelihood with many maxima is searched


def _local_maxima(land: _Landscape, hints: list[Array], concave: bool) -> list[_Maximum]:
    """A long sample is searched on a subsample, a larger one while several local maxima compete."""
    for rows, most in ((_SUBSAMPLE, 1), (10 * _SUBSAMPLE, 5)):
        if land.rows <= 2 * rows:
            break
        with suppress(SearchError):
            part = _part(land, rows)
            found = _multistart(part, [_thinned(hint, rows) for hint in hints], concave)
            if found and _is_sharp(part, found[0]) and len(rivals := _rivals(land, found, rows)) <= most:
                if len(rivals) == 1 and land.rows > 100 * rows:  # a nearer start saves a pass over all the data
                    rivals = _ascend(_part(land, land.rows // 16), rivals[0].point[None])
                maxima = _distinct(land, _ascend(land, np.array([each.point for each in rivals])))
                if maxima and _is_sharp(land, maxima[0]):
                    return maxima
    marks = 20 if concave or not land.columns else _MOST_RUGGED if land.rows <= _MOST_RUGGED else _SUBSAMPLE
    return _multistart(land, [_thinned(hint, marks) for hint in hints], concave)


def _rivals(land: _Landscape, maxima: list[_Maximum], rows: int) -> list[_Maximum]:
    """Those that another draw of so many rows could put first."""
    return [each for each in maxima if each.height >= maxima[0].height - 4 * land.rows / np.sqrt(rows)]


def _part(land: _Landscape, rows: int) -> _Landscape:
    return replace(land, columns=tuple(_thinned(column, rows) for column in land.columns))


def _thinned(column: Array, rows: int) -> Array:
    """The same rows of every column of one length, spread by the golden ratio so that no period in the data shows."""
    return column if len(column) <= rows else column[(np.arange(rows) * 0.6180339887 % 1 * len(column)).astype(int)]


def _multistart(land: _Landscape, hints: list[Array], concave: bool) -> list[_Maximum]:
    """Ascends from the best of many points, then from every rise on the lines through the highest maximum."""
    size = len(land.lower)
    likely = [_likely(low, high, hints) for low, high in zip(land.lower, land.upper, strict=True)]
    ladders = [_ladder(low, high, hints, size == 1) for low, high in zip(land.lower, land.upper, strict=True)]
    if not all(map(len, ladders)):
        return []
    zeros = _zeros(land, likely) if land.residuals and all(map(len, likely)) else np.empty((0, size))
    if size == 1:
        starts = _rises(land, np.union1d(ladders[0], zeros)[:, None], 40 if land.slopes else 8)
    else:
        starts = _scattered(land, likely, ladders) + _at_narrow_peaks(land, zeros, hints)
    if not starts:
        return []
    if concave and _is_sharp(land, (maxima := _ascend(land, np.array(starts[:1])))[0]):
        return maxima
    maxima = _distinct(land, _ascend(land, np.array(starts)))
    if land.scan and maxima:
        periods = land.scan(land, maxima[0], [each[0] for each in likely])
        maxima = _distinct(land, maxima + _ascend(land, periods)[:100])
    offsets = 10.0 ** np.arange(-4, 0.5, 0.1 if size == 1 else 0.5)
    for _ in range(10 if maxima else 0):
        best = maxima[0]
        starts = _mirrors(land, best.point)
        for axis, (centre, ladder) in enumerate(zip(best.point, ladders, strict=True)):
            nearby = np.clip(centre + (abs(centre) or 1) * np.r_[offsets, 0, -offsets], ladder[0], ladder[-1])
            points = _line(best.point, axis, np.unique(np.r_[nearby, ladder] if size > 1 else nearby))
            starts += [point for point in _rises(land, points, 8 if size == 1 else 3) if point[axis] != centre]
        maxima = _distinct(land, maxima + (_ascend(land, np.array(starts)) if starts else []))
        if maxima[0].height <= best.height + 300 * best.error:
            break
    rivals = maxima if land.rows <= 2 * _SUBSAMPLE else _rivals(land, maxima, land.rows)
    if not concave and len(rivals) > 1 and sum(_is_sharp(land, each) for each in rivals[:8]) > 1:
        maxima = _restarted(land, maxima)
    if not maxima or _is_sharp(land, maxima[0]):
        return maxima
    return _distinct(land, [_onto_bounds(land, each) for each in maxima[:8]])


def _restarted(land: _Landscape, maxima: list[_Maximum]) -> list[_Maximum]:
    """Where there are several local maxima there may be many. The highest must stand three rounds of fresh starts.

    One that only such starts have found may be a lucky draw among higher ones, so they must find it each time.
    """
    draws, size, first, stood = np.random.default_rng(0), len(land.lower), maxima[0], 0
    for _ in range(15 if land.rows <= _MOST_RUGGED else 0):
        best, tops = maxima[0], np.array([each.point for each in maxima[:8]])
        centre = np.median(tops, axis=0)
        mixes = draws.normal(size=(1000 * size, len(tops))) * 10 ** draws.uniform(-1, 0.5, (1000 * size, 1))
        points = centre + mixes @ (tops - centre)
        anywhere = land.lower + (land.upper - land.lower) * draws.random(points.shape)
        points = np.where(np.isfinite(anywhere) & (draws.random(points.shape) < 0.5), anywhere, points)
        ranked = points[np.argsort(-land.heights(points)[0])]
        found = _ascend(land, ranked[: 50 * size if land.slopes else 3])
        maxima = _distinct(land, maxima[:12] + found[:12])
        gain, tie = found[0].height - best.height, 300 * best.error
        stood = 0 if gain > tie else stood + (gain > -tie or best.height <= first.height + tie)
        if stood == 3 or maxima[0].height == np.inf:
            return maxima
    raise SearchError("unsolved", "the likelihood has too many local maxima for the search to be sure of the highest")


def _scattered(land: _Landscape, likely: list[Array], ladders: list[Array]) -> list[Array]:
    """Of many likely points, the highest few and some that are middling, which may lie below other maxima."""
    draws, count = np.random.default_rng(0), 40 * len(ladders) if land.rows <= 2 * _SUBSAMPLE else 10
    points = np.column_stack([np.r_[each[0], draws.choice(each, count)] for each in likely])
    heights = land.heights(points)[0]
    if not np.isfinite(heights).any():
        points = np.column_stack([draws.choice(each, 50 * count) for each in ladders])
        heights = land.heights(points)[0]
    ranked, few = points[np.argsort(-heights)[: (heights > -np.inf).sum()]], len(ladders) + 1 if land.slopes else 1
    return [*ranked[:few], *ranked[few : count // 2 : max(1, count // 2 // few)]]


def _zeros(land: _Landscape, likely: list[Array]) -> Array:
    """Points at which some of the objective's inner differences vanish, as t[i] − m does at a narrow peak.

    Each solves as many of them as there are unknowns, by Gauss–Newton, on one observation or on several.
    """
    assert land.residuals
    draws, size = np.random.default_rng(0), len(likely)
    count = 40 * size + min(land.rows, 10 * _SUBSAMPLE) * (1 if len(land.columns) == 1 else 4)
    points = np.column_stack([draws.choice(each, count) for each in likely])
    places = np.where(draws.random((count, 1)) < 0.7, np.arange(count)[:, None] / count, draws.random((count, size)))
    columns, kinds = (
        [column[(places * len(column)).astype(int)] for column in land.columns],
        draws.random((count, size)),
    )
    for _ in range(25 if size == 1 or not columns else 6):
        outputs = land.residuals(*points.T[:, :, None], *columns, *land.constants)
        table = np.reshape(np.broadcast_arrays(kinds, *outputs)[1:], (-1, 1 + size, count, size))
        chosen = np.take_along_axis(table, (kinds * len(table)).astype(int)[None, None], axis=0)[0]
        chosen = np.where(np.isfinite(chosen), chosen, 0).transpose(1, 2, 0)
        chosen /= np.abs(chosen[:, :, 1:]).max(axis=2, keepdims=True) + 1e-100
        residuals, slopes = chosen[:, :, :1], chosen[:, :, 1:]
        steps = (slopes.mT @ np.linalg.solve(slopes @ slopes.mT + 1e-14 * np.eye(size), residuals))[:, :, 0]
        points -= steps
        if (np.abs(steps) <= 1e-9 * np.abs(points)).all():
            break
    return points[((land.lower < points) & (points < land.upper)).all(axis=1)]


def _at_narrow_peaks(land: _Landscape, zeros: Array, hints: list[Array]) -> list[Array]:
    """The highest of the `zeros`, and the rises met on moving each unknown of the very highest to each datum."""
    if not len(zeros):
        return []
    ranked = zeros[np.argsort(-land.heights(zeros)[0])]
    places = np.unique(np.concatenate([_thinned(hint, 10 * _SUBSAMPLE) for hint in hints] or [zeros.ravel()]))
    lines = (_line(ranked[0], axis, places) for axis in range(zeros.shape[1]) if land.slopes)
    return [*ranked[: 3 if land.slopes else 1], *(point for line in lines for point in _rises(land, line, 2))]


def _likely(low: float, high: float, hints: list[Array]) -> Array:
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


def _ladder(low: float, high: float, hints: list[Array], fine: bool) -> Array:
    """Values of every size, in order: from each bound, from zero, and among the data."""
    powers = np.arange(-6, 6.1, 0.2 if fine else 1)
    sizes = 10.0 ** np.r_[powers, -90, -30, -15, -12, -9, 9, 12, 15, 30]
    values = [_likely(low, high, hints), np.array([low, high]), *(hints if fine else ())]
    if np.isfinite(high - low):
        shares = np.r_[sizes[sizes < 1], np.linspace(0, 1, 100 if fine else 10)]
        values += [low + (high - low) * shares, high - (high - low) * shares]
    else:
        values += [low + sizes, high - sizes] if np.isfinite(low) or np.isfinite(high) else [sizes, -sizes]
    ladder = np.unique(np.concatenate(values))
    return ladder[(low <= ladder) & (ladder <= high) & np.isfinite(ladder)]


def _rises(land: _Landscape, points: Array, most: int) -> list[Array]:
    """The highest local maxima along a line of points."""
    heights, errors = land.heights(points)
    padded = np.r_[-np.inf, heights, -np.inf]
    tops = np.flatnonzero((heights >= padded[:-2]) & (heights >= padded[2:]) & (heights > -np.inf))
    tops = tops[np.argsort(-heights[tops], kind="stable")]
    if not tops.size:
        return []
    # Rounding makes ripples, and a plateau far below the best hides no maximum.
    clear = heights[tops] - np.minimum(padded[:-2], padded[2:])[tops] > 1e3 * errors[tops]
    tops = tops[(clear & (errors[tops] < 1e3 * errors[tops[0]] + 1e-6)) | (tops == tops[0])][:most]
    # A point on a bound cannot move, so its neighbour starts too.
    ends = [k for k in tops if k in (0, len(points) - 1) and len(points) > 1]
    pinned = [k - 1 if k else 1 for k in ends if ((points[k] == land.lower) | (points[k] == land.upper)).any()]
    return list(points[[*tops, *pinned]])


def _mirrors(land: _Landscape, centre: Array) -> list[Array]:
    """Where a symmetry would put an equal maximum: with all signs changed, or two unknowns exchanged."""
    points = [-centre]
    for first, second in combinations(range(len(centre)), 2):
        points.append(centre.copy())
        points[-1][[first, second]] = centre[[second, first]]
    heights = land.heights(np.array([centre, *points]))[0]
    near = heights[1:] >= heights[0] - 0.5 * abs(heights[0]) - 1
    return [point for point, kept in zip(points, near, strict=True) if kept]


def _onto_bounds(land: _Landscape, maximum: _Maximum) -> _Maximum:
    """An ascent only approaches a closed bound. This takes the last step."""
    for axis in range(len(maximum.point)):
        point = maximum.point.copy()
        point[axis] = min(land.lower[axis], land.upper[axis], key=lambda end: abs(end - maximum.point[axis]))
        if np.isfinite(point[axis]) and land.heights(point[None])[0][0] >= maximum.height - 100 * maximum.error:
            (maximum,) = _ascend(land, point[None])
    return maximum
