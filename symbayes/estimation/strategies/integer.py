"""An unknown that is a whole number."""

from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.equality import canonical
from symbayes.algebra.factoring import factored
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, essential, holds, is_integer, sign
from symbayes.algebra.textbook import tidy
from symbayes.derivation.step import Step
from symbayes.estimation.comparison import best_of, candidate_at
from symbayes.estimation.context import Decline
from symbayes.estimation.region import furthest
from symbayes.estimation.strategies.crossing import turning_point
from symbayes.estimation.strategies.monotone import rising_towards
from symbayes.estimation.univariate import Maximiser, Ties, UnivariateProblem
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Logic, call, equal, relation


def by_ratios(problem: UnivariateProblem) -> Maximiser:
    """Compares each value with the one before: the likelihood rises until their ratio falls below 1."""
    if not problem.integer or problem.values is not None:
        raise Decline
    n, conditions = problem.unknown, problem.conditions
    before = [
        replace(fact, expr=problem.at(n - 1, fact.expr)) for fact in problem.constraints if problem.involves(fact.expr)
    ]
    facts = conditions.closed.plus(before)
    gain, ratio = _gain(problem)
    parts = linear_parts(problem.context.numbers_in(essential(gain, facts)), n.__eq__)
    if not set(parts) <= {1, n} or not all(conditions.of_data(value) for value in parts.values()):
        raise Decline
    change = problem.label - problem.label_at(problem.node - 1)
    both = tuple(relation(problem.show(fact.expr), fact.op, 0) for fact in before if fact.op != "integer")
    shown = problem.show(tidy(gain, facts)) if ratio is None else call("log", problem.show(tidy(ratio, facts)))
    reason = say("{} is a whole number, so compare each value with the one before.", problem.node)
    comparing = Step(reason, equal(change, shown), both)
    if n not in parts:
        if not (known := sign(parts.get(sympy.S.One, sympy.S.Zero), facts)).nonzero or not known.side:
            raise Decline
        return rising_towards(problem, known.side, (comparing,))
    conditions.require(-parts[n])
    turn = tidy(-parts.get(sympy.S.One, sympy.S.Zero) / parts[n], facts, keep=False)
    rising = Logic("iff", (relation(change, ">=", 0), relation(problem.node, "<=", problem.show(turn))))
    reason = say(
        "The {} rises up to here and then falls, so the best {} is its whole part.",
        problem.context.objective,
        problem.node,
    )
    steps = (comparing, Step(reason, rising, both, (problem.node,)))
    if not turn.is_number:
        if is_integer(turn, conditions.closed) and all(
            _kept_inside(problem, each) == each for each in (turn - 1, turn)
        ):
            return Maximiser(turn, steps, Ties("{}", (turn - 1, turn)))
        conditions.require(sympy.Mod(turn, 1, evaluate=False), "!=")
    value = _kept_inside(problem, sympy.floor(turn, evaluate=turn.is_number))
    tied = turn.is_Integer and _kept_inside(problem, turn - 1) != value  # the ratio is exactly 1 there
    return Maximiser(value, steps, Ties("{}", (turn - 1, turn)) if tied else None)


def _kept_inside(problem: UnivariateProblem, value: Expr) -> Expr:
    """A bound that is a number clamps the value, and any other becomes a condition."""
    whole = problem.allowed
    for side, bounds, rounded in ((-1, problem.interval.lows, whole.lows), (1, problem.interval.highs, whole.highs)):
        for bound, end in zip(bounds, rounded, strict=True):
            if isinstance(value, sympy.floor) and is_integer(end.value, problem.conditions.closed):
                room = side * (end.value + int(side > 0) - value.args[0])  # the same bound, without the floor
                if holds(Fact(factored(room), ">" if side > 0 else ">="), problem.conditions.closed):
                    continue
            if not bound.value.is_number:
                problem.conditions.require(side * (bound.value - value), ">=" if bound.closed else ">")
            elif not holds(Fact(side * (end.value - value), ">="), problem.conditions.closed):
                value = furthest(-side, [value, end.value])
    return value


def _gain(problem: UnivariateProblem) -> tuple[Expr, Expr | None]:
    """Something with the sign of ℓ(N) - ℓ(N - 1), and the ratio L(N)/L(N - 1) where ℓ has logarithms."""
    n = problem.unknown
    ratio, rest = sympy.S.One, sympy.S.Zero
    for core, coefficient in linear_parts(problem.objective, n.__eq__, powers=False).items():
        if isinstance(core, sympy.log) and coefficient.is_Integer:
            inner = core.args[0]
            ratio *= (inner / problem.at(n - 1, inner)).replace(sympy.binomial, _in_factorials) ** coefficient
        else:
            rest += coefficient * (core - problem.at(n - 1, core))
    rest = canonical(rest, problem.conditions.closed)
    if ratio == 1:
        return factored(rest), None
    ratio = factored(canonical(ratio, problem.conditions.closed) * sympy.exp(factored(rest)))
    return ratio - 1, ratio


def _in_factorials(top: Expr, bottom: Expr) -> Expr:
    return sympy.factorial(top) / (sympy.factorial(bottom) * sympy.factorial(top - bottom))


def nearest_integer(problem: UnivariateProblem) -> Maximiser:
    """On a single hill, the best whole number is one of the two beside the top."""
    if not problem.integer:
        raise Decline
    top, conditions = turning_point(problem), problem.conditions
    assert top.value is not None
    if symbols_of(problem.objective) & problem.others:
        raise Decline
    below = sympy.floor(top.value, evaluate=top.value.is_number)
    low = furthest(1, [below, *(bound.value for bound in problem.allowed.lows if bound not in problem.interval.lows)])
    high = furthest(-1, [below + 1, *(bound.value for bound in problem.allowed.highs)])
    tried = (
        candidate_at({problem.unknown: each}, problem.objective, (), conditions) for each in dict.fromkeys((low, high))
    )
    best = tuple(point[problem.unknown] for point in best_of(list(filter(None, tried)), conditions))
    step = Step(
        say("{} is a whole number, so the best is one of the two beside that point: compare them.", problem.node)
    )
    return Maximiser(best[0], (*top.steps, step), Ties("{}", best) if best[1:] else None)
