"""Absolute values, at whose kinks there is no derivative."""

from dataclasses import replace
from functools import cmp_to_key
from itertools import combinations

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.bridge import Aggregate, Expr, symbols_of
from symbayes.algebra.equality import extreme_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import sign
from symbayes.derivation.step import Step
from symbayes.estimation.context import Decline
from symbayes.estimation.region import furthest
from symbayes.estimation.strategies.crossing import turning_point
from symbayes.estimation.univariate import Maximiser, Ties, UnivariateProblem
from symbayes.syntax.prose import say
from symbayes.syntax.tree import equal, relation


def median(problem: UnivariateProblem) -> Maximiser:
    """The objective is minus a sum of distances from the unknown, all with one weight."""
    problem.require_continuous()
    parts = linear_parts(problem.objective, problem.unknown.__eq__, powers=False)
    if problem.integer or not parts:
        raise Decline
    first = next(iter(parts))
    over = first if len(parts) == 1 and isinstance(first, Aggregate) and first.op == "sum" else None
    kinks = [_kink(problem, over.body if over else core) for core in parts]
    weights = {coefficient * steepness for coefficient, (_, steepness) in zip(parts.values(), kinks, strict=True)}
    points = [point for point, _ in kinks]
    if len(weights) > 1 or any(symbols_of(point) & problem.others for point in points):
        raise Decline
    (weight,) = weights
    problem.conditions.require(-weight)
    pulls = [sympy.sign(point - problem.unknown, evaluate=False) for point in points]
    low, high = _middle_of_sample(problem, over, points[0]) if over else _middle_of(problem, points)
    ends = [problem.interval.end(side) for side in (-1, 1)]
    if all(each.is_number for each in (low, high, *ends)) and max(low, ends[0]) < min(high, ends[1]):
        low, high = max(low, ends[0]), min(high, ends[1])  # the plateau reaches into the range, closed or not
    else:
        low, high = (_clamped(problem, each) for each in (low, high))
    reason = say(
        "Away from the kinks, each observation above {} pulls it up and each one below pulls it down.", problem.node
    )
    away = tuple(relation(problem.show(point), "!=", problem.node) for point in points)
    steps = [
        Step(
            reason,
            equal(problem.derivative, problem.show(-weight * (over.of(pulls[0]) if over else sum_of(*pulls)))),
            away,
        )
    ]
    if low == high:
        shape = "while more of them lie above than below, and then falls: their median is best"
    else:
        shape = "up to the two middle ones, is level between them, and then falls"
    reason = say(f"So {{}} rises {shape}.", problem.name)
    steps.append(problem.best(reason, low))
    return Maximiser(low, tuple(steps), None if low == high else Ties("[]", (low, high)))


def _kink(problem: UnivariateProblem, core: Expr) -> tuple[Expr, Expr]:
    """Where |a u + b| is zero, and |a|."""
    if not isinstance(core, sympy.Abs):
        raise Decline
    parts = linear_parts(core.args[0], problem.unknown.__eq__)
    if not set(parts) <= {1, problem.unknown} or problem.context.varies(scale := parts[problem.unknown]):
        raise Decline
    return -parts.get(sympy.S.One, sympy.S.Zero) / scale, problem.conditions.side(scale) * scale


def _middle_of_sample(problem: UnivariateProblem, over: Aggregate, point: Expr) -> tuple[Expr, Expr]:
    """With an even number of points the maximisers fill the gap round the median."""
    context = problem.context
    middle = extreme_of(over.taking("median", point), problem.conditions.closed)
    if context.value_of is None and not over.size.is_Integer:
        problem.conditions.require(sympy.Mod(over.size, 2, evaluate=False) - 1, "=")
        return middle, middle
    if context.numbers_in(over.size) % 2:
        return (context.numbers_in(middle),) * 2
    gap = over.taking("min", sympy.Abs(point - middle, evaluate=False))
    return context.numbers_in(middle) - context.numbers_in(gap), context.numbers_in(middle) + context.numbers_in(gap)


def _middle_of(problem: UnivariateProblem, points: list[Expr]) -> tuple[Expr, Expr]:
    def compare(a: Expr, b: Expr) -> int:
        return sign(a - b, problem.conditions.closed).side

    if all(compare(a, b) for a, b in combinations(points, 2)):
        points = sorted(points, key=cmp_to_key(compare))
        return points[(len(points) - 1) // 2], points[len(points) // 2]
    if len(points) > 3:
        raise Decline
    least, greatest = furthest(-1, points[:2]), furthest(1, points[:2])
    if len(points) == 3:
        least = greatest = furthest(1, [least, furthest(-1, [greatest, points[2]])])
    return least, greatest


def _clamped(problem: UnivariateProblem, value: Expr) -> Expr:
    for side, bounds in ((-1, problem.interval.lows), (1, problem.interval.highs)):
        for bound in bounds:
            if not bound.closed or symbols_of(bound.value) & problem.others:
                problem.conditions.require(side * (bound.value - value))
            elif not sign(side * (bound.value - value), problem.conditions.closed).nonnegative:
                value = furthest(-side, [value, bound.value])
    return value


def one_kink(problem: UnivariateProblem) -> Maximiser:
    """A smooth hill, less a multiple of the distance from one point: the top moves towards it, and may stop there."""
    parts = linear_parts(problem.objective, problem.unknown.__eq__, powers=False)
    bars = [core for core in parts if isinstance(core, sympy.Abs)]
    if len(bars) != 1 or problem.integer:
        raise Decline
    point, steepness = _kink(problem, bars[0])
    weight = parts[bars[0]] * steepness
    problem.conditions.require(-weight)
    smooth = sum_of(*(coefficient * core for core, coefficient in parts.items() if core != bars[0]))
    values, steps = [], []
    for side, op, word in ((1, ">", "Above"), (-1, "<", "Below")):
        top = turning_point(replace(problem, objective=smooth + side * weight * (problem.unknown - point)))
        assert top.value is not None
        values.append(furthest(side, [top.value, _clamped(problem, point)]))
        where = relation(problem.node, op, problem.show(point))
        reason = say(
            f"{word} the kink, where {{}}, {{}} is smooth, and that branch has its top at {{}}.",
            where,
            problem.name,
            problem.show(top.value),
        )
        steps.append(Step(reason, conditions=(where,), steps=top.steps[:-1]))
    value = sum_of(*values, -_clamped(problem, point))
    if symbols_of(value) & problem.others:
        raise Decline
    reason = say("At most one branch has its top on its own side. If neither has, the kink itself is best.")
    return Maximiser(value, (*steps, problem.best(reason, value)))
