"""How much of a curve to show, and at which points."""

from collections.abc import Mapping, Sequence

import numpy as np

from symbayes.numeric.curves.shapes import Array, Interval, Shape

_POINTS = 201
MOST_STEMS = 61  # more whole numbers than this are joined by a line


def stretch(shapes: Sequence[Shape], windows: Sequence[Interval], marked: Sequence[float]) -> Interval:
    """What to show: every curve's mass, but not so much of a vague one that a sharp one becomes a spike."""
    floor, ceiling = min(shape.bounds[0] for shape in shapes), max(shape.bounds[1] for shape in shapes)
    if not windows:
        centre = marked[0] if marked else min(max(0.0, floor), ceiling)
        windows = [(centre - 4 * max(abs(centre), 1), centre + 4 * max(abs(centre), 1))]
    start, end = min(windows, key=lambda window: window[1] - window[0])
    if ceiling - floor <= 8 * (end - start):
        return floor, ceiling
    low = min(max(min(window[0] for window in windows), start - 1.2 * (end - start)), *marked, start)
    high = max(min(max(window[1] for window in windows), end + 1.2 * (end - start)), *marked, end)
    slack = (high - low) * 0.25  # a bound so near is worth showing
    return (floor if low - slack < floor else low), (ceiling if high + slack > ceiling else high)


def points_between(low: float, high: float, marked: Sequence[float], whole: bool) -> Array:
    even = np.linspace(low, high, _POINTS)
    if whole:
        return np.unique(np.round(np.concatenate((even, marked))))
    # A density may shoot up at an end, and a likelihood may jump at its estimate.
    near = (high - low) * np.logspace(-5, -2.4, 14)
    extra = (low + near, high - near, *(at + near[0] * np.array([-1, 0, 1]) for at in marked))
    return np.unique(np.clip(np.concatenate((even, *extra)), low, high))


def capped(
    points: Array, heights: Mapping[str, Array], notes: list[str], edges: Sequence[float] = ()
) -> dict[str, Array]:
    """Cuts off a curve that shoots up at an end or at one of the `edges`, where it would flatten everything else."""
    margin = (points[-1] - points[0]) * 0.02
    inner = np.all([abs(points - end) > margin for end in (points[0], points[-1], *edges)], axis=0)
    height = max(highest(each[inner]) for each in heights.values())
    if not height > 0 or all(np.nanmax(each) <= 4 * height for each in heights.values()):
        return dict(heights)
    steep = [name.split(" (")[0] for name, each in heights.items() if np.nanmax(each) > 1.5 * height]
    notes.append(f"The {' and the '.join(steep)} {'run' if steep[1:] else 'runs'} off the top of the picture.")
    return {name: np.where(each <= 1.5 * height, each, np.nan) for name, each in heights.items()}


def highest(values: Array) -> float:
    return float(values[np.isfinite(values)].max(initial=-np.inf))
