"""The law of a sample's least, greatest or k-th smallest value, from the distribution function."""

from dataclasses import dataclass, replace

import sympy

from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.integrals.kernel import ZERO, strict_sign
from symbayes.algebra.signs import Facts
from symbayes.families.law import Law
from symbayes.families.moments import Moment, Range, probability, range_of
from symbayes.notation.arranging import from_sympy
from symbayes.notation.bridge import Expr, moves, symbol, to_sympy
from symbayes.notation.tree import Span, relation
from symbayes.questions.recognition import inside


@dataclass(frozen=True, slots=True)
class OrderLaw:
    cdf: Moment  # of one term, at the point
    density: Expr
    range: Range


def law_of_rank(body: Expr, rank: Expr, law: Law, point: Expr, facts: Facts) -> OrderLaw:
    """Of the rank-th smallest of the terms `body`: one lies at the point, rank - 1 below it and the rest above."""
    assert law.span is not None
    if law.discrete:
        raise Unworkable("the order statistics of a discrete sample have no closed form that symbayes can find")
    size = to_sympy(law.span.high) - to_sympy(law.span.low) + 1
    where = _image(body, law, facts)
    within = inside(point, where, facts)
    cdf = probability(sympy.Le(body, point, evaluate=False), law, within)
    if cdf.conditions or moves(sympy.Tuple(cdf.value, where.low, where.high), symbol(law.span.index)):
        raise Unworkable("the observations do not share one law")
    below, above = rank - 1, size - rank
    ways = size if 0 in (below, above) else size * sympy.binomial(size - 1, below)
    if isinstance(cdf.value, sympy.Piecewise):
        raise Unworkable("the distribution function is not one formula")
    slope = tidy(cdf.value.diff(point), within)
    return OrderLaw(cdf, ways * cdf.value**below * tidy(1 - cdf.value, within) ** above * slope, where)


def _image(body: Expr, law: Law, facts: Facts) -> Range:
    x, where = to_sympy(law.variable), range_of(law.variable, law.support, facts)
    if where.restriction == 1:
        if body == sympy.Abs(x) and where.low == -where.high:
            return Range(ZERO, where.high)
        if way := strict_sign(body.diff(x), inside(x, where, facts)):
            ends = [body.xreplace({x: end}) for end in (where.low, where.high)][::way]
            ends = [
                side * sympy.oo if end.has(sympy.oo, -sympy.oo, sympy.zoo) else end
                for side, end in zip((-1, 1), ends, strict=True)
            ]
            return Range(*ends)
    raise Unworkable("symbayes cannot find the range of the terms")


def others_given(op: str, law: Law, cdf: Expr, point: Expr, facts: Facts) -> Law:
    """Given the least or the greatest observation, the rest are a sample from the law cut off there."""
    assert law.span is not None and law.density is not None
    mass, side = (1 - cdf, ">=") if op == "min" else (cdf, "<=")
    density = from_sympy(to_sympy(law.density) / tidy(mass, facts))
    support = (*law.support, relation(law.variable, side, from_sympy(point)))
    shorter = Span(law.span.index, law.span.low, from_sympy(to_sympy(law.span.high) - 1))
    return replace(law, density=density, support=support, span=shorter)
