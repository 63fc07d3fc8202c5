"""An assumed inequality that no single unknown can be clamped to, such as μ₁ ≤ μ₂."""

from collections.abc import Callable
from dataclasses import replace

from symbayes.algebra.bridge import symbols_of
from symbayes.algebra.signs import Fact, essential, holds
from symbayes.derivation.step import Step
from symbayes.estimation.concavity import is_concave
from symbayes.estimation.region import is_linear
from symbayes.estimation.setting import Decline
from symbayes.estimation.stage import Solved, Stage
from symbayes.syntax.prose import say

_MOST_INEQUALITIES = 3  # each doubles the cases


def across_boundary(stage: Stage, maximised: Callable[[Stage], Stage]) -> Stage:
    """Maximises without the inequality. If that breaks it, the maximum with it is on its boundary.

    This is so when every point has a rising path to the free maximum: the path must cross the boundary.
    """
    setting = stage.setting
    assumed = [
        fact
        for fact in stage.constraints
        if fact.source in setting.model.assumed and fact.op in (">", ">=") and is_linear(fact.expr, stage.unknowns)
        if not setting.varies(fact.expr) and (fact.op == ">=" or len(symbols_of(fact.expr) & set(stage.unknowns)) > 1)
    ]
    if not 0 < len(assumed) <= _MOST_INEQUALITIES or len(stage.unknowns) < 2:
        raise Decline
    wall = max(assumed, key=lambda fact: len(symbols_of(fact.expr)))
    assert wall.source is not None
    others = tuple(fact for fact in stage.constraints if fact is not wall)
    start = replace(stage, steps=(), single_hill=True, naming=False)
    free = _unique(maximised(replace(start, constraints=others)))
    best = free.estimates()
    margin = setting.numbers_in(essential(wall.expr.xreplace(best), free.givens))
    verdict = holds(Fact(margin, wall.op), free.givens)
    steps = [*stage.steps, Step(say("First maximise without the constraint {}.", wall.source), steps=free.steps)]
    if verdict or (verdict is None and wall.op == ">"):
        conditions = free.conditions if verdict else (*free.conditions, Fact(margin, ">"))
        return replace(free, steps=tuple(steps), conditions=conditions, single_hill=False)
    if not free.single_hill and not is_concave(stage):
        raise Decline
    if wall.op == ">":
        reason = say("The {} rises towards the boundary of {}, which is not allowed.", setting.objective, wall.source)
        return replace(stage, steps=tuple(steps), no_maximum=reason)
    edge = _unique(maximised(replace(start, constraints=(*others, Fact(wall.expr, "=")))))
    allowed = setting.state(Fact(margin, ">="), free.givens)
    reason = say(
        "That is allowed when {}. Otherwise the way up to it leaves the region, so the maximum is on the boundary.",
        allowed,
    )
    steps.append(Step(reason, steps=edge.steps))
    if verdict is False:
        return replace(edge, steps=tuple(steps), single_hill=False)
    on_edge = edge.estimates()
    found = [Solved(each, setting.either(best[each], allowed, on_edge[each])) for each in stage.unknowns]
    conditions = (*free.conditions, *edge.conditions)
    return replace(free, solved=(*stage.solved, *found), steps=tuple(steps), conditions=conditions, single_hill=False)


def _unique(stage: Stage) -> Stage:
    if stage.unknowns or stage.no_maximum or any(each.ties for each in stage.solved):
        raise Decline
    return stage
