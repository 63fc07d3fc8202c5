"""For what has no standard shape: partial fractions, and a comparison test for divergence.

Partial fractions are taken only of small quotients with rational coefficients. Those end quickly, and their poles are
known exactly, so a value holds wherever the facts do and is never a principal value.
"""

from contextlib import suppress

import sympy
from sympy import oo
from sympy.integrals.rationaltools import ratint

from symbayes.algebra.arranging import NotExpressible, from_sympy
from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.integrals.kernel import ZERO, Kernel
from symbayes.algebra.integrals.worked import Diverges, Unworkable, Worked
from symbayes.algebra.signs import Facts, sign
from symbayes.syntax.printing import plain

_HIGHEST_DEGREE = 8


def refuse_heavy_ends(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> None:
    """Raises Diverges where the kernel is like x^p with p <= -1 at zero, or with p >= -1 at infinity."""
    inside = kernel.terms(kernel.exponent)
    brackets = [(kernel.terms(kernel.parts(base)), power) for base, power in kernel.powers.items()]
    if inside is None or not all(terms and all(k.is_number for k in terms) for terms, _ in brackets):
        return
    for reached, way, leading in ((low == 0, -1, min), (high == oo or low == -oo, 1, max)):
        if not reached or not all(sign(way * k, facts).negative for k in inside):
            continue
        heads = [(leading(terms), terms[leading(terms)], power) for terms, power in brackets if terms]
        if all(sign(coefficient, facts).nonzero for _, coefficient, _ in heads):
            order = sum((degree * power for degree, _, power in heads), ZERO)
            if sign(way * (order + 1), facts).nonnegative:
                raise Diverges("the integrand is too large towards " + ("infinity" if way > 0 else "zero"))


def refuse_growth(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> None:
    """Raises Diverges where a factor exp(c x) outgrows powers of x and of log x, and Unworkable where it may."""
    x = kernel.variable
    slower = {core: c for core, c in kernel.exponent.items() if core != x and core.as_base_exp()[0] != sympy.log(x)}
    degrees = kernel.terms(slower)
    if x not in kernel.exponent or degrees is None or not all(sign(1 - k, facts).positive for k in degrees):
        return
    if not all(base.is_polynomial(x) for base in kernel.powers):
        return
    slopes = [way * kernel.exponent[x] for way, end in ((1, high), (-1, low)) if end == way * oo]
    if any(sign(each, facts).positive for each in slopes) or (slopes[1:] and sign(slopes[0], facts).nonzero):
        raise Diverges("the exponential outgrows the tail")
    if growing := [each for each in slopes if not sign(each, facts).nonpositive]:
        where = f"{plain(from_sympy(growing[0]))} {'!=' if growing[1:] else '>'} 0"
        raise Unworkable(f"it does not exist where {where}, since the exponential outgrows the tail")


def rational_integral(body: Expr, x: Expr, low: Expr, high: Expr, facts: Facts) -> Worked | None:
    if (denominator := _denominator(body, x, low, high, widest=2)) is None:
        return None
    for pole in sympy.real_roots(denominator):
        gaps = [sign(gap, facts) for gap in (pole - low, high - pole) if not gap.has(oo)]
        if all(gap.nonnegative for gap in gaps):
            raise Diverges("the integrand has a pole in the range")
        if not any(gap.negative for gap in gaps):
            return None
    primitive = ratint(body, x, real=True).replace(sympy.log, lambda inner: sympy.log(abs(inner)))
    start, stop = (sympy.limit(primitive, x, end) if end.is_infinite else primitive.subs(x, end) for end in (low, high))
    return Worked(stop - start, kernel="partial fractions")


def rational_series(body: Expr, k: Expr, low: Expr, high: Expr, facts: Facts) -> Worked | None:
    """Each fraction 1/(k + r)^j is the difference of a polygamma function at k + r + 1 and at k + r."""
    if _denominator(body, k, low, high, widest=1) is None:
        return None
    value = ZERO
    for fraction in sympy.Add.make_args(sympy.apart(body, k)):
        scale, core = fraction.as_independent(k, as_Add=False)
        line, power = core.as_base_exp()
        if not power.is_negative or not sign(first := line.subs(k, low) / line.diff(k), facts).positive:
            return None
        order = -power - 1
        last = ZERO if high == oo else sympy.polygamma(order, first + high - low + 1)  # the digammas cancel at infinity
        value += (
            scale * line.diff(k) ** power * (-1) ** order * (last - sympy.polygamma(order, first)) / sympy.gamma(-power)
        )
    with suppress(NotExpressible):
        from_sympy(value)
        return Worked(value, kernel="partial fractions")
    return None


def _denominator(body: Expr, x: Expr, low: Expr, high: Expr, widest: int) -> Expr | None:
    """Of a small quotient, if none of its factors passes the `widest` degree. Raises Diverges for a heavy tail."""
    powers = (abs(each.exp) for each in body.atoms(sympy.Pow))
    if symbols_of(body) != {x} or not body.is_rational_function(x) or any(each > _HIGHEST_DEGREE for each in powers):
        return None
    top, bottom = (sympy.Poly(each, x) for each in sympy.cancel(body).as_numer_denom())
    if not (top.domain.is_ZZ or top.domain.is_QQ) or not bottom.domain.is_ZZ or bottom.degree() > _HIGHEST_DEGREE:
        return None
    if (low == -oo or high == oo) and top.degree() > bottom.degree() - 2:
        raise Diverges("what is added up is too large towards infinity")
    return bottom if all(factor.degree() <= widest for factor, _ in bottom.factor_list()[1]) else None
