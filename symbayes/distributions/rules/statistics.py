"""Rules that go through the law of a statistic."""

from contextlib import suppress
from dataclasses import replace

import sympy

from symbayes.algebra.bridge import Expr, symbols_of, to_sympy
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.statistics import is_aggregate
from symbayes.algebra.sums import outside_sums
from symbayes.derivation.builder import Builder
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.expectation import Mean, expect, is_event, note, quietly
from symbayes.distributions.normal_samples import spread_of
from symbayes.distributions.order_laws import given_extreme
from symbayes.distributions.reduction import require_elements
from symbayes.distributions.rules.independence import by_independence, by_linearity
from symbayes.distributions.rules.transformation import by_single_variables
from symbayes.distributions.space import Space
from symbayes.distributions.statistic_laws import in_spread, law_of_statistic, one_linear_form
from symbayes.syntax.prose import say

ZERO, ONE = sympy.S.Zero, sympy.S.One


def by_statistic(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """Where a sample enters through one statistic, or several variables through one linear form, by its law."""
    statistics = space.statistics_in(expr)
    atoms = [*statistics, *sorted(filter(space.is_random, symbols_of(expr) - {*statistics}), key=str)]
    require_elements(work, expr, space)
    if len(atoms) > 1 and (line := one_linear_form(expr, atoms)):
        form, body, held = line
        found = law_of_statistic(work, form, space)
        return _through_law(work, body.xreplace({held: found.statistic}), found, space.without(space.laws_in(form)))
    for statistic in statistics:
        own, held = space.laws_in(statistic), sympy.Dummy(real=True)
        body = outside_sums(expr, {statistic: held})
        if not any(law in own for law in space.laws_in(body)):
            found = law_of_statistic(work, statistic, space)
            return _through_law(work, body.xreplace({held: found.statistic}), found, space.without(own))
    return None


def of_statistics_by_parts(work: Builder, expr: Expr, space: Space) -> Mean | None:
    return by_independence(work, expr, space) or by_linearity(work, expr, space) if space.statistics_in(expr) else None


def by_extreme(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """Given the least or greatest value, the others are a sample from the law cut off there."""
    for statistic in space.statistics_in(expr):
        law, *others = space.laws_in(statistic)
        if (
            is_aggregate(statistic, "min", "max")
            and statistic.body == to_sympy(law.variable)
            and not (others or law.discrete)
        ):
            if len(ends := space.statistics_in(expr)) == 2 and all(is_aggregate(each, "min", "max") for each in ends):
                with suppress(Unworkable):  # their joint density is the shorter road
                    if both := by_single_variables(attempt := work.branch(), expr, space):
                        work.merge(attempt, space.facts)
                        return both
            found = law_of_statistic(work, statistic, space)
            body, rest = given_extreme(work, expr, statistic, found, space)
            inner = space.without([law])
            return _through_law(work, body, found, replace(inner, laws=(*inner.laws, rest)))
    return None


def given_spread(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """A normal sample's spread is independent of its mean, so it can stand beside the sample as a new variable."""
    for law in space.laws_in(expr):
        if (statistic := spread_of(law)) is not None:
            body, whole = in_spread(expr, statistic, held := sympy.Dummy(real=True), space)
            if body.has(held) and law not in space.laws_in(outside_sums(body, {whole: ONE + held})):
                found = law_of_statistic(work, statistic, space)
                return _through_law(work, body.xreplace({held: found.statistic}), found, space)
    return None


def _through_law(work: Builder, body: Expr, found: Distribution, space: Space) -> Mean:
    """The mean of a formula in which the variable of `found` stands for a statistic."""
    inner = quietly(work, body, replace(space, facts=space.facts.plus(work.needs)).plus(found.law))
    if space.is_random(body):
        return Mean(inner.value, say("Average over the other variables, and over that law"))
    if inner.kernel == "its mass function":
        return replace(inner, how=say("Read it from that law"))
    if inner.kernel and (inner.moment is None or is_event(body)):  # it is quoted or of an event, and says so
        return inner
    if is_event(body) and not inner.written:
        return replace(inner, how=say("Read it from that law"))
    how = say("Average over that law{}", f", by {inner.kernel}" * bool(inner.kernel))
    return replace(inner, how=how, opening=say("Average over that law."))


def by_distance(work: Builder, expr: Expr, space: Space) -> Mean | None:
    """The larger of two normal variables is their midpoint plus half their distance, which has a known law."""
    if not isinstance(expr, sympy.Max | sympy.Min) or len(expr.args) != 2:
        return None
    if any(law.written.name != "Normal" for law in space.laws_in(expr)):
        return None
    (first, second), way = expr.args, 1 if isinstance(expr, sympy.Max) else -1
    means = [note(work, each, expect(work, each, space), space) for each in (first + second, abs(first - second))]
    return Mean(
        tidy((means[0] + way * means[1]) / 2, space.facts), say("It lies half their distance from their midpoint")
    )
