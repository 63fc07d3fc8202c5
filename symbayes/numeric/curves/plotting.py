"""A chart for each unknown, with the words that say what was scaled or held."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Chart, Curve, Step
from symbayes.errors import LimitError, SymbayesError
from symbayes.model.problem import Plot, Problem
from symbayes.numeric.curves.framing import MOST_STEMS, capped, highest, points_between, stretch
from symbayes.numeric.curves.laws import law_chart
from symbayes.numeric.curves.power import power_chart
from symbayes.numeric.curves.shapes import Array
from symbayes.numeric.curves.slices import Slice
from symbayes.syntax.decimals import decimal
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Call, Node, Operator, Text
from symbayes.syntax.walk import literal, without_aliases

_POWER = Text("power")  # in place of a variable, since all power curves share one chart
_DEPTH = 14  # how far below its peak a log-likelihood is followed


def plot(problem: Problem, goal: Plot, solutions: Sequence[Solution], find: Callable[[Node], Result]) -> Solution:
    """A plot has no result of its own, unless it cannot be drawn. `find` works out each `Law` and `Power`."""
    marks = _estimates(solutions)
    estimates = {unknown: found[0][1] for unknown, found in marks.items()}
    charts: dict[tuple[Node | None, bool], list[Call | Operator]] = {}
    for curve in dict.fromkeys(goal.curves):
        assert isinstance(curve, Call | Operator)
        variable = None if curve.name == "Law" else _POWER if curve.name == "Power" else curve.args[0]
        charts.setdefault((variable, curve.name == "LogLikelihood"), []).append(curve)
    steps, results = [], []
    for (variable, _), curves in charts.items():
        try:
            with np.errstate(all="ignore"):
                if variable is None:
                    steps.append(law_chart(list(map(find, curves)), problem.data))
                    continue
                if variable == _POWER:
                    steps.append(power_chart(problem, [each for each in curves if isinstance(each, Call)], find))
                    continue
                assert problem.model is not None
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
        low, high = stretch(list(shapes.values()), homes, marked)
        points = points_between(low, high, marked, cut.whole)
        discrete = cut.whole and len(points) <= MOST_STEMS
    else:
        masses = {kind: np.logaddexp.reduce(np.fmax(shape.log(points), -np.inf)) for kind, shape in shapes.items()}
        discrete = True
    logs = {kind: shape.log(points) for kind, shape in shapes.items()}
    if not all(np.isfinite(each).any() for each in logs.values()):
        raise SymbayesError("With these numbers the curve is zero or undefined wherever it was tried.")
    notes: list[str] = []
    heights = _densities(logs, masses, notes) if normalised else _likelihood(kinds[0], logs[kinds[0]], notes)
    if not cut.whole and not discrete and "LogLikelihood" not in kinds:
        heights = capped(points, heights, notes)
    curves = tuple(Curve((name,), tuple(points.tolist()), tuple(y.tolist()), discrete) for name, y in heights.items())
    return Step(
        tuple(_caption(cut, kinds, notes)),
        figure=Chart(cut.variable, curves, tuple((label, float(at)) for label, at in marks)),
    )


def _likelihood(kind: str, logs: Array, notes: list[str]) -> dict[str, Array]:
    peak = highest(logs)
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


def _caption(cut: Slice, kinds: Sequence[str], notes: Sequence[str]) -> Iterator[str | Node]:
    curves = listed(kind.lower().replace("log", "log-") for kind in kinds)
    held = listed(say("{} held at {}", other, decimal(value)) for other, value in cut.held.items())
    yield from say("The {} of {}{}.", curves, cut.variable, say(", with {}", held) if held else ())
    yield from (f" {note}" for note in notes)
