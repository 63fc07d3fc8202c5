"""Hypotheses about a scale, or the ratio of two, beside other unknowns: the estimate is a multiple of χ² or of F."""

from contextlib import suppress
from dataclasses import replace

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Expr, names_in, opaque, to_sympy
from symbayes.algebra.equality import canonical_in_sums
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.sums import outside_sums, statistics_in
from symbayes.derivation.builder import Builder
from symbayes.inference.estimators import estimates
from symbayes.inference.monotone_maps import direction
from symbayes.inference.sampling import one_variable
from symbayes.inference.testing.hypotheses import Hypotheses, unknowns_in
from symbayes.inference.testing.likelihood_ratio import best_fit, fit_under, label, ratio_of, shown_ratio
from symbayes.inference.testing.linear import linear_model, residual_variance
from symbayes.inference.testing.pivots import VARIABLE, Pivot, standardised
from symbayes.model.families.construction import build_law
from symbayes.syntax.chances import both
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Alias, Name, call, equal, multiply
from symbayes.syntax.walk import substitute

_NO_SCALE = "the estimate is no multiple of a variable with a known law"


def of_scales(work: Builder, stated: Hypotheses) -> Pivot:
    """Raises Unworkable."""
    context, symbols = work.context, unknowns_in(work.context, stated.gap)
    if stated.freedom > 1 or symbols[2:]:
        raise Unworkable(_NO_SCALE)
    first, *second = (_of_estimate(work, x) for x in symbols)
    facts, pivot = context.interior_facts.plus(work.needs), first
    if second:
        (other,), freedoms = second, [to_sympy(each.law.parameters["df"]) for each in (first, *second)]
        if names_in(first.statistic) & names_in(other.statistic) & {*context.model.observed}:
            raise Unworkable(_NO_SCALE)
        statistic = (first.statistic / freedoms[0]) / (other.statistic / freedoms[1])
        law = build_law(call("F", *map(context.tree, freedoms)), (VARIABLE,))
        pivot = Pivot(statistic, first.centre, tidy(first.unit / other.unit, facts), law)
    x = next(iter(stated.at_null))
    return replace(pivot, way=direction(pivot.unit, x, facts) * direction(stated.gap, x, facts))


def _of_estimate(work: Builder, unknown: Expr) -> Pivot:
    """The χ² of which the estimate is a function."""
    context = work.context
    with suppress(Unworkable):
        if (linear := linear_model(context, [unknown])).variance.has(unknown):
            squares = linear.freedom * opaque(residual_variance(work, linear, linear.fitted(work)))
            law = build_law(call("ChiSquared", context.tree(linear.freedom)), (VARIABLE,))
            return Pivot(squares, sympy.S.Zero, linear.variance, law)
    fitted = estimates(work)
    if work.search:
        raise Unworkable(_NO_SCALE)
    done, law = one_variable(work, fitted[unknown])
    x, facts = to_sympy(law.variable), context.interior_facts.plus(work.needs)
    if x not in done.meanings:
        raise Unworkable(_NO_SCALE)
    constant, statistic = _apart(work, done.meanings[x])
    pivot = standardised(context, statistic, x / constant, law, facts)[0]
    if pivot.law.written.name != "ChiSquared" or pivot.centre != 0 or unknowns_in(context, statistic):
        raise Unworkable(_NO_SCALE)
    return pivot


def _apart(work: Builder, expr: Expr) -> tuple[Expr, Expr]:
    """A product's factors that hold no data, and the others."""
    parts = sympy.Mul.make_args(expr)
    statistic = product_of(*filter(work.context.holds_data, parts))
    return expr / statistic, statistic


def reduced(work: Builder, stated: Hypotheses, letter: Alias) -> None:
    """Shows that the likelihood ratio depends on the data through the pivot alone. Raises Unworkable."""
    context, null = work.context, both(stated.equations)
    whole, fit = best_fit(work), fit_under(work, null)
    shown_ratio(work, null, whole, fit)
    ratio, facts = ratio_of(work, whole, fit), context.interior_facts.plus(work.needs)
    q, held = sympy.Symbol("_pivot", real=True), sympy.Dummy(real=True)
    above, below = factored(canonical_in_sums(to_sympy(letter), facts)).as_numer_denom()
    for atom in sorted(statistics_in(above), key=sympy.count_ops, reverse=True):
        gap = sympy.expand(outside_sums(above - q * below, {atom: held}))
        if context.holds_data(atom) and (slope := slope_of(gap, held)):
            root = {atom: held - gap / slope}
            parts = [
                factored(outside_sums(canonical_in_sums(to_sympy(each), facts), root))
                for each in (ratio.rest, *(base for base, _ in ratio.powers))
            ]
            if not any(context.holds_data(each) or each.has(held) for each in parts):
                break
    else:
        raise Unworkable("the likelihood ratio was not written in the statistic")
    rest, *bases = parts
    powers = (context.neat(1 / base, facts) ** power for base, (_, power) in zip(bases, ratio.powers, strict=True))
    form = multiply((*powers, *[call("exp", context.neat(-rest, facts))] * (rest != 0)))
    reason = say("That depends on the data only through {}.", equal(letter.shown, letter.meaning))
    work.step(reason, equal(label(work, whole, fit), substitute(form, {Name(q.name): letter})))
