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
from symbayes.estimation.equalities import by_change_of_variable, by_substitution, on_simplex
from symbayes.estimation.line import Line
from symbayes.estimation.needs import Needs
from symbayes.estimation.region import interval_of, is_linear
from symbayes.estimation.setting import Decline, Infeasible
from symbayes.estimation.stage import Solved, Stage
from symbayes.estimation.strategies import STRATEGIES
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Logic, relation

_ORDERS_TRIED = 3  # with at most this many unknowns left, a dead end is retried in another order


def maximised(stage: Stage) -> Stage:
    """As far as the strategies reach. Declines only where a finished maximum breaks what it relied on."""
    if stage.no_maximum:
        return stage
    if not stage.unknowns:
        return _checked(stage)
    try:
        return _furthest(stage)
    except Infeasible:
        if stage.conditions and stage.naming and not stage.setting.value_of:  # it may be they that cannot hold
            return stage
        raise


def _furthest(stage: Stage) -> Stage:
    best, orders = stage, _ORDERS_TRIED if len(stage.unknowns) <= _ORDERS_TRIED else 1
    for following in () if stage.disjunctions else islice(_moves(stage), orders):
        with suppress(Decline):
            reached = maximised(following)
            if reached.finished:
                return reached
            # Only a finished maximum can be checked against its guards, and against what was set aside.
            is_further = best is stage or len(reached.unknowns) < len(best.unknowns)
            if is_further and not reached.loose and not reached.guards:
                best = reached
    for split in (by_cases,) if stage.disjunctions else (across_boundary, by_cases):
        with suppress(Decline):
            return _checked(split(stage, maximised))
    return best


def _moves(stage: Stage) -> Iterator[Stage]:
    if tie := next((fact for fact in stage.constraints if _needs_solving(fact, stage)), None):
        for move in (on_simplex, by_substitution) if tie.op == "=" else (by_change_of_variable,):
            with suppress(Decline):
                yield move(stage, tie)
        return
    stated = None
    for unknown in sorted(stage.unknowns, key=lambda each: _lateness(stage, each)):
        if unknown in stage.changed:
            stated = stated or stage.stated()
        with suppress(Decline):
            yield _eliminating(stated if stated and unknown in stage.changed else stage, unknown)


def _needs_solving(fact: Fact, stage: Stage) -> bool:
    """A strategy imposes an equation, or that an expression is whole, only by testing each value of a finite range."""
    is_thin = fact.op == "=" or (fact.op == "integer" and not fact.expr.is_Symbol)
    return is_thin and not symbols_of(fact.expr).intersection(stage.unknowns) <= stage.ranges.keys()


def _lateness(stage: Stage, unknown: Expr) -> tuple[bool, bool]:
    """Locations come before scales, and an intercept before slopes, as in a textbook."""
    if len(stage.unknowns) == 1:
        return False, False
    terms = stage.terms_in(unknown)
    brackets = [part.as_base_exp()[0] for each in statistics_in(terms) for part in sympy.Mul.make_args(each.body)]
    slopes = (
        linear_parts(bracket, unknown.__eq__, powers=False).get(unknown) for bracket in brackets if bracket.is_Add
    )
    is_scale = any(unknown in symbols_of(pole) for pole in poles(terms))
    return is_scale, any(slope is not None and stage.setting.varies(slope) for slope in slopes)


def _eliminating(stage: Stage, unknown: Expr) -> Stage:
    setting, needs = stage.setting, stage.needs()
    own = [fact for fact in stage.constraints if unknown in symbols_of(fact.expr)]
    elsewhere = stage.givens.plus(fact for fact in stage.constraints if fact not in own)
    interval = interval_of(unknown, own, needs, elsewhere)
    stage = stage.relying_on(needs)
    values = stage.ranges.get(unknown)
    line = Line(setting, unknown, stage.terms_in(unknown), stage.label, interval, stage.constraints, needs, values)
    room = list(line.allowed.room())
    stage = stage.restricted([fact for fact in room if needs.of_data(fact.expr)])
    if any(setting.varies(fact.expr) for fact in own if fact not in interval.loose):
        stage = replace(stage, steps=(*stage.steps, *_support_step(line)))
    curved = [fact for fact in own if ">" in fact.op and not is_linear(fact.expr, stage.unknowns)]
    for strategy in STRATEGIES:
        line = replace(line, needs=stage.needs([fact for fact in curved if fact not in interval.loose]))
        try:
            peak = strategy(line)
        except Decline:
            continue
        loose = (*stage.loose, *(() if line.values else interval.loose))
        if (peak.value is None or peak.ties) and any(fact.op != "!=" for fact in loose):
            continue
        stage = replace(stage.relying_on(line.needs), loose=loose, single_hill=stage.single_hill and peak.single_hill)
        if peak.value is None:
            return replace(stage, steps=(*stage.steps, *peak.steps), no_maximum=peak.reason)
        shared = [fact for fact in room if not needs.of_data(fact.expr)]
        return stage.after([Solved(unknown, peak.value, peak.ties)], shared, peak.steps)
    raise Decline


def _support_step(line: Line) -> list[Step]:
    ends = [
        relation(line.node, op + "=" * bound.closed, line.show(bound.value))
        for op, bounds in ((">", line.interval.lows), ("<", line.interval.highs))
        for bound in bounds
        if statistics_in(bound.value)
    ]
    reason = say("Every observation must be possible, so the most extreme one bounds {}.", line.node)
    return [Step(reason, Logic("and", tuple(ends)) if len(ends) > 1 else ends[0])] if ends else []


def _checked(stage: Stage) -> Stage:
    """Turns the guards, and the constraints that were set aside, into conditions on the data."""
    if stage.no_maximum or not (stage.guards or stage.loose):
        return stage
    needs, estimates = Needs(stage.setting, stage.givens, stage.givens), stage.estimates()
    tied = {each.unknown for each in stage.solved if each.ties and each.ties.values[0] != each.ties.values[-1]}
    for fact in (*stage.guards, *stage.loose):
        if fact.op in ("=", "integer"):
            raise Decline
        if fact.op != "!=" or tied.isdisjoint(symbols_of(fact.expr)):
            there = stage.put(fact.expr, estimates)
            if there == 0 and fact.op == "!=" and fact in stage.loose and stage.single_hill:
                where = stage.setting.state(Fact(fact.expr, "="), stage.givens)
                return replace(
                    stage,
                    no_maximum=say("The {} rises towards {}, which is not allowed.", stage.setting.objective, where),
                )
            needs(there, fact.op)
    return replace(stage.relying_on(needs), guards=(), loose=())
