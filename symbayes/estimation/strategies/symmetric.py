"""The objective is even, so its maximisers come in pairs."""

from dataclasses import replace

import sympy

from symbayes.algebra.equality import provably_equal
from symbayes.algebra.signs import Fact
from symbayes.derivation.step import Step
from symbayes.estimation.line import Line, Peak, Ties
from symbayes.estimation.needs import Needs
from symbayes.estimation.region import Bound, Interval
from symbayes.estimation.setting import Decline
from symbayes.estimation.strategies.crossing import one_sign_change
from symbayes.syntax.prose import say
from symbayes.syntax.tree import equal, relation


def mirrored(line: Line) -> Peak:
    u, needs = line.unknown, line.needs
    lows, highs = line.interval.lows, line.interval.highs
    if {Bound(-end, closed) for end, closed in lows} != set(highs) or any(
        fact.expr != u for fact in line.interval.loose
    ):
        raise Decline
    if not provably_equal(line.objective, line.at(-u), needs.closed):
        raise Decline
    positive = Fact(u, ">")
    half = Needs(line.setting, needs.closed.plus([positive]), needs.inside.plus([positive]), needs.unknowns)
    objective = line.objective.xreplace({abs(u): u})
    top = one_sign_change(
        replace(line, objective=objective, interval=Interval((Bound(sympy.S.Zero, False),), highs), needs=half)
    )
    assert top.value is not None
    needs.conditions += half.conditions
    needs.guards += half.guards
    where = relation(line.node, ">", 0)
    reason = say("{} is the same at {} and {}, so look at {} first.", line.name, line.node, -line.node, where)
    steps = (
        Step(reason, equal(line.label, line.label_at(-line.node))),
        *(replace(step, conditions=(*step.conditions, where)) for step in top.steps),
    )
    return Peak(top.value, steps, Ties("{}", (-top.value, top.value)))
