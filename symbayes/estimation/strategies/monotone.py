"""The derivative never changes sign."""

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, symbols_of
from symbayes.algebra.signs import Fact, sign
from symbayes.derivation.step import Step
from symbayes.estimation.context import Decline
from symbayes.estimation.derivative import derivative_of, differentiating
from symbayes.estimation.region import furthest
from symbayes.estimation.transforms import INFINITE
from symbayes.estimation.univariate import Maximiser, Ties, UnivariateProblem
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Logic, equal, relation


def flat(problem: UnivariateProblem) -> Maximiser:
    """The objective does not depend on the unknown, so every value in its range is as good as any other."""
    if problem.values is not None or (problem.objective != 0 and derivative_of(problem).deciding != 0):
        raise Decline
    closed = [all(bound.closed for bound in problem.allowed.towards(side)) for side in (-1, 1)]
    low, high = problem.allowed.end(-1), problem.allowed.end(1)
    if low == -sympy.oo:
        one = sympy.S.Zero if high == sympy.oo else high - 1
    else:
        one = low + 1 if high == sympy.oo else low if problem.integer else (low + high) / 2
    reason = say("{} does not change with {}, so all allowed values are equally good.", problem.name, problem.node)
    step = Step(reason, equal(problem.derivative, 0), problem.within)
    return Maximiser(one, (step,), Ties("(["[closed[0]] + ")]"[closed[1]], (low, high)))


def monotone(problem: UnivariateProblem) -> Maximiser:
    """The objective rises all the way to one end of the interval."""
    derivative, conditions = derivative_of(problem), problem.conditions
    deciding = derivative.deciding
    reachable = [side for side in (1, -1) if problem.allowed.reaches(side)]
    if problem.involves(deciding) or deciding == 0 or not (deciding.is_number or reachable):
        raise Decline
    steps = differentiating(problem, derivative)
    if not deciding.is_number and len(reachable) == 2 and conditions.of_data(deciding):
        conditions.require(deciding, "!=")
        rising = problem.context.state(Fact(deciding, ">"), conditions.closed)
        value = problem.context.either(_attained(problem, 1), rising, _attained(problem, -1))
        reason = say("The sign of the derivative does not depend on {}, so the maximum is at an end.", problem.node)
        return Maximiser(
            value, (*steps, Step(reason, Logic("iff", (relation(problem.derivative, ">", 0), rising)), problem.within))
        )
    side = sign(deciding, conditions.inside).side or reachable[0]
    conditions.require(side * deciding)
    sense, way, op = ("positive", "increases", ">") if side > 0 else ("negative", "decreases", "<")
    claim = relation(problem.derivative, op if sign(derivative.summed, conditions.inside).nonzero else f"{op}=", 0)
    reason = say(f"The derivative is {sense} throughout, so {{}} {way} with {{}}.", problem.name, problem.node)
    return rising_towards(problem, side, (*steps, Step(reason, claim, problem.within)))


def rising_towards(problem: UnivariateProblem, side: int, steps: tuple[Step, ...]) -> Maximiser:
    """That end is the maximum if it is allowed. Otherwise there is none."""
    if problem.allowed.reaches(side):
        value = _attained(problem, side)
        reason = say(f"So the best {{}} is the {'largest' if side > 0 else 'smallest'} that is allowed.", problem.node)
        return Maximiser(value, (*steps, problem.best(reason, value)))
    if problem.conditions.in_interior:  # on the edge of the other unknowns' range it may be level
        raise Decline
    end = problem.allowed.end(side)
    goal = "tends to {}" if end in INFINITE else "approaches {}, which is not allowed"
    return Maximiser(
        None,
        steps,
        reason=say(
            f"The {{}} keeps rising as {{}} {goal}.", problem.context.objective, problem.node, problem.show(end)
        ),
    )


def _attained(problem: UnivariateProblem, side: int) -> Expr:
    bounds = problem.allowed.towards(side)
    end = furthest(-side, [bound.value for bound in bounds if bound.closed])
    kinked = end.atoms(sympy.Max, sympy.Min, Aggregate)
    if problem.singular_at(end) or any(symbols_of(each) & problem.others for each in kinked):
        raise Decline
    for bound in bounds:
        if not bound.closed:
            problem.conditions.require(side * (bound.value - end))
    problem.require_finite_at(end)
    return end
