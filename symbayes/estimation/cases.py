"""Constraints that are imposed case by case: a disjunction, and an inequality such as μ₁ ≤ μ₂."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import product

from symbayes.algebra.bridge import symbols_of
from symbayes.algebra.signs import Fact, essential, holds
from symbayes.algebra.sums import joined
from symbayes.derivation.step import Step
from symbayes.estimation.comparison import best_of, candidate_at
from symbayes.estimation.concavity import is_concave
from symbayes.estimation.constraints import Case, intervals_of
from symbayes.estimation.line import Ties
from symbayes.estimation.needs import Needs
from symbayes.estimation.region import is_linear
from symbayes.estimation.setting import Decline, Infeasible
from symbayes.estimation.stage import Solved, Stage
from symbayes.syntax.prose import Prose, listed, say

_MOST_CASES = 12
_MOST_INEQUALITIES = 3  # each doubles the cases


def by_cases(stage: Stage, maximised: Callable[[Stage], Stage]) -> Stage:
    """Maximises in each case, and takes the best."""
    setting, (start, choices) = stage.setting, _split(stage)
    if math.prod(map(len, choices)) > _MOST_CASES:
        raise Decline
    start = replace(start, steps=(), naming=False)
    steps, ends, strict = list(stage.steps), [], []
    for case in (sum(chosen, ()) for chosen in product(*choices)):
        with suppress(Infeasible):
            end, unattained = _maximum_in(case, start, maximised)
            ends.append(({each: end.estimates()[each] for each in stage.unknowns}, unattained))
            strict += [replace(fact, op="!=") for fact in case if fact.op in (">", "!=") and not setting.value_of]
            start = replace(start, givens=stage.givens.plus(end.conditions), conditions=end.conditions)
            where = tuple(setting.state(fact, stage.givens) for fact in case)
            steps.append(Step(say("Maximise where {}.", listed(where)), conditions=where, steps=end.steps))
    needs, objective = Needs(setting, start.givens, start.givens), joined(stage.form) - stage.form.get(1, 0)
    points = [point for place, (point, _) in enumerate(ends) if point not in (each for each, _ in ends[:place])]
    best = best_of(list(filter(None, (candidate_at(point, objective, (), needs) for point in points))), needs)
    attained = [point for point in best if (point, ()) in ends or point not in points]
    if not attained:
        return replace(stage, steps=tuple(steps), no_maximum=next(why for point, why in ends if point in best))
    values = {unknown: tuple(dict.fromkeys(point[unknown] for point in attained)) for unknown in stage.unknowns}
    if sum(len(each) > 1 for each in values.values()) > 1:
        raise Decline  # tied points that differ in several unknowns are no product of sets
    found = (Solved(unknown, each[0], Ties("{}", each) if each[1:] else None) for unknown, each in values.items())
    steps.append(Step(say("The maximum is the highest of these.")))
    start = replace(start.relying_on(needs), naming=stage.naming, single_hill=False, steps=tuple(steps))
    return replace(start, unknowns=(), solved=(*stage.solved, *found), loose=(*stage.loose, *strict))


def _split(stage: Stage) -> tuple[Stage, list[list[Case]]]:
    """The stage without its disjunctions and finite ranges, or else without a curved constraint; and their cases."""
    choices = [each.cases for each in stage.disjunctions]
    choices += ([(Fact(each - value, "="),) for value in values] for each, values in stage.ranges.items())
    if choices:
        return replace(stage, disjunctions=(), ranges={}), choices
    for fact in stage.constraints:
        if ">" in fact.op and not is_linear(fact.expr, stage.unknowns) and (cases := intervals_of(fact)) is not None:
            return replace(stage, constraints=tuple(each for each in stage.constraints if each is not fact)), [cases]
    raise Decline


def _maximum_in(case: Case, stage: Stage, maximised: Callable[[Stage], Stage]) -> tuple[Stage, Prose]:
    """The maximum over the closure of the case and, if the numbers show that it is not attained in the case, why."""
    closure = [replace(fact, op=">=") if fact.op == ">" else fact for fact in case if fact.op != "!="]
    end = maximised(stage.restricted(case if stage.setting.value_of else closure))
    if end.no_maximum and sum(fact.op in (">", "!=") for fact in case) == 1:
        return _unique(maximised(stage.restricted(closure))), end.no_maximum
    return _unique(end), ()


def across_boundary(stage: Stage, maximised: Callable[[Stage], Stage]) -> Stage:
    """Maximises without the inequality. If that breaks it, the maximum with it is on its boundary.

    This is so when every point has a rising path to the free maximum: the path must cross the boundary.
    """
    setting = stage.setting
    assumed = [
        fact
        for fact in stage.constraints
        if setting.is_assumed(fact) and fact.op in (">", ">=") and is_linear(fact.expr, stage.unknowns)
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
