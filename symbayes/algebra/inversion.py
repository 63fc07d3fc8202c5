"""Equations that may hold a distribution function, whose inverse is a quantile; and small systems of equations."""

from collections.abc import Iterable
from fractions import Fraction

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, Opaque, opaque
from symbayes.algebra.cdf import Cdf
from symbayes.algebra.integrals import tidy, with_phi
from symbayes.algebra.roots import roots
from symbayes.algebra.signs import Facts
from symbayes.syntax.decimals import as_decimal
from symbayes.syntax.tree import PI, Node, call


def inverses(left: Expr, right: Expr, x: Expr, facts: Facts) -> list[Expr] | None:
    """As `roots`, with x on either side and perhaps in the bound of one distribution function."""
    if right.has(x):
        left, right = left - right, sympy.S.Zero
    function, *others = [each for each in left.atoms(Cdf, sympy.erf) if each.has(x)] or [None]
    if function is None or others:
        return roots(left, right, x, facts)
    level, bound = sympy.Dummy(real=True), function.args[-1]
    outer = left.xreplace({function: level})
    if outer.has(x) or sympy.Tuple(*function.args[:-1]).has(x) or (isinstance(function, Cdf) and function.law.discrete):
        return None
    match roots(outer, right, level, facts):
        case [share]:
            if isinstance(function, sympy.erf):
                return roots(bound, sympy.erfinv(tidy(share, facts)), x, facts)
            family, _ = from_sympy(function).children()
            return roots(bound, _quantile(family, share, facts, ()), x, facts)
    return None


def with_quantiles(expr: Expr, facts: Facts, order: tuple[str, ...]) -> Expr:
    """For display: the inverse error function by the normal's upper quantile, and a cotangent as the tangent it was."""

    def named(part: Expr) -> Expr:
        (inner,) = part.args
        if isinstance(part, sympy.cot):
            return -opaque(call("tan", PI * from_sympy(inner / sympy.pi - sympy.S.Half, order)))
        way = -1 if inner.is_negative else 1
        return way * _quantile(call("Normal", 0, 1), (1 + way * inner) / 2, facts, order) / sympy.sqrt(2)

    return expr.replace(lambda part: isinstance(part, sympy.erfinv | sympy.cot), named)


def _quantile(family: Node, level: Expr, facts: Facts, order: tuple[str, ...]) -> Expr:
    if (level := tidy(level, facts)).is_Rational:
        return opaque(call("quantile", family, as_decimal(Fraction(level.p, level.q))))
    return opaque(call("quantile", family, from_sympy(with_phi(level, lambda z: from_sympy(z, order)), order)))


def hides(expr: Expr, symbols: Iterable[Expr]) -> bool:
    """Whether one of the symbols stands where algebra does not look, as in a quantile's family."""
    wanted = {each.name for each in symbols}
    return any(atom.names & wanted for atom in expr.atoms(Opaque))


def solutions(equations: list[tuple[Expr, Expr]], symbols: list[Expr], facts: Facts) -> list[dict[Expr, Expr]] | None:
    """Every solution, by solving one equation for one unknown and putting that into the rest."""
    if not equations:
        return [{}]
    for place, (left, right) in enumerate(equations):
        for x in (each for each in symbols if left.has(each)):
            if (found := inverses(left, right, x, facts)) is None or hides(sympy.Tuple(*found), symbols):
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
