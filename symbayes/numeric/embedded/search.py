"""The search for the global maximum, and the verdict on what it finds."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from symbayes.numeric.embedded.arguments import Array, Floats, _Checks
from symbayes.numeric.embedded.batches import Bounds, Routine, _for_each_sample
from symbayes.numeric.embedded.local_maxima import _apart, _diverges, _has_a_hole, _reach, _shape
from symbayes.numeric.embedded.multistart import _local_maxima, _onto_bounds
from symbayes.numeric.embedded.newton import SearchError, _ascend, _Landscape, _Maximum


def _maximise(
    check: _Checks,
    objective: Routine,
    slopes: Routine | None,
    bounds: Bounds,
    columns: list[Array],
    constants: list[Floats],
    samples: list[Array],
    whole: int | None = None,
    concave: bool = False,
    residuals: Routine | None = None,
    scan: Callable[..., Array] | None = None,
) -> Array:
    """The global maximiser for each sample of a batch. The `samples` suggest where to look."""
    failures: list[SearchError] = []

    def fit(lower: Array, upper: Array, rows: list[Array], numbers: Array) -> Array:
        land = _Landscape(objective, slopes, lower, upper, (*rows[: len(columns)],), (*numbers,), residuals, scan)
        if check.nan_on_error or not failures:
            try:
                return _best(land, rows[len(columns) :], list(bounds), whole, concave)
            except SearchError as error:
                failures.append(SearchError(*error.args))  # without the traceback, which holds on to the search
        return np.full(len(bounds), np.nan)

    found = _for_each_sample(check, fit, bounds, columns + samples, constants)
    if failures and not check.nan_on_error:
        (status, reason), place = failures[0].args, np.argwhere(np.isnan(found[0]))[0].tolist()
        raise SearchError(status, f"{reason}, in the sample at index {place}" if place else reason)
    return found


def _best(land: _Landscape, hints: list[Array], names: list[str], whole: int | None, concave: bool) -> Array:
    maxima = _local_maxima(land, hints, concave)
    if not maxima:
        raise SearchError("unsolved", "the search found no value of the unknowns under which these data can occur")
    if whole is not None and _shape(land, maxima[0]) != "edge":
        land, maxima = _on_integers(land, maxima, whole)
    best = maxima[0]
    tied = [each for each in maxima if each.height >= best.height - 300 * best.error]
    shape, others = _shape(land, best), [each for each in tied[1:] if _apart(land, best, each)]

    def at(maximum: _Maximum) -> str:
        return ", ".join(f"{name.rstrip('_')} = {value:.6g}" for name, value in zip(names, maximum.point, strict=True))

    hidden = best.error > 1e-5 * (abs(best.height) + 1)
    if (hidden or shape == "unsure") and _has_collapsed(land, best, hints):
        raise SearchError(
            "no-maximum", "the data have no spread, and the likelihood grows as the law narrows onto them"
        )
    if hidden:
        raise SearchError("unsolved", f"rounding hides the shape of the likelihood near {at(best)}")
    if edge := _edge(land, [(best, shape), *((each, _shape(land, each)) for each in others)], maxima):
        if _has_a_hole(land, edge):
            raise SearchError("unsolved", f"the formula for the likelihood has no value on the bound near {at(edge)}")
        raise SearchError("no-maximum", f"the likelihood keeps rising past {at(edge)}, towards a bound or infinity")
    doubted = shape != "peak" or bool(others)
    wide = land.slopes and (doubted or (not best.regular and (_reach(best) > 1e-3 * land.units(best.point)).any()))
    if wide and (top := _flat_top(land, best, others, doubted)) is not None:
        return top
    if shape == "flat":
        raise SearchError("not-unique", f"the likelihood is level around {at(best)}")
    # Equal points that all crowd one bound may be on their way to it.
    crowded = shape != "peak" and all(0 < land.room(each.point).min() < 1e-2 for each in tied)
    if level := [each for each in others if each.level and best.level and not crowded]:
        raise SearchError("not-unique", f"the likelihood is as high at {at(level[0])} as at {at(best)}")
    if shape != "peak":
        raise SearchError("unsolved", f"the search could not confirm a maximum near {at(best)}")
    return best.point


def _flat_top(land: _Landscape, best: _Maximum, tied: list[_Maximum], doubted: bool) -> Array | None:
    """The maximum of a top such as −t⁶, which is level within rounding, but whose slope still points to one place."""
    lengths = np.outer(10.0 ** np.arange(-12, 1, 0.25), np.abs(best.point) + 1)
    rim = []
    for step in (sign * axis for axis in np.eye(len(best.point)) for sign in (1, -1)):
        heights = land.heights(points := best.point + lengths * step)[0]
        if not (falls := (heights < best.height - 1e3 * best.error) & np.isfinite(heights)).any():
            return None
        rim.append(points[falls.argmax()])
    points = np.array([*rim, *(each.point for each in tied)])
    width, softness = np.ptp(points, axis=0), land.newton(points)[2].diagonal(0, 1, 2).min(axis=0)
    for _ in range(200):
        steps, _, inverses, _ = land.newton(points)
        points = land.moved(points, np.nan_to_num(steps))
        if (np.ptp(points, axis=0) < 1e-14 * width).all():
            break
    # A top that is level only because its terms are large is as curved in the middle as at its rim.
    spread, flattens = np.ptp(points, axis=0), (inverses.diagonal(0, 1, 2) > 10 * softness).any()
    met = land.heights(points)[0].min() > best.height - 300 * best.error
    if not flattens or (doubted and not (met and (spread < width / 3).all())):
        return None
    if not met or (spread > width / 1000).any():
        raise SearchError("unsolved", "the top of the likelihood is too flat for floating point to find its place")
    last_digit = 10.0 ** np.ceil(np.log10(spread + 1e-13 * width))
    return np.round(points.mean(axis=0) / last_digit) * last_digit + 0.0


def _edge(land: _Landscape, tied: list[tuple[_Maximum, str]], maxima: list[_Maximum]) -> _Maximum | None:
    """A point on the way to a supremum that is not attained. A level ridge also ends at bounds, but has a middle."""

    def is_middle(maximum: _Maximum) -> bool:
        return bool(1e-4 * np.abs(maximum.point).max() < land.room(maximum.point).min() < np.inf)

    edges = [maximum for maximum, shape in tied if shape == "edge"]
    if edges and not any(is_middle(maximum) for maximum, shape in tied if shape != "edge"):
        return edges[0]
    return next((maximum for maximum in maxima if _diverges(land, maximum)), None)


def _has_collapsed(land: _Landscape, maximum: _Maximum, samples: list[Array]) -> bool:
    """Whether the ascent ran off until rounding stopped it, on data that no rounding can have made constant."""
    room = land.room(maximum.point)
    constant = bool(samples) and all(sample.min() == sample.max() for sample in samples)
    return constant and bool((np.isfinite(room) & ((room > 1e8) | (room < 1e-8))).any())


def _on_integers(land: _Landscape, maxima: list[_Maximum], axis: int) -> tuple[_Landscape, list[_Maximum]]:
    """Holds the integer unknown at each whole number next to a maximum, and ascends in the others."""
    found = []
    starts = {round_(each.point[axis]): each.point for each in maxima[7::-1] for round_ in (np.floor, np.ceil)}
    for number, point in starts.items():
        lower, upper, start = (
            np.where(np.arange(len(point)) == axis, number, each) for each in (land.lower, land.upper, point)
        )
        held = replace(land, lower=lower, upper=upper)
        found.append((held, _onto_bounds(held, _ascend(held, start[None])[0])))
    found.sort(key=lambda pair: -pair[1].height)
    return found[0][0], [maximum for _, maximum in found]
