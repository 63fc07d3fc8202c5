"""Polynomial constraints on one variable, solved exactly by cutting the line at their real roots."""

from collections.abc import Iterable, Sequence
from functools import cmp_to_key
from itertools import pairwise

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.regions.region import defined, sign_of


@cmp_to_key
def ascending(first: Expr, second: Expr) -> int:
    return 0 if first == second else sign_of(first - second)


def real_roots(expr: Expr, x: Expr) -> list[Expr]:
    if expr.is_polynomial(x) and all(each.is_Rational for each in sympy.Poly(expr, x).coeffs()):
        return list(dict.fromkeys(_in_radicals(root) for root in sympy.real_roots(expr, x)))
    found = sympy.solveset(expr, x, sympy.S.Reals)
    if found is sympy.S.EmptySet or isinstance(found, sympy.FiniteSet):
        return list(found)
    raise Unworkable("an equation has no solution in closed form")


def _in_radicals(root: Expr) -> Expr:
    """A root of (x + a)^n = b, such as 1 - 2^(-1/3), is written as that."""
    if not isinstance(root, sympy.CRootOf):
        return root
    shift = root.poly.all_coeffs()[1] / (root.poly.degree() * root.poly.LC())
    centred = root.poly.to_field().shift(-shift)
    return sympy.real_roots(centred)[root.index] - shift if centred.length() == 2 else root


def pieces(
    x: Expr, nonnegative: Sequence[Expr], nonzero: Sequence[Expr] = (), breaks: Iterable[Expr] = ()
) -> list[tuple[Expr, Expr]]:
    """The open intervals, and the points as pairs (a, a), that satisfy the constraints. None has a zero or a pole of
    a constraint or of one of the `breaks` inside it."""
    critical = {factor for expr in (*nonnegative, *breaks) for factor, _ in factors(expr)[1] if factor.has(x)}
    cuts = sorted({root for factor in critical for root in real_roots(factor, x)}, key=ascending)

    def satisfied(point: Expr, constraints: Sequence[Expr], signs: tuple[int, ...]) -> bool:
        values = (expr.xreplace({x: point}) for expr in constraints)
        return all(defined(value) and sign_of(value) in signs for value in values)

    spans = [span for span in pairwise([-sympy.oo, *cuts, sympy.oo]) if satisfied(inside(*span), nonnegative, (0, 1))]
    dots = [cut for cut in cuts if satisfied(cut, nonnegative, (0, 1)) and satisfied(cut, nonzero, (-1, 1))]
    return [*spans, *((dot, dot) for dot in dots)]


def inside(low: Expr, high: Expr, percent: int = 50) -> Expr:
    """A short fraction about that far along the way between two numbers."""
    if low == high:
        return low
    low = low if low.is_finite else high - 4 if high.is_finite else sympy.S.Zero
    high = high if high.is_finite else low + 4
    share = sympy.Rational(percent, 101)
    aim = low + share * (high - low)
    aim = aim if aim.is_Rational else sympy.Rational(str(aim.evalf(40)))
    grid = 97
    while grid * (high - low) * min(share, 1 - share) < 2:
        grid *= 10
    return sympy.Rational((aim * grid + sympy.S.Half) // 1, grid)


def extremes(function: Expr, x: Expr, nonnegative: Sequence[Expr], nonzero: Sequence[Expr]) -> list[Expr]:
    """Values and limits of a rational function, among them its infimum and supremum under the constraints."""
    found = []
    for low, high in pieces(x, nonnegative, nonzero, (function, factored(function.diff(x)))):
        for end, side in ((low, "+"), (high, "-")):
            value = function.xreplace({x: end})
            if end.is_finite and defined(value):
                found.append(sympy.expand(sympy.radsimp(value)))
            elif low != high:
                found.append(sympy.limit(function, x, end, side))
    return found
