"""Monotone functions of an unknown, such as σ^k, exp(-η) or log(1 - p), in which an equation may be a polynomial."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import sympy

from symbayes.algebra.arithmetic import exp_of, ln_of, product_of, quotient_of, raised_to
from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.factoring import factored
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import sign
from symbayes.estimation.context import Decline
from symbayes.estimation.side_conditions import SideConditions

INFINITE = (sympy.oo, -sympy.oo)


@dataclass(frozen=True, slots=True)
class MonotoneTransform:
    expr: Expr
    at: Callable[[Expr], Expr]  # its value or its limit, at a value of the unknown that may be infinite
    inverse: Callable[[Expr], Expr]
    direction: int  # 1 if it increases
    positive: bool = False  # it takes no negative value, so only a positive number has an inverse

    def then(
        self, expr: Expr, at: Callable, inverse: Callable, direction: int, positive: bool = False
    ) -> MonotoneTransform:
        return MonotoneTransform(
            expr, lambda u: at(self.at(u)), lambda t: self.inverse(inverse(t)), self.direction * direction, positive
        )


def as_polynomial(expr: Expr, unknown: Expr, conditions: SideConditions) -> tuple[MonotoneTransform, dict[int, Expr]]:
    """The coefficients of `expr`, by degree, as a polynomial in one monotone function of the unknown."""
    parts = linear_parts(expr, unknown.__eq__)
    constant = {0: parts.pop(sympy.S.One, sympy.S.Zero)}
    powers = [core.as_base_exp() for core in parts]
    if not powers or len({base for base, _ in powers}) > 1:
        raise Decline
    base, first = powers[0]
    ratios = [factored(quotient_of(exponent, first)) for _, exponent in powers]
    if not all(ratio.is_Rational and ratio > 0 for ratio in ratios):
        raise Decline
    unit = reduce(sympy.gcd, ratios) if len(ratios) > 1 else sympy.S.One
    degrees = {int(ratio / unit): value for ratio, value in zip(ratios, parts.values(), strict=True)}
    return transform_of(raised_to(base, product_of(first, unit)), unknown, conditions), constant | degrees


def transform_of(expr: Expr, unknown: Expr, conditions: SideConditions) -> MonotoneTransform:
    if expr == unknown:
        return MonotoneTransform(expr, lambda u: u, lambda t: t, 1)
    if isinstance(expr, sympy.log):
        inner = transform_of(expr.args[0], unknown, conditions)
        return inner.then(expr, lambda u: -sympy.oo if u == 0 else ln_of(u), exp_of, 1)
    if expr.is_Pow or isinstance(expr, sympy.exp):
        if unknown not in symbols_of(expr.exp):
            return _power(expr, transform_of(expr.base, unknown, conditions), conditions)
        if unknown not in symbols_of(expr.base):
            inner = transform_of(expr.exp * sympy.log(expr.base), unknown, conditions)
            return inner.then(expr, exp_of, ln_of, 1, positive=True)
    parts = linear_parts(expr, unknown.__eq__, powers=False)
    shift = parts.pop(sympy.S.One, 0)
    if len(parts) != 1 or expr in parts:
        raise Decline
    ((core, scale),) = parts.items()
    side, inner = conditions.side(scale), transform_of(core, unknown, conditions)
    if inner.positive:  # its range would no longer start at zero
        raise Decline
    return inner.then(
        expr, lambda u: side * u if u in INFINITE else scale * u + shift, lambda t: (t - shift) / scale, side
    )


def _power(expr: Expr, inner: MonotoneTransform, conditions: SideConditions) -> MonotoneTransform:
    exponent = expr.exp
    if exponent.is_Integer and not sign(expr.base, conditions.inside).nonnegative:
        raise Decline
    side = conditions.side(exponent)

    def at(u: Expr) -> Expr:
        if u in INFINITE or sign(u, conditions.closed).nonpositive:
            return sympy.oo if (u == sympy.oo) == (side == 1) else sympy.S.Zero
        return u**exponent

    return inner.then(expr, at, lambda t: t ** (1 / exponent), side, positive=True)
