"""Derivatives by the chain rule on SymPy's own table (`fdiff`), without the cost of building `Derivative` objects."""

from functools import lru_cache

import sympy

from symbayes.algebra.arithmetic import has_minus, ln_of, product_of, quotient_of, raised_to, sum_of
from symbayes.algebra.bridge import Aggregate, Expr, symbols_of
from symbayes.algebra.cdf import Cdf

_SMOOTH = ("gamma", "factorial", "binomial", "polygamma", "erf", "LambertW")
_TRIGONOMETRIC = ("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh")


class NotSmooth(Exception):
    """The expression has a kink or a jump in the variable."""


@lru_cache(maxsize=4096)
def derivative(expr: Expr, variable: Expr) -> Expr:
    if variable not in symbols_of(expr):
        return sympy.S.Zero
    if expr == variable:
        return sympy.S.One
    if expr.is_Add:
        return sum_of(*(derivative(term, variable) for term in expr.args))
    moving = [(place, arg) for place, arg in enumerate(expr.args) if variable in symbols_of(arg)]
    if expr.is_Mul:
        args = expr.args
        return sum_of(*(product_of(*args[:k], derivative(arg, variable), *args[k + 1 :]) for k, arg in moving))
    if isinstance(expr, sympy.exp):
        return product_of(expr, derivative(expr.exp, variable))
    if isinstance(expr, sympy.log):
        return quotient_of(derivative(expr.args[0], variable), expr.args[0])
    if expr.is_Pow:
        base, exponent = expr.args
        lower = sum_of(exponent, sympy.S.NegativeOne)
        partials = (product_of(*((expr, ln_of(base)) if k else (exponent, raised_to(base, lower)))) for k, _ in moving)
        return sum_of(*map(product_of, partials, (derivative(arg, variable) for _, arg in moving)))
    if isinstance(expr, Aggregate) and expr.op in ("sum", "mean") and len(moving) == 1 and moving[0][0] == 0:
        return expr.of(derivative(expr.body, variable))
    if type(expr).__name__ in (*_SMOOTH, *_TRIGONOMETRIC):
        return sum_of(*(expr.fdiff(k + 1) * derivative(arg, variable) for k, arg in moving))
    if isinstance(expr, Cdf) and not any(expr.fdiff(k + 1).has(sympy.Derivative) for k, _ in moving):
        return sum_of(*(expr.fdiff(k + 1) * derivative(arg, variable) for k, arg in moving))
    raise NotSmooth


def slope_in(expr: Expr, variable: Expr) -> Expr:
    """The derivative, between the kinks and jumps if there are any."""
    try:
        return derivative(expr, variable)
    except NotSmooth:
        return expr.diff(variable)


def jumps(expr: Expr, variable: Expr) -> bool:
    """Whether it may jump as the variable moves, so that the sign of its derivative does not make it monotone."""
    steps = [each.bound for each in expr.atoms(Cdf) if each.law.discrete]
    return any(
        part.has(variable) for part in (*expr.atoms(sympy.Piecewise, sympy.floor, sympy.ceiling, sympy.sign), *steps)
    )


@lru_cache(maxsize=4096)
def poles(expr: Expr) -> tuple[Expr, ...]:
    """Whatever must not be zero for the expression to be finite: under a logarithm, or in a denominator."""
    inner = tuple([pole for arg in expr.args for pole in poles(arg)])
    if isinstance(expr, sympy.log | sympy.gamma):
        is_gamma = isinstance(expr.args[0], sympy.gamma | sympy.factorial | sympy.binomial)
        return inner if is_gamma else (expr.args[0], *inner)
    return (expr.base, *inner) if expr.is_Pow and has_minus(expr.exp) else inner
