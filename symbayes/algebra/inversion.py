"""Equations that may hold a distribution function, whose inverse is a quantile; and small systems of equations."""

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, opaque
from symbayes.algebra.cdf import Cdf
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals import tidy, with_phi
from symbayes.algebra.roots import roots
from symbayes.algebra.signs import Facts
from symbayes.syntax.tree import Node, call


class Quantile(sympy.Function):
    """Of a continuous family. Its arguments are the family's distribution function, at any bound, and the level."""

    def _eval_is_real(self) -> bool:
        return True


def inverses(left: Expr, right: Expr, x: Expr, facts: Facts) -> list[Expr] | None:
    """As `roots`, with x on either side and perhaps in the bound of one distribution function."""
    if right.has(x):
        left, right = left - right, sympy.S.Zero
    function, *others = [each for each in left.atoms(Cdf, sympy.erf) if each.has(x)] or [None]
    if function is None or others:
        found = roots(left, right, x, facts)
        return roots(factored(left - right), sympy.S.Zero, x, facts) if found is None and not others else found
    level, bound = sympy.Dummy(real=True), function.args[-1]
    outer = left.xreplace({function: level})
    if outer.has(x) or sympy.Tuple(*function.args[:-1]).has(x) or (isinstance(function, Cdf) and function.law.discrete):
        return None
    match roots(outer, right, level, facts):
        case [share]:
            share = tidy(share, facts)
            inverse = Quantile(function.at(sympy.Symbol("_bound")), share) if isinstance(function, Cdf) else None
            return roots(bound, sympy.erfinv(share) if inverse is None else inverse, x, facts)
    return None


def with_quantiles(expr: Expr, facts: Facts, order: tuple[str, ...]) -> Expr:
    """For display: each inverse as `quantile(family, q)`, and that of the error function as the standard normal's."""

    def shown(value: Expr) -> Node:
        return from_sympy(with_phi(tidy(value, facts), lambda z: from_sympy(z, order)), order)

    def named(part: Expr) -> Expr:
        if isinstance(part, Quantile):
            family, _ = from_sympy(part.args[0], order).children()
            return opaque(call("quantile", family, shown(part.args[1])))
        return opaque(call("quantile", call("Normal", 0, 1), shown((1 + part.args[0]) / 2))) / sympy.sqrt(2)

    return expr.replace(lambda part: isinstance(part, Quantile | sympy.erfinv), named)


def solutions(equations: list[tuple[Expr, Expr]], symbols: list[Expr], facts: Facts) -> list[dict[Expr, Expr]] | None:
    """Every solution, by solving one equation for one unknown and putting that into the rest."""
    if not equations:
        return [{}]
    for place, (left, right) in enumerate(equations):
        for x in (each for each in symbols if left.has(each)):
            if (found := inverses(left, right, x, facts)) is None:
                continue
            complete = []
            for root in found:
                others = equations[:place] + equations[place + 1 :]
                rest = [(tidy(a.xreplace({x: root}), facts), b.xreplace({x: root})) for a, b in others]
                if (inner := solutions(rest, [each for each in symbols if each != x], facts)) is None:
                    break
                complete += [{**values, x: tidy(root.xreplace(values), facts)} for values in inner]
            else:
                return complete
    return None
