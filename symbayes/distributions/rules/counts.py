"""Rules for variables that take whole numbers, of which only a few matter."""

from collections.abc import Iterator
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr, indicator, to_sympy
from symbayes.algebra.cases import solved
from symbayes.algebra.integrals import fact_of, tidy
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import holds
from symbayes.derivation.builder import Builder
from symbayes.distributions.expectation import Mean, is_event, label_of, quietly
from symbayes.distributions.likelihood import on_support
from symbayes.distributions.space import Space, allowing, observed
from symbayes.model.families.law import Law
from symbayes.syntax.prose import listed, say
from symbayes.syntax.tree import Node, equal
from symbayes.syntax.walk import mentions, names, substitute

ZERO, ONE = sympy.S.Zero, sympy.S.One
_MOST_CASES = 200


def at_point(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """Where the formula has the factor 1(X = k) for a count X, only that value matters."""
    for factor in sympy.Mul.make_args(expr):
        for event in _events_in(factor):
            event = event.reversed if space.is_random(event.rhs) else event
            law = next((each for each in space.laws if _is_count(each) and to_sympy(each.variable) == event.lhs), None)
            if isinstance(event, sympy.Eq) and law and not space.is_random(event.rhs):
                value = work.context.tree(event.rhs)
                found = _case(work, expr, law, value, space)
                return _with_words(found, expr, law, value, space)
    return None


def _with_words(found: Mean, expr: Expr, law: Law, value: Node, space: Space) -> Mean:
    case, rest = equal(law.variable, value), expr.xreplace({to_sympy(law.variable): to_sympy(value)})
    how, parents = say("Put {} into the mass function", case), [each.subject for each in space.parents(law)]
    if parents or (space.joint and mentions(law.written, names(*space.joint.unknowns))):
        how = say("Use the law of total probability, over {}", listed(parents) or "the posterior")
        if rest == 1 and found.kernel and not (found.written or names(value)):
            found = replace(found, written=(space.label("E", space.shown(observed(space, law, value)[1])),))
            how = say("{}. {}", how, found.how)
        return replace(found, how=how, moment=None)
    others = space.laws_in(rest)
    if others and is_event(rest) and law not in space.ancestors(others) and (label := label_of(rest, space)):
        how = say("Put in {}. What is left of the event is independent of that", case)
        return Mean(found.value, how, (space.label("P", case) * label,), "independence")
    if rest == 1 and law.is_named and law.density and not names(value) and found.value != 0:
        return Mean(found.value, how, (substitute(law.density, {law.variable: value}),), "its mass function")
    return Mean(found.value, how)


def by_cases(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """Over the few values that a count can take, where an event such as X + Y <= 5 may be what makes them few."""
    for law in filter(_is_count, space.ancestors(space.laws_in(expr))):
        where = range_of(law.variable, law.support, space.facts, True)
        ceilings = [where.high, *_ceilings(expr, law, space)]
        values = where.values
        if (
            not values
            and where.low.is_Integer
            and (high := min((c for c in ceilings if c.is_Rational), default=None)) is not None
        ):
            values = tuple(map(sympy.Integer, range(where.low, min(high // 1, where.low + _MOST_CASES) + 1)))
            if not values:
                return Mean(ZERO, say("No outcome is favourable"))
        if 0 < len(values) <= _MOST_CASES and not space.parents(law):
            cases = (_case(work, expr, law, work.context.tree(value), space).value for value in values)
            return Mean(tidy(sum_of(*cases), space.facts), say("Add up over the values of {}", law.variable))
    return None


def by_complement(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """An event with few outcomes against it, such as X + Y > 5."""
    factors = sympy.Mul.make_args(expr)
    for factor in factors:
        events, others = _events_in(factor), (each for each in factors if each is not factor)
        beside = product_of(*others)  # and not a quotient, which would divide by 0 outside the event
        for event in events:
            rest = beside * indicator(*(each for each in events if each is not event))
            against = rest * indicator(event.negated)
            if any(
                any(_ceilings(indicator(event.negated), law, space)) for law in filter(_is_count, space.laws_in(event))
            ):
                value = quietly(work, rest, space).value - quietly(work, against, space).value
                return Mean(tidy(value, space.facts), say("Take away the few outcomes that are not favourable"))
    return None


def _is_count(law: Law) -> bool:
    return law.discrete and law.span is None and not law.variables[1:]


def _events_in(factor: Expr) -> list[Expr]:
    """The comparisons that must all hold for an indicator not to be 0."""
    if not factor.is_Piecewise or [piece for piece, _ in factor.args] != [1, 0]:
        return []
    events = sympy.And.make_args(factor.args[0].cond)
    return list(events) if all(each.is_Relational for each in events) else []


def _ceilings(expr: Expr, law: Law, space: Space) -> Iterator[Expr]:
    """The most that a count can be where the formula is not 0, given that the other counts are at their least."""
    x = to_sympy(law.variable)
    for event in (each for factor in sympy.Mul.make_args(expr) for each in _events_in(factor)):
        fact, others = fact_of(event), [each for each in space.laws_in(event) if each is not law]
        lows = {
            to_sympy(each.variable): range_of(each.variable, each.support, space.facts, True).low for each in others
        }
        parts = linear_parts(fact.expr, {x, *lows}.__contains__)
        way = -1 if fact.op != "=" or parts.get(x, ZERO).is_negative else 1
        slopes = [way * parts.get(each, ZERO) for each in (x, *lows)]
        if fact.op != "!=" and parts.keys() <= {ONE, x, *lows} and all(each.is_positive for each in slopes):
            least = fact.expr.xreplace({**lows, x: ZERO})
            yield from [-least / parts[x]] * (all(map(_is_count, others)) and least.is_Rational)


def _case(work: Builder, expr: Expr, law: Law, value: Node, space: Space) -> Mean:
    """E[expr · 1(X = value)], provided that the value is one of the law's where the constants leave that open."""
    rest, density = observed(space, law, value)
    if density != 0:
        needs = [each for each in allowing(law, value, rest) if holds(each, space.facts) is None]
        cases = [each for each in needs if each.op in (">", ">=") and each.expr.has(*space.points)]
        work.require((each for each in needs if each not in cases), space.facts)
        if cases:
            within = replace(space, facts=space.facts.plus(cases))
            bounds = sympy.And(*(solved(each, space.points) for each in cases))
            found = _case(work, expr, law, value, within)
            written = tuple(on_support(each, (work.context.tree(bounds),)) for each in found.written)
            return replace(found, value=sympy.Piecewise((found.value, bounds), (0, True)), written=written)
    weighed = density * expr.xreplace({to_sympy(law.variable): to_sympy(value)})
    return quietly(work, weighed, rest) if density != 0 else Mean(ZERO, ())
