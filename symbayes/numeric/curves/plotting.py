"""A chart for each unknown, with the words that say what was scaled or held."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Chart, Curve, Step
from symbayes.errors import LimitError, SymbayesError
from symbayes.model.problem import Plot, Problem
from symbayes.numeric.curves.shapes import Array, Interval, Shape
from symbayes.numeric.curves.slices import Slice
from symbayes.syntax.decimals import decimal
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Call, Node
from symbayes.syntax.walk import literal, without_aliases

_POINTS = 201
_MOST_STEMS = 61  # more whole numbers than this are joined by a line
_DEPTH = 14  # how far below its peak a log-likelihood is followed


def plot(problem: Problem, goal: Plot, solutions: Sequence[Solution]) -> Solution:
    """A plot has no result of its own, unless it cannot be drawn."""
    assert problem.model is not None
    marks = _estimates(solutions)
    estimates = {unknown: found[0][1] for unknown, found in marks.items()}
    charts: dict[tuple[Node, bool], list[Call]] = {}
    for curve in dict.fromkeys(goal.curves):
        assert isinstance(curve, Call)
        charts.setdefault((curve.args[0], curve.name == "LogLikelihood"), []).append(curve)
    steps, results = [], []
    for (variable, _), curves in charts.items():
        try:
            with np.errstate(all="ignore"):
                cut = Slice(problem, problem.model, variable, estimates)
                steps.append(_chart(cut, [curve.name for curve in curves], marks.get(variable, [])))
        except LimitError:
            raise
        except SymbayesError as error:
            reason = say("Cannot draw {}. {}", listed(curves), str(error))
            results.append(Result("plot", Status.UNSOLVED, curves[0], reason=reason))
    return Solution(("Plot",), tuple(results), tuple(steps) or (Step(("There is nothing to draw.",)),))


def _estimates(solutions: Sequence[Solution]) -> dict[Node, list[tuple[Prose, Fraction]]]:
    """For each unknown, its estimates on the data, each with its label."""
    found: dict[Node, list[tuple[Prose, Fraction]]] = {}
    for result in (result for solution in solutions for result in solution.results):
        number = result.number or result.formula
        value = None if number is None else literal(without_aliases(number))
        match without_aliases(result.subject):
            case Call("hat", (unknown,)) if value is not None:
                shown = decimal(value, 4)
                method = result.name.partition(" by ")[2]
                label = say("{} {} {}", method or "estimate", "=" if literal(shown) == value else "≈", shown)
                found.setdefault(unknown, []).append((label, value))
    return found


def _chart(cut: Slice, kinds: Sequence[str], marks: Sequence[tuple[Prose, Fraction]]) -> Step:
    shapes = {kind: cut.shape(kind) for kind in kinds}
    normalised = "Prior" in kinds or "Posterior" in kinds  # else it only matters whether a total is finite
    marked = [float(at) for _, at in marks]
    points = cut.choices()
    if points is None:
        windows = {kind: shape.window(marked[0] if marked else 0.0) for kind, shape in shapes.items()}
        masses = {kind: shape.log_mass(windows[kind], 25 if normalised else 1) for kind, shape in shapes.items()}
        homes = [window for kind, window in windows.items() if window and np.isfinite(masses[kind])]
        low, high = _stretch(list(shapes.values()), homes, marked)
        points = _points(low, high, marked, cut.whole)
        discrete = cut.whole and len(points) <= _MOST_STEMS
    else:
        masses = {kind: np.logaddexp.reduce(np.fmax(shape.log(points), -np.inf)) for kind, shape in shapes.items()}
        discrete = True
    logs = {kind: shape.log(points) for kind, shape in shapes.items()}
    if not all(np.isfinite(each).any() for each in logs.values()):
        raise SymbayesError("With these numbers the curve is zero or undefined wherever it was tried.")
    notes: list[str] = []
    heights = _densities(logs, masses, notes) if normalised else _likelihood(kinds[0], logs[kinds[0]], notes)
    if not cut.whole and not discrete and "LogLikelihood" not in kinds:
        heights = _capped(points, heights, notes)
    curves = tuple(Curve((name,), tuple(points.tolist()), tuple(y.tolist()), discrete) for name, y in heights.items())
    return Step(
        tuple(_caption(cut, kinds, notes)),
        figure=Chart(cut.variable, curves, tuple((label, float(at)) for label, at in marks)),
    )


def _stretch(shapes: Sequence[Shape], windows: Sequence[Interval], marked: Sequence[float]) -> Interval:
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


def _points(low: float, high: float, marked: Sequence[float], whole: bool) -> Array:
    even = np.linspace(low, high, _POINTS)
    if whole:
        return np.unique(np.round(np.concatenate((even, marked))))
    # A density may shoot up at an end, and a likelihood may jump at its estimate.
    near = (high - low) * np.logspace(-5, -2.4, 14)
    extra = (low + near, high - near, *(at + near[0] * np.array([-1, 0, 1]) for at in marked))
    return np.unique(np.clip(np.concatenate((even, *extra)), low, high))


def _likelihood(kind: str, logs: Array, notes: list[str]) -> dict[str, Array]:
    peak = _peak(logs)
    if kind == "LogLikelihood":
        return {"log-likelihood": np.where(np.isfinite(logs) & (logs > peak - _DEPTH), logs, np.nan)}
    if abs(peak) < 9:
        return {"likelihood": np.exp(logs)}
    notes.append("The likelihood is divided by its largest value.")
    return {"relative likelihood": np.exp(logs - peak)}


def _densities(logs: Mapping[str, Array], masses: Mapping[str, float], notes: list[str]) -> dict[str, Array]:
    proper = {kind: logs[kind] - mass for kind, mass in masses.items() if np.isfinite(mass)}
    level = max((np.nanquantile(np.exp(each), 0.9) for each in proper.values()), default=1.0) or 1.0
    heights = {}
    for kind, each in logs.items():
        name = kind.lower()
        if kind not in proper:
            heights[f"{name} (scaled)"] = np.exp(each - np.median(each[np.isfinite(each)])) * level / 4
            notes.append(f"The {name} has no finite total, so only its shape has meaning.")
        elif kind == "Likelihood":
            heights[f"{name} (scaled)"] = np.exp(proper[kind])
            notes.append("The likelihood is scaled to a total of 1.")
        else:
            heights[name] = np.exp(proper[kind])
    return heights


def _capped(points: Array, heights: Mapping[str, Array], notes: list[str]) -> dict[str, Array]:
    """Cuts off a curve that shoots up at an end, where it would flatten everything else."""
    margin = (points[-1] - points[0]) * 0.02
    inner = (points > points[0] + margin) & (points < points[-1] - margin)
    height = max(_peak(each[inner]) for each in heights.values())
    if not height > 0 or all(np.nanmax(each) <= 4 * height for each in heights.values()):
        return dict(heights)
    steep = [name.split(" (")[0] for name, each in heights.items() if np.nanmax(each) > 1.5 * height]
    notes.append(f"The {' and the '.join(steep)} {'run' if steep[1:] else 'runs'} off the top of the picture.")
    return {name: np.where(each <= 1.5 * height, each, np.nan) for name, each in heights.items()}


def _peak(values: Array) -> float:
    return float(values[np.isfinite(values)].max(initial=-np.inf))


def _caption(cut: Slice, kinds: Sequence[str], notes: Sequence[str]) -> Iterator[str | Node]:
    curves = listed(kind.lower().replace("log", "log-") for kind in kinds)
    held = listed(say("{} held at {}", other, decimal(value)) for other, value in cut.held.items())
    yield from say("The {} of {}{}.", curves, cut.variable, say(", with {}", held) if held else ())
    yield from (f" {note}" for note in notes)
