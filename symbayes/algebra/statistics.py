"""Rewriting sums over a sample: multiplied out to free a parameter, or centred so that their signs are plain."""

from typing import TypeGuard

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import AGGREGATES, Aggregate, Expr, Opaque, symbol, symbols_of, to_sympy
from symbayes.algebra.equality import canonical_in_sums
from symbayes.algebra.factoring import factored
from symbayes.algebra.forms import without_means
from symbayes.algebra.integrals import series
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Facts
from symbayes.algebra.sums import outside_sums, statistics_in, total
from symbayes.syntax.tree import IndexRange


def is_aggregate(expr: Expr | None, *ops: str) -> TypeGuard[Aggregate]:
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
                changes[both] = first.of(product_of(*deviations)) + first * second / first.size
    return outside_sums(expr, changes)


def in_centred_sums(expr: Expr) -> Expr:
    return factored(centred(without_means(expr)))


def in_plainest_sums(expr: Expr, facts: Facts) -> Expr:
    """The shortest of a few forms. Sums of squares about different centres cancel only once they are multiplied out."""
    forms = [expr, factored(without_means(expr))]
    if statistics_in(forms[1]):
        forms.append(in_centred_sums(canonical_in_sums(expr, facts)))
    return min(forms, key=size)


def over(op: str, body: Expr, span: IndexRange) -> Aggregate:
    return AGGREGATES[op](body, symbol(span.index), to_sympy(span.low), to_sympy(span.high))


def is_rational(expr: Expr) -> bool:
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
        return all(map(is_rational, expr.args))
    return not expr.args or isinstance(expr, Aggregate)
