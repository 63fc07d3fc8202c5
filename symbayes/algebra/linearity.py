"""Linearity, which sums, expectations and integrals share."""

from collections.abc import Callable

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr, symbols_of


def linear_parts(expr: Expr, varies: Callable[[Expr], bool], powers: bool = True) -> dict[Expr, Expr]:
    """Writes `expr` as Σ coefficient · core, as {core: coefficient}, where only cores hold symbols that vary.

    Products, and whole `powers`, of varying sums are multiplied out; constant brackets stay as they are.
    The constant term has the core 1.
    """
    if not any(map(varies, symbols_of(expr))):
        return {sympy.S.One: expr} if expr is not sympy.S.Zero else {}
    if expr.is_Add:
        return _collected([pair for term in expr.args for pair in linear_parts(term, varies, powers).items()])
    if expr.is_Mul:
        fixed, whole, factors = [], [], []
        for factor in expr.args:
            if not any(map(varies, symbols_of(factor))):
                fixed.append(factor)
            elif factor.is_Add or (powers and factor.is_Pow and factor.base.is_Add):
                factors.append(linear_parts(factor, varies, powers))
            else:
                whole.append(factor)
        factors.append({product_of(*whole): product_of(*fixed)})
    elif powers and expr.is_Pow and expr.base.is_Add and expr.exp.is_Integer and expr.exp > 0:
        factors = [linear_parts(expr.base, varies)] * int(expr.exp)
    else:
        return {expr: sympy.S.One}
    parts = factors[0]
    for factor in factors[1:]:
        parts = _collected([(product_of(u, v), product_of(a, b)) for u, a in parts.items() for v, b in factor.items()])
    return parts


def by_linearity(expr: Expr, varies: Callable[[Expr], bool], apply: Callable[[Expr], Expr]) -> Expr:
    """The linear map `apply`, which need only know the cores, on the whole of `expr`."""
    return sum_of(*(product_of(coefficient, apply(core)) for core, coefficient in linear_parts(expr, varies).items()))


def slope_of(line: Expr, x: Expr) -> Expr | None:
    """The b of a + b·x, or None for any other formula. A derivative cannot tell, as it is blind to jumps."""
    parts = linear_parts(line, x.__eq__, powers=False)
    return parts.get(x, sympy.S.Zero) if parts.keys() <= {sympy.S.One, x} else None


def _collected(pairs: list[tuple[Expr, Expr]]) -> dict[Expr, Expr]:
    gathered: dict[Expr, list[Expr]] = {}
    for core, coefficient in pairs:
        gathered.setdefault(core, []).append(coefficient)
    totals = ((core, sum_of(*terms) if terms[1:] else terms[0]) for core, terms in gathered.items())
    return {core: total for core, total in totals if total is not sympy.S.Zero}
