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
from symbayes.estimation.line import Line, Peak, Ties
from symbayes.estimation.region import furthest
from symbayes.estimation.setting import Decline
from symbayes.estimation.strategies.crossing import summit
from symbayes.estimation.strategies.monotone import rising_towards
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Logic, call, equal, relation


def by_ratios(line: Line) -> Peak:
    """Compares each value with the one before: the likelihood rises until their ratio falls below 1."""
    if not line.integer or line.values is not None:
        raise Decline
    n, needs = line.unknown, line.needs
    before = [replace(fact, expr=line.at(n - 1, fact.expr)) for fact in line.constraints if line.involves(fact.expr)]
    facts = needs.closed.plus(before)
    gain, ratio = _gain(line)
    parts = linear_parts(line.setting.numbers_in(essential(gain, facts)), n.__eq__)
    if not set(parts) <= {1, n} or not all(needs.of_data(value) for value in parts.values()):
        raise Decline
    change = line.label - line.label_at(line.node - 1)
    both = tuple(relation(line.show(fact.expr), fact.op, 0) for fact in before if fact.op != "integer")
    shown = line.show(tidy(gain, facts)) if ratio is None else call("log", line.show(tidy(ratio, facts)))
    reason = say("{} is a whole number, so compare each value with the one before.", line.node)
    comparing = Step(reason, equal(change, shown), both)
    if n not in parts:
        if not (known := sign(parts.get(1, sympy.S.Zero), facts)).nonzero or not known.side:
            raise Decline
        return rising_towards(line, known.side, (comparing,))
    needs(-parts[n])
    turn = tidy(-parts.get(1, sympy.S.Zero) / parts[n], facts, keep=False)
    rising = Logic("iff", (relation(change, ">=", 0), relation(line.node, "<=", line.show(turn))))
    reason = say(
        "The {} rises up to here and then falls, so the best {} is its whole part.", line.setting.objective, line.node
    )
    steps = (comparing, Step(reason, rising, both, (line.node,)))
    if not turn.is_number:
        if is_integer(turn, needs.closed) and all(_kept_inside(line, each) == each for each in (turn - 1, turn)):
            return Peak(turn, steps, Ties("{}", (turn - 1, turn)))
        needs(sympy.Mod(turn, 1, evaluate=False), "!=")
    value = _kept_inside(line, sympy.floor(turn, evaluate=turn.is_number))
    tied = turn.is_Integer and _kept_inside(line, turn - 1) != value  # the ratio is exactly 1 there
    return Peak(value, steps, Ties("{}", (turn - 1, turn)) if tied else None)


def _kept_inside(line: Line, value: Expr) -> Expr:
    """A bound that is a number clamps the value, and any other becomes a condition."""
    whole = line.allowed
    for side, bounds, rounded in ((-1, line.interval.lows, whole.lows), (1, line.interval.highs, whole.highs)):
        for bound, end in zip(bounds, rounded, strict=True):
            if not bound.value.is_number:
                line.needs(side * (bound.value - value), ">=" if bound.closed else ">")
            elif not holds(Fact(side * (end.value - value), ">="), line.needs.closed):
                value = furthest(-side, [value, end.value])
    return value


def _gain(line: Line) -> tuple[Expr, Expr | None]:
    """Something with the sign of ℓ(N) - ℓ(N - 1), and the ratio L(N)/L(N - 1) where ℓ has logarithms."""
    n = line.unknown
    ratio, rest = sympy.S.One, sympy.S.Zero
    for core, coefficient in linear_parts(line.objective, n.__eq__, powers=False).items():
        if isinstance(core, sympy.log) and coefficient.is_Integer:
            inner = core.args[0]
            ratio *= (inner / line.at(n - 1, inner)).replace(sympy.binomial, _in_factorials) ** coefficient
        else:
            rest += coefficient * (core - line.at(n - 1, core))
    rest = canonical(rest, line.needs.closed)
    if ratio == 1:
        return factored(rest), None
    ratio = factored(canonical(ratio, line.needs.closed) * sympy.exp(factored(rest)))
    return ratio - 1, ratio


def _in_factorials(top: Expr, bottom: Expr) -> Expr:
    return sympy.factorial(top) / (sympy.factorial(bottom) * sympy.factorial(top - bottom))


def nearest_integer(line: Line) -> Peak:
    """On a single hill, the best whole number is one of the two beside the top."""
    if not line.integer:
        raise Decline
    top, needs = summit(line), line.needs
    assert top.value is not None
    if symbols_of(line.objective) & line.others:
        raise Decline
    below = sympy.floor(top.value, evaluate=top.value.is_number)
    low = furthest(1, [below, *(bound.value for bound in line.allowed.lows if bound not in line.interval.lows)])
    high = furthest(-1, [below + 1, *(bound.value for bound in line.allowed.highs)])
    tried = (candidate_at({line.unknown: each}, line.objective, (), needs) for each in dict.fromkeys((low, high)))
    best = tuple(point[line.unknown] for point in best_of(list(filter(None, tried)), needs))
    step = Step(say("{} is a whole number, so the best is one of the two beside that point: compare them.", line.node))
    return Peak(best[0], (*top.steps, step), Ties("{}", best) if best[1:] else None)
