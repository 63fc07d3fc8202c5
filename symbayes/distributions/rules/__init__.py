"""The rules of `expect`, in the order in which they are tried."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.forms import without_means
from symbayes.algebra.signs import sign
from symbayes.derivation.builder import Builder
from symbayes.distributions.expectation import Mean
from symbayes.distributions.rules.counts import at_point, by_cases, by_complement
from symbayes.distributions.rules.dependence import by_count, by_iterating, by_tower, over_posterior, weighted
from symbayes.distributions.rules.independence import by_one_law, of_single_variables
from symbayes.distributions.rules.samples import by_cumulants, by_elements, by_product, element_by_element, term_by_term
from symbayes.distributions.rules.statistics import (
    by_distance,
    by_extreme,
    by_statistic,
    given_spread,
    of_statistics_by_parts,
)
from symbayes.distributions.rules.symmetry import by_one_element, by_symmetry
from symbayes.distributions.rules.transformation import (
    by_change_of_variable,
    by_law,
    by_single_variables,
    of_extreme_count,
)
from symbayes.distributions.space import Space, is_chain
from symbayes.distributions.statistic_laws import in_plain_statistics

Rule: TypeAlias = Callable[[Builder, Expr, Space], Mean | None]


def _independent(rule: Rule) -> Rule:
    """Limits a rule to variables that depend on nothing that is still random."""

    def limited(work: Builder, expr: Expr, space: Space) -> Mean | None:
        laws = space.laws_in(expr)
        is_free = space.joint is None
        return (
            rule(work, expr, space)
            if is_free and not any(space.parents(law) or is_chain(law) for law in laws)
            else None
        )

    return limited


def _with_plain_statistics(rule: Rule) -> Rule:
    """Gives a rule each statistic in its plainest form, which may hide a sign that was plain before."""

    def prepared(work: Builder, expr: Expr, space: Space) -> Mean | None:
        space = replace(space, is_integrable=True) if sign(expr, space.facts).side else space
        return rule(work, in_plain_statistics(without_means(expr), space), space)

    return prepared


def _if_studentised(rule: Rule) -> Rule:
    """Limits a rule to formulas with a statistic beside the root of another, as t has."""

    def limited(work: Builder, expr: Expr, space: Space) -> Mean | None:
        roots = (each for each in expr.atoms(sympy.Pow) if not each.exp.is_Integer and space.statistics_in(each))
        return rule(work, expr, space) if space.statistics_in(expr)[1:] and any(roots) else None

    return limited


RULES: tuple[Rule, ...] = (
    by_count,
    by_symmetry,
    by_one_element,
    weighted,
    by_change_of_variable,
    over_posterior,
    at_point,
    by_tower,
    _independent(by_one_law),
    by_elements,
    _independent(of_single_variables),
    _independent(by_cumulants),
    _if_studentised(by_law),
    _independent(_with_plain_statistics(by_statistic)),
    _independent(_with_plain_statistics(of_statistics_by_parts)),
    _independent(_with_plain_statistics(by_extreme)),
    _independent(_with_plain_statistics(given_spread)),
    _independent(by_product),
    by_distance,
    term_by_term,
    element_by_element,
    by_cases,
    by_complement,
    _independent(of_extreme_count),
    _independent(by_iterating),
    by_single_variables,
    by_law,
)
