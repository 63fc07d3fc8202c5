"""Constraints that are imposed case by case: a disjunction, and an inequality such as μ₁ ≤ μ₂."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import product

import sympy

from symbayes.algebra.bridge import symbols_of
from symbayes.algebra.signs import Fact, essential, holds
from symbayes.algebra.sums import joined
from symbayes.derivation.step import Step
from symbayes.estimation.comparison import best_of, candidate_at
from symbayes.estimation.concavity import is_concave
from symbayes.estimation.constraints import Case, intervals_of
from symbayes.estimation.context import Decline, NoFeasiblePoint
from symbayes.estimation.profile import Elimination, Profile
from symbayes.estimation.region import is_linear
from symbayes.estimation.side_conditions import SideConditions
from symbayes.estimation.univariate import Ties
from symbayes.syntax.prose import Prose, listed, say

_MOST_CASES = 12
_MOST_INEQUALITIES = 3  # each doubles the cases


def by_cases(profile: Profile, maximised: Callable[[Profile], Profile]) -> Profile:
    """Maximises in each case, and takes the best."""
    context, (start, choices) = profile.context, _split(profile)
    if math.prod(map(len, choices)) > _MOST_CASES:
        raise Decline
    start = replace(start, steps=(), naming=False)
    steps, ends, strict = list(profile.steps), [], []
    for case in (sum(chosen, ()) for chosen in product(*choices)):
        with suppress(NoFeasiblePoint):
            end, unattained = _maximum_in(case, start, maximised)
            ends.append(({each: end.estimates()[each] for each in profile.unknowns}, unattained))
            strict += [replace(fact, op="!=") for fact in case if fact.op in (">", "!=") and not context.value_of]
            start = replace(start, givens=profile.givens.plus(end.conditions), conditions=end.conditions)
            where = tuple(context.state(fact, profile.givens) for fact in case)
            steps.append(Step(say("Maximise where {}.", listed(where)), conditions=where, steps=end.steps))
    conditions, objective = (
        SideConditions(context, start.givens, start.givens),
        joined(profile.form) - profile.form.get(sympy.S.One, sympy.S.Zero),
    )
    points = [point for place, (point, _) in enumerate(ends) if point not in (each for each, _ in ends[:place])]
    best = best_of(list(filter(None, (candidate_at(point, objective, (), conditions) for point in points))), conditions)
    attained = [point for point in best if (point, ()) in ends or point not in points]
    if not attained:
        return replace(profile, steps=tuple(steps), no_maximum=next(why for point, why in ends if point in best))
    values = {unknown: tuple(dict.fromkeys(point[unknown] for point in attained)) for unknown in profile.unknowns}
    if sum(len(each) > 1 for each in values.values()) > 1:
        raise Decline  # tied points that differ in several unknowns are no product of sets
    found = (Elimination(unknown, each[0], Ties("{}", each) if each[1:] else None) for unknown, each in values.items())
    steps.append(Step(say("The maximum is the highest of these.")))
    start = replace(start.relying_on(conditions), naming=profile.naming, single_hill=False, steps=tuple(steps))
    return replace(start, unknowns=(), solved=(*profile.solved, *found), loose=(*profile.loose, *strict))


def _split(profile: Profile) -> tuple[Profile, list[list[Case]]]:
    """The profile without its disjunctions and finite ranges, or else without a curved constraint; and their cases."""
    choices = [each.cases for each in profile.disjunctions]
    choices += ([(Fact(each - value, "="),) for value in values] for each, values in profile.ranges.items())
    if choices:
        return replace(profile, disjunctions=(), ranges={}), choices
    for fact in profile.constraints:
        if ">" in fact.op and not is_linear(fact.expr, profile.unknowns) and (cases := intervals_of(fact)) is not None:
            return replace(profile, constraints=tuple(each for each in profile.constraints if each is not fact)), [
                cases
            ]
    raise Decline


def _maximum_in(case: Case, profile: Profile, maximised: Callable[[Profile], Profile]) -> tuple[Profile, Prose]:
    """The maximum over the closure of the case and, if the numbers show that it is not attained in the case, why."""
    closure = [replace(fact, op=">=") if fact.op == ">" else fact for fact in case if fact.op != "!="]
    end = maximised(profile.restricted(case if profile.context.value_of else closure))
    if end.no_maximum and sum(fact.op in (">", "!=") for fact in case) == 1:
        return _unique(maximised(profile.restricted(closure))), end.no_maximum
    return _unique(end), ()


def across_boundary(profile: Profile, maximised: Callable[[Profile], Profile]) -> Profile:
    """Maximises without the inequality. If that breaks it, the maximum with it is on its boundary.

    This is so when every point has a rising path to the free maximum: the path must cross the boundary.
    """
    context = profile.context
    assumed = [
        fact
        for fact in profile.constraints
        if context.is_assumed(fact) and fact.op in (">", ">=") and is_linear(fact.expr, profile.unknowns)
        if not context.varies(fact.expr) and (fact.op == ">=" or len(symbols_of(fact.expr) & set(profile.unknowns)) > 1)
    ]
    if not 0 < len(assumed) <= _MOST_INEQUALITIES or len(profile.unknowns) < 2:
        raise Decline
    wall = max(assumed, key=lambda fact: len(symbols_of(fact.expr)))
    assert wall.source is not None
    others = tuple(fact for fact in profile.constraints if fact is not wall)
    start = replace(profile, steps=(), single_hill=True, naming=False)
    free = _unique(maximised(replace(start, constraints=others)))
    best = free.estimates()
    margin = context.numbers_in(essential(wall.expr.xreplace(best), free.givens))
    verdict = holds(Fact(margin, wall.op), free.givens)
    steps = [*profile.steps, Step(say("First maximise without the constraint {}.", wall.source), steps=free.steps)]
    if verdict or (verdict is None and wall.op == ">"):
        conditions = free.conditions if verdict else (*free.conditions, Fact(margin, ">"))
        return replace(free, steps=tuple(steps), conditions=conditions, single_hill=False)
    if not free.single_hill and not is_concave(profile):
        raise Decline
    if wall.op == ">":
        reason = say("The {} rises towards the boundary of {}, which is not allowed.", context.objective, wall.source)
        return replace(profile, steps=tuple(steps), no_maximum=reason)
    edge = _unique(maximised(replace(start, constraints=(*others, Fact(wall.expr, "=")))))
    allowed = context.state(Fact(margin, ">="), free.givens)
    reason = say(
        "That is allowed when {}. Otherwise the way up to it leaves the region, so the maximum is on the boundary.",
        allowed,
    )
    steps.append(Step(reason, steps=edge.steps))
    if verdict is False:
        return replace(edge, steps=tuple(steps), single_hill=False)
    on_edge = edge.estimates()
    found = [Elimination(each, context.either(best[each], allowed, on_edge[each])) for each in profile.unknowns]
    conditions = (*free.conditions, *edge.conditions)
    return replace(free, solved=(*profile.solved, *found), steps=tuple(steps), conditions=conditions, single_hill=False)


def _unique(profile: Profile) -> Profile:
    if profile.unknowns or profile.no_maximum or any(each.ties for each in profile.solved):
        raise Decline
    return profile
