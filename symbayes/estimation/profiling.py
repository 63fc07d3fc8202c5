"""Maximises over one unknown at a time, each for every value of the rest. So the result is the global maximum."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import sympy

from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.derivatives import poles
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact
from symbayes.algebra.sums import statistics_in
from symbayes.derivation.step import Step
from symbayes.estimation.cases import across_boundary, by_cases
from symbayes.estimation.context import Decline, NoFeasiblePoint, Stuck
from symbayes.estimation.ellipse import on_ellipse
from symbayes.estimation.equalities import by_change_of_variable, by_substitution, on_simplex
from symbayes.estimation.profile import Elimination, Profile
from symbayes.estimation.region import interval_of, is_linear
from symbayes.estimation.side_conditions import SideConditions
from symbayes.estimation.strategies import FOR_ANY_FORMULA, STRATEGIES
from symbayes.estimation.univariate import UnivariateProblem
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Logic, relation

_ORDERS_TRIED = 3  # with at most this many unknowns left, a dead end is retried in another order


def maximised(profile: Profile) -> Profile:
    """As far as the strategies reach. Declines only where a finished maximum breaks what it relied on."""
    if profile.no_maximum:
        return profile
    if not profile.unknowns:
        return _checked(profile)
    try:
        return _furthest(profile)
    except NoFeasiblePoint:
        if profile.conditions and profile.naming and not profile.context.value_of:  # it may be they that cannot hold
            where = listed(profile.context.state(each, profile.source.stated) for each in profile.conditions)
            raise Stuck(say("No value of the unknowns satisfies all the assumptions where {}.", where)) from None
        raise


def _furthest(profile: Profile) -> Profile:
    best, orders = profile, _ORDERS_TRIED if len(profile.unknowns) <= _ORDERS_TRIED else 1
    for following in () if profile.disjunctions else islice(_moves(profile), orders):
        with suppress(Decline):
            reached = maximised(following)
            if reached.finished:
                return reached
            # Only a finished maximum can be checked against its side conditions, and what was set aside.
            is_further = best is profile or len(reached.unknowns) < len(best.unknowns)
            if is_further and not reached.loose and not reached.in_interior:
                best = reached
    for split in (by_cases,) if profile.disjunctions else (across_boundary, by_cases):
        with suppress(Decline):
            return _checked(split(profile, maximised))
    return best


def _moves(profile: Profile) -> Iterator[Profile]:
    for fact in profile.constraints if profile.context.model.sense else ():
        with suppress(Decline):
            yield on_ellipse(profile, fact)
    if tie := next((fact for fact in profile.constraints if _needs_solving(fact, profile)), None):
        is_pair = profile.context.model.sense and len(profile.unknowns) == 2  # of which one is soon substituted
        equating = (by_substitution, on_simplex) if is_pair else (on_simplex, by_substitution)
        for move in equating if tie.op == "=" else (by_change_of_variable,):
            with suppress(Decline):
                yield move(profile, tie)
        return
    stated = None
    for unknown in sorted(profile.unknowns, key=lambda each: _lateness(profile, each)):
        if unknown in profile.changed:
            stated = stated or profile.stated()
        with suppress(Decline):
            yield _eliminating(stated if stated and unknown in profile.changed else profile, unknown)


def _needs_solving(fact: Fact, profile: Profile) -> bool:
    """A strategy imposes an equation, or that an expression is whole, only by testing each value of a finite range."""
    is_thin = fact.op == "=" or (fact.op == "integer" and not fact.expr.is_Symbol)
    return is_thin and not symbols_of(fact.expr).intersection(profile.unknowns) <= profile.ranges.keys()


def _lateness(profile: Profile, unknown: Expr) -> tuple[bool, bool]:
    """Locations come before scales, and an intercept before slopes, as in a textbook."""
    if len(profile.unknowns) == 1:
        return False, False
    terms = profile.terms_in(unknown)
    brackets = [part.as_base_exp()[0] for each in statistics_in(terms) for part in sympy.Mul.make_args(each.body)]
    slopes = (
        linear_parts(bracket, unknown.__eq__, powers=False).get(unknown) for bracket in brackets if bracket.is_Add
    )
    is_scale = any(unknown in symbols_of(pole) for pole in poles(terms))
    return is_scale, any(slope is not None and profile.context.varies(slope) for slope in slopes)


def _eliminating(profile: Profile, unknown: Expr) -> Profile:
    context, conditions = profile.context, profile.side_conditions()
    own = [fact for fact in profile.constraints if unknown in symbols_of(fact.expr)]
    elsewhere = profile.givens.plus(fact for fact in profile.constraints if fact not in own)
    interval = interval_of(unknown, own, conditions, elsewhere)
    profile = profile.relying_on(conditions)
    values = profile.ranges.get(unknown)
    problem = UnivariateProblem(
        context, unknown, profile.terms_in(unknown), profile.label, interval, profile.constraints, conditions, values
    )
    problem = replace(problem, is_profile=profile.maximised > 0)
    room = list(problem.allowed.room())
    profile = profile.restricted([fact for fact in room if conditions.of_data(fact.expr)])
    if any(context.varies(fact.expr) for fact in own if fact not in interval.loose):
        profile = replace(profile, steps=(*profile.steps, *_support_step(problem)))
    curved = [fact for fact in own if ">" in fact.op and not is_linear(fact.expr, profile.unknowns)]
    for strategy in FOR_ANY_FORMULA if context.model.sense else STRATEGIES:
        problem = replace(
            problem, conditions=profile.side_conditions([fact for fact in curved if fact not in interval.loose])
        )
        try:
            maximiser = strategy(problem)
        except Decline:
            continue
        loose = (*profile.loose, *(() if problem.values else interval.loose))
        if (maximiser.value is None or maximiser.ties) and any(fact.op != "!=" for fact in loose):
            continue
        profile = replace(
            profile.relying_on(problem.conditions),
            loose=loose,
            maximised=profile.maximised + 1,
            single_hill=profile.single_hill and maximiser.single_hill,
        )
        if maximiser.value is None:
            return replace(profile, steps=(*profile.steps, *maximiser.steps), no_maximum=maximiser.reason)
        shared = [fact for fact in room if not conditions.of_data(fact.expr)]
        return profile.after([Elimination(unknown, maximiser.value, maximiser.ties)], shared, maximiser.steps)
    raise Decline


def _support_step(problem: UnivariateProblem) -> list[Step]:
    ends = [
        relation(problem.node, op + "=" * bound.closed, problem.show(bound.value))
        for op, bounds in ((">", problem.interval.lows), ("<", problem.interval.highs))
        for bound in bounds
        if statistics_in(bound.value)
    ]
    reason = say("Every observation must be possible, so the most extreme one bounds {}.", problem.node)
    return [Step(reason, Logic("and", tuple(ends)) if len(ends) > 1 else ends[0])] if ends else []


def _checked(profile: Profile) -> Profile:
    """Turns what held in the interior, and the constraints that were set aside, into conditions on the data."""
    if profile.no_maximum or not (profile.in_interior or profile.loose):
        return profile
    conditions, estimates = SideConditions(profile.context, profile.givens, profile.givens), profile.estimates()
    tied = {each.unknown for each in profile.solved if each.ties and each.ties.values[0] != each.ties.values[-1]}
    for fact in (*profile.in_interior, *profile.loose):
        if fact.op in ("=", "integer"):
            raise Decline
        if fact.op != "!=" or tied.isdisjoint(symbols_of(fact.expr)):
            there = profile.put(fact.expr, estimates)
            if there == 0 and fact.op == "!=" and fact in profile.loose and profile.single_hill:
                where = profile.context.state(Fact(fact.expr, "="), profile.givens)
                return replace(
                    profile,
                    no_maximum=say("The {} rises towards {}, which is not allowed.", profile.context.objective, where),
                )
            conditions.require(there, fact.op)
    return replace(profile.relying_on(conditions), in_interior=(), loose=())
