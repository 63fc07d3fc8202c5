"""The derivative never changes sign."""

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, symbols_of
from symbayes.algebra.signs import Fact, sign
from symbayes.derivation.step import Step
from symbayes.estimation.kernels import INFINITE
from symbayes.estimation.line import Line, Peak, Ties
from symbayes.estimation.region import furthest
from symbayes.estimation.setting import Decline
from symbayes.estimation.slope import differentiating, slope_of
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Logic, equal, relation


def flat(line: Line) -> Peak:
    """The objective does not depend on the unknown, so every value in its range is as good as any other."""
    if line.values is not None or (line.objective != 0 and slope_of(line).deciding != 0):
        raise Decline
    closed = [all(bound.closed for bound in line.allowed.towards(side)) for side in (-1, 1)]
    low, high = line.allowed.end(-1), line.allowed.end(1)
    if low == -sympy.oo:
        one = sympy.S.Zero if high == sympy.oo else high - 1
    else:
        one = low + 1 if high == sympy.oo else low if line.integer else (low + high) / 2
    reason = say("{} does not change with {}, so all allowed values are equally good.", line.name, line.node)
    step = Step(reason, equal(line.slope, 0), line.within)
    return Peak(one, (step,), Ties("(["[closed[0]] + ")]"[closed[1]], (low, high)))


def monotone(line: Line) -> Peak:
    """The objective rises all the way to one end of the interval."""
    slope, needs = slope_of(line), line.needs
    deciding = slope.deciding
    reachable = [side for side in (1, -1) if line.allowed.reaches(side)]
    if line.involves(deciding) or deciding == 0 or not (deciding.is_number or reachable):
        raise Decline
    steps = differentiating(line, slope)
    if not deciding.is_number and len(reachable) == 2 and needs.of_data(deciding):
        needs(deciding, "!=")
        rising = line.setting.state(Fact(deciding, ">"), needs.closed)
        value = line.setting.either(_attained(line, 1), rising, _attained(line, -1))
        reason = say("The sign of the derivative does not depend on {}, so the maximum is at an end.", line.node)
        return Peak(value, (*steps, Step(reason, Logic("iff", (relation(line.slope, ">", 0), rising)), line.within)))
    side = sign(deciding, needs.inside).side or reachable[0]
    needs(side * deciding)
    sense, way, op = ("positive", "increases", ">") if side > 0 else ("negative", "decreases", "<")
    claim = relation(line.slope, op if sign(slope.summed, needs.inside).nonzero else f"{op}=", 0)
    reason = say(f"The derivative is {sense} throughout, so {{}} {way} with {{}}.", line.name, line.node)
    return rising_towards(line, side, (*steps, Step(reason, claim, line.within)))


def rising_towards(line: Line, side: int, steps: tuple[Step, ...]) -> Peak:
    """That end is the maximum if it is allowed. Otherwise there is none."""
    if line.allowed.reaches(side):
        value = _attained(line, side)
        reason = say(f"So the best {{}} is the {'largest' if side > 0 else 'smallest'} that is allowed.", line.node)
        return Peak(value, (*steps, line.best(reason, value)))
    if line.needs.guards:  # on the edge of the other unknowns' range it may be level
        raise Decline
    end = line.allowed.end(side)
    goal = "tends to {}" if end in INFINITE else "approaches {}, which is not allowed"
    return Peak(
        None,
        steps,
        reason=say(f"The {{}} keeps rising as {{}} {goal}.", line.setting.objective, line.node, line.show(end)),
    )


def _attained(line: Line, side: int) -> Expr:
    bounds = line.allowed.towards(side)
    end = furthest(-side, [bound.value for bound in bounds if bound.closed])
    kinked = end.atoms(sympy.Max, sympy.Min, Aggregate)
    if line.singular_at(end) or any(symbols_of(each) & line.others for each in kinked):
        raise Decline
    for bound in bounds:
        if not bound.closed:
            line.needs(side * (bound.value - end))
    line.need_finite_at(end)
    return end
