"""`law_of`: the distribution of a formula in random variables, by the first of a few rules that applies."""

from collections.abc import Callable

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, moves, symbol, to_sympy
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.signs import Fact
from symbayes.algebra.statistics import over
from symbayes.algebra.sums import statistics_in
from symbayes.derivation.builder import Builder
from symbayes.distributions.distribution import Distribution
from symbayes.distributions.integration import expectation
from symbayes.distributions.order_laws import of_rank
from symbayes.distributions.posterior import posterior
from symbayes.distributions.space import Space
from symbayes.distributions.sum_laws import of_sum
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Name, Rel


def law_of(work: Builder, expr: Expr, space: Space) -> Distribution:
    """The steps and side conditions go to `work`. A `Tuple` asks for a joint law. Raises Unworkable."""
    for rule in _RULES:
        if found := rule(work, expr, space):
            return found
    raise Unworkable("symbayes cannot find the law of the statistic")


def _of_unknown(work: Builder, expr: Expr, space: Space) -> Distribution | None:
    """By Bayes' rule, for an unknown or its square."""
    if space.joint is None or space.laws_in(expr):
        return None
    return posterior(
        work, space.joint, tuple(map(work.context.tree, expr if isinstance(expr, sympy.Tuple) else [expr]))
    )


def _of_spread(work: Builder, expr: Expr, space: Space) -> Distribution | None:
    """Cochran's theorem: a normal sample's spread about its mean is chi-squared, and independent of that mean."""
    (law, *others), context = space.laws_in(expr), work.context
    if others or (spread := spread_of(law)) is None or expr != spread:
        return None
    deviation = spread.body.base.xreplace({statistics_in(spread.body)[0]: to_sympy(law.parameters["mu"])})
    variance, point = expectation(deviation**2, law, space.facts).value, space.point()
    family = Call("ChiSquared", (context.tree(spread.size - 1),))
    reason = say("By Cochran's theorem, a normal sample's spread has this law, and is independent of its mean.")
    work.step(reason, Rel((context.tree(spread / variance), family), ("~",)))
    work.require([Fact(spread.size - 1, ">")], space.facts)
    return Distribution(build_law(family, (Name(point.name),)), statistic=variance * point)


def spread_of(law: Law) -> Aggregate | None:
    """Σ(x - x̄)² of a sample with one normal law, or the same in the logarithms of a log-normal one."""
    if law.written.name not in ("Normal", "LogNormal") or law.span is None:
        return None
    x = to_sympy(law.variable) if law.written.name == "Normal" else sympy.log(to_sympy(law.variable))
    if any(moves(to_sympy(each), symbol(law.span.index)) for each in law.parameters.values()):
        return None
    return over("sum", (x - over("mean", x, law.span)) ** 2, law.span)


_RULES: tuple[Callable[[Builder, Expr, Space], Distribution | None], ...] = (_of_unknown, _of_spread, of_rank, of_sum)
