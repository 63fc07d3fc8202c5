"""The derivative never changes sign."""

import sympy

from symbayes.algebra.signs import Fact, is_integer, sign
from symbayes.estimation.kernels import INFINITE
from symbayes.estimation.line import Line, Peak, Ties
from symbayes.estimation.region import Bound, Interval, furthest
from symbayes.estimation.setting import Decline
from symbayes.estimation.slope import differentiating, slope_of
from symbayes.notation.bridge import Aggregate, Expr, symbols_of
from symbayes.notation.prose import say
from symbayes.notation.tree import Logic, equal, relation
from symbayes.steps.step import Step


def flat(line: Line) -> Peak:
    """The objective does not depend on the unknown, so every value in its range is as good as any other."""
    if line.values is not None or (line.objective != 0 and slope_of(line).deciding != 0):
        raise Decline
    interval = whole_numbers(line) if line.integer else line.interval
    closed = [all(bound.closed for bound in interval.towards(side)) for side in (-1, 1)]
    ties = Ties("(["[closed[0]] + ")]"[closed[1]], (interval.end(-1), interval.end(1)))
    reason = say(
        "{} does not change with {}, so every value that is allowed is as good as any other.", line.name, line.node
    )
    value = next((end for end, inside in zip(ties.values, closed, strict=True) if inside), line.any_point())
    return Peak(value, (Step(reason, equal(line.slope, 0), line.within),), ties)


def monotone(line: Line) -> Peak:
    """The objective rises all the way to one end of the interval, which is the maximum if it is allowed."""
    slope = slope_of(line)
    if line.involves(slope.deciding) or slope.deciding == 0:
        raise Decline
    interval = whole_numbers(line) if line.integer else line.interval
    steps = differentiating(line, slope)
    reachable = [side for side in (1, -1) if any(bound.closed for bound in interval.towards(side))]
    if not slope.deciding.is_number and len(reachable) == 2 and line.needs.of_data(slope.deciding):
        line.needs(slope.deciding, "!=")
        rising = line.setting.state(Fact(slope.deciding, ">"), line.needs.closed)
        value = line.setting.either(_attained(line, interval, 1), rising, _attained(line, interval, -1))
        reason = say("The sign of the derivative does not depend on {}, so the maximum is at an end.", line.node)
        return Peak(value, (*steps, Step(reason, Logic("iff", (relation(line.slope, ">", 0), rising)), line.within)))
    if not slope.deciding.is_number and not reachable:
        raise Decline
    side = (
        int(slope.deciding)
        if slope.deciding.is_number
        else sign(slope.deciding, line.needs.inside).side or reachable[0]
    )
    line.needs(side * slope.deciding)
    sense, way, most = ("positive", "increases", "largest") if side > 0 else ("negative", "decreases", "smallest")
    strictly = "" if sign(slope.summed, line.needs.inside).nonzero else "="
    claim = relation(line.slope, "<>"[side > 0] + strictly, 0)
    steps.append(
        Step(
            say(f"The derivative is {sense} throughout, so {{}} {way} with {{}}.", line.name, line.node),
            claim,
            line.within,
        )
    )
    if side not in reachable:
        return _never_reached(line, interval.end(side), steps)
    value = _attained(line, interval, side)
    steps.append(line.best(say(f"So the best {{}} is the {most} that is allowed.", line.node), value))
    return Peak(value, tuple(steps))


def _attained(line: Line, interval: Interval, side: int) -> Expr:
    bounds = interval.towards(side)
    end = furthest(-side, [bound.value for bound in bounds if bound.closed])
    kinked = end.atoms(sympy.Max, sympy.Min, Aggregate)
    if line.singular_at(end) or any(symbols_of(each) & line.others for each in kinked):
        raise Decline
    for bound in bounds:
        if not bound.closed:
            line.needs(side * (bound.value - end))
    line.need_finite_at(end)
    return end


def _never_reached(line: Line, end: Expr, steps: list[Step]) -> Peak:
    if line.needs.guards:  # on the edge of the other unknowns' range it may be level
        raise Decline
    if end in INFINITE:
        reason = say("The likelihood keeps rising as {} tends to {}.", line.node, line.show(end))
    else:
        reason = say(
            "The likelihood keeps rising as {} approaches {}, which is not allowed.", line.node, line.show(end)
        )
    return Peak(None, tuple(steps), reason=reason)


def whole_numbers(line: Line) -> Interval:
    """The interval with each bound moved in to a whole number."""

    def rounded(bound: Bound, side: int) -> Bound:
        value = side * bound.value
        if not is_integer(value, line.needs.closed):
            value = sympy.floor(value) if bound.closed else sympy.ceiling(value)
        return Bound(side * (value if bound.closed else value - 1), True)

    lows, highs = line.interval.lows, line.interval.highs
    return Interval(tuple(rounded(each, -1) for each in lows), tuple(rounded(each, 1) for each in highs))
