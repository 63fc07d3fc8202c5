"""The power of a test, against the true value of the unknown that its hypotheses are about."""

from collections.abc import Callable, Sequence

import numpy as np

from symbayes.derivation.result import Result, Status
from symbayes.derivation.step import Chart, Curve, Step
from symbayes.errors import SymbayesError
from symbayes.model.problem import Problem
from symbayes.numeric.curves.shapes import Array
from symbayes.numeric.curves.slices import Slice
from symbayes.numeric.implicit import Evaluator
from symbayes.numeric.set_ends import set_end
from symbayes.syntax.printing import plain, prose_text
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Call, Logic, Node, Pow, Rel
from symbayes.syntax.walk import mentions, names, without_aliases

_POINTS = 121
_LEVEL = 0.005  # within which of 0 or 1 the curve has nothing more to show


def power_chart(problem: Problem, curves: Sequence[Call], find: Callable[[Node], Result]) -> Step:
    """Of the unknowns in the hypotheses, the first that has no data runs along the axis."""
    assert problem.model is not None
    nulls = [_null(each) for each in curves]
    tested = [each for each in problem.model.unknowns if mentions(nulls[0], names(each))]
    variable = next((each for each in tested if names(each)[0] not in problem.data), tested[0])
    results = [find(_at_any_value(each)) for each in curves]
    powers = [_function(problem, result, variable) for result in results]
    cut = Slice(problem, problem.model, variable, {})
    ends = cut.bounds(cut.range)
    centre = _boundary(problem, nulls[0], variable, ends)
    low, high = (_reach(powers, centre, end) for end in ends)
    span = high - low
    points = np.linspace(max(low - span / 20, ends[0]), min(high + span / 20, ends[1]), _POINTS + 2)[1:-1]
    points = np.unique(np.round(points)) if cut.whole else points
    labels = [("power",) if not curves[1:] else say("{} at {}", *each.args[:2]) for each in curves]
    drawn = (
        Curve(label, tuple(points.tolist()), tuple(f(points).tolist())) for label, f in zip(labels, powers, strict=True)
    )
    tests = listed(say("{} at the level {}", *each.args[:2]) for each in curves)
    rough = " It is approximate, for a large sample." * any(result.is_approximate for result in results)
    caption = say("The power of the test of {}, against the true {}.{}", tests, variable, rough)
    return Step(caption, figure=Chart(variable, tuple(drawn), ((("null hypothesis",), centre),)))


def _null(asked: Call) -> Rel:
    typed = asked.args[0]
    null = typed.args[0] if isinstance(typed, Logic) and typed.op == "vs" else typed
    if not isinstance(null, Rel) or null.ops[1:]:
        raise SymbayesError("A power curve is drawn for a hypothesis that is one relation.")
    return null


def _at_any_value(asked: Call) -> Call:
    match asked.args:
        case (Logic("vs", (_, Rel(_, ("=",)))), *_):
            raise SymbayesError("Against one point the power is one number. Type the alternative with > or <.")
    return asked


def _on_axis(problem: Problem, formula: Node, variable: Node) -> Callable[[Array], Array]:
    (name,), samples = names(variable), problem.scope.samples
    if absent := [each for each in names(formula) if each not in (*problem.data, name)]:
        raise SymbayesError(f"A plot needs a value for {', '.join(absent)}. Give it with data {absent[0]} = ...")
    given = {key: np.asarray(each, float) if key in samples else float(each) for key, each in problem.data.items()}  # type: ignore[arg-type]
    evaluator, bare = Evaluator(problem), without_aliases(formula)

    def at(points: Array) -> Array:
        there = np.sqrt(points) if isinstance(variable, Pow) else points
        return np.broadcast_to(evaluator.value(bare, {**given, name: there}), points.shape)

    return at


def _function(problem: Problem, result: Result, variable: Node) -> Callable[[Array], Array]:
    if result.formula is None or result.status not in (Status.DETERMINED, Status.IMPLICIT):
        raise SymbayesError(prose_text(result.reason))
    return _on_axis(problem, result.formula, variable)


def _boundary(problem: Problem, null: Rel, variable: Node, ends: tuple[float, float]) -> float:
    """Where the two sides of the null hypothesis are equal."""
    gap = _on_axis(problem, null.terms[0] - null.terms[1], variable)
    start = sum(ends) / 2 if np.isfinite(ends).all() else min(max(1.0, ends[0] + 1), ends[1] - 1)
    way = np.sign(np.diff(gap(np.array([start, start + 1e-6 * (1 + abs(start))])))[0])
    if not way:
        raise SymbayesError(f"{plain(null)} does not fix {plain(variable)}.")
    return set_end(lambda points: way * gap(points), -1, start, ends, False, 0)


def _reach(powers: Sequence[Callable[[Array], Array]], centre: float, end: float) -> float:
    """How far towards an end of the range any of the curves still moves."""
    steps = (abs(centre) or 1.0) * np.geomspace(1e-4, 1e4, 65)
    points = centre + np.sign(end - centre) * steps[steps < abs(end - centre)]
    if not len(points):
        return centre
    heights = np.array([each(points) for each in powers])
    is_level = ((heights < _LEVEL / 5) | (heights > 1 - _LEVEL)).all(axis=0)
    return float(points[is_level.argmax()] if is_level.any() else end if np.isfinite(end) else points[40])
