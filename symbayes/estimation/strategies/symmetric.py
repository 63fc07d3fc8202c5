"""The objective is even, so its maximisers come in pairs."""

from dataclasses import replace

import sympy

from symbayes.algebra.equality import provably_equal
from symbayes.algebra.signs import Fact
from symbayes.derivation.step import Step
from symbayes.estimation.context import Decline
from symbayes.estimation.region import Endpoint, Interval
from symbayes.estimation.side_conditions import SideConditions
from symbayes.estimation.strategies.crossing import one_sign_change
from symbayes.estimation.univariate import Maximiser, Ties, UnivariateProblem
from symbayes.syntax.prose import say
from symbayes.syntax.tree import equal, relation


def mirrored(problem: UnivariateProblem) -> Maximiser:
    u, conditions = problem.unknown, problem.conditions
    lows, highs = problem.interval.lows, problem.interval.highs
    if {Endpoint(-end, closed) for end, closed in lows} != set(highs) or any(
        fact.expr != u for fact in problem.interval.loose
    ):
        raise Decline
    if not provably_equal(problem.objective, problem.at(-u), conditions.closed):
        raise Decline
    positive = Fact(u, ">")
    half = SideConditions(
        problem.context, conditions.closed.plus([positive]), conditions.inside.plus([positive]), conditions.unknowns
    )
    objective = problem.objective.xreplace({abs(u): u})
    top = one_sign_change(
        replace(
            problem, objective=objective, interval=Interval((Endpoint(sympy.S.Zero, False),), highs), conditions=half
        )
    )
    assert top.value is not None
    conditions.on_data += half.on_data
    conditions.in_interior += half.in_interior
    where = relation(problem.node, ">", 0)
    reason = say("{} is the same at {} and {}, so look at {} first.", problem.name, problem.node, -problem.node, where)
    steps = (
        Step(reason, equal(problem.label, problem.label_at(-problem.node))),
        *(replace(step, conditions=(*step.conditions, where)) for step in top.steps),
    )
    return Maximiser(top.value, steps, Ties("{}", (-top.value, top.value)))
