"""Rewriting sums over a sample: multiplied out to free a parameter, or centred so that their signs are plain."""

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, Opaque, symbols_of
from symbayes.algebra.factoring import factored
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import series
from symbayes.algebra.signs import Facts
from symbayes.algebra.sums import outside_sums, statistics_in, total


def is_aggregate(expr: Expr, *ops: str) -> bool:
    return isinstance(expr, Aggregate) and expr.op in ops


def opened(expr: Expr, variables: set[Expr], facts: Facts) -> Expr:
    """With the variables brought out of every sum that lets them go: Σ(x - μ)² is Σ(x - x̄)² + n (x̄ - μ)²."""
    holding = (each for each in statistics_in(expr) if each.op == "sum" and symbols_of(each) & variables)
    return outside_sums(expr, {each: centred(total(each.body, each, facts)) for each in holding})


def with_index_sums_done(expr: Expr, facts: Facts) -> Expr:
    """Σ i² as n (n + 1)(2n + 1)/6."""

    def is_of_index(part: Expr) -> bool:
        return (
            is_aggregate(part, "sum", "mean")
            and not part.body.has(Opaque)
            and bool(part.body.is_polynomial(part.index))
        )

    def done(part: Aggregate) -> Expr:
        body, index, low, high = part.args
        whole = series(body, index, low, high, facts).value
        return factored(whole if part.op == "sum" else whole / part.size)

    return expr.replace(is_of_index, done) if expr.has(Aggregate) else expr


def centred(expr: Expr) -> Expr:
    """Writes Σuv as Σ(u - ū)(v - v̄) + Σu Σv/n, wherever Σu and Σv occur too."""
    sums = [each for each in statistics_in(expr) if each.op == "sum"]
    changes = {}
    for place, first in enumerate(sums):
        for second in sums[place:]:
            if (both := first.of(first.body * second.body)) in sums:
                deviations = ((each.body - each.taking("mean", each.body)) for each in (first, second))
                changes[both] = first.of(sympy.Mul(*deviations)) + first * second / first.size
    return outside_sums(expr, changes)


def in_centred_sums(expr: Expr) -> Expr:
    return factored(centred(without_means(expr)))
