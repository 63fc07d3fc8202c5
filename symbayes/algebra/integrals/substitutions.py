"""Changes of variable that may bring an integral to a standard shape. The new variable takes the old one's name."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import sympy
from sympy import exp, log, oo

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import factored
from symbayes.algebra.integrals.kernel import ONE, TWO, ZERO, Kernel, exponential
from symbayes.algebra.integrals.shapes import is_count
from symbayes.algebra.integrals.tidying import shortest, tidy
from symbayes.algebra.logarithms import power_of
from symbayes.algebra.signs import Facts, sign, strict_sign

# Where each function is monotone, and whether it rises.
_MONOTONE = {sympy.erf: (-oo, oo, 1), sympy.atan: (-oo, oo, 1), sympy.cos: (0, sympy.pi, -1)}


class Part(NamedTuple):
    body: Expr
    low: Expr
    high: Expr


def of_exponential(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """u = exp(k x + c), where that stands inside a bracket or another exponential."""
    x = kernel.variable
    inner = [each for part in (*kernel.powers, *kernel.exponent) for each in part.atoms(exp) if each.has(x)]
    line = kernel.line(min(inner, key=sympy.default_sort_key).args[0]) if inner else None
    if not line:
        return None
    c, k = line
    if not (way := strict_sign(k, facts)):
        return None
    ends = [exp(way * end) if end.is_infinite else exp(c + k * end) for end in (low, high)]
    body = kernel.shape.xreplace({x: (log(x) - c) / k})
    body = body.replace(exp, lambda argument: exponential(sympy.expand_mul(argument)))
    return (Part(body / (way * k * x), *ends[::way]),)


def of_logarithm(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """u = log x."""
    x = kernel.variable
    if not any(part.has(log(x)) for part in (*kernel.powers, *kernel.exponent)) or not sign(low, facts).nonnegative:
        return None
    return (Part(kernel.shape.xreplace({x: exp(x)}) * exp(x), -oo if low == 0 else log(low), log(high)),)


def of_power(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """u = x^k, where the brackets and the exponent know x only through that power."""
    x = kernel.variable
    found = [kernel.terms(parts) for parts in (kernel.exponent, *map(kernel.parts, kernel.brackets))]
    degrees = {degree for terms in found for degree in terms or ()} - {ZERO}
    if None in found or len(degrees) != 1 or ONE in degrees or not sign(low, facts).nonnegative:
        return None
    (k,) = degrees
    if not (way := strict_sign(k, facts)):
        return None
    ends = [oo**way if end == oo else oo**-way if end == 0 else end**k for end in (low, high)]
    body = kernel.with_power(x, ZERO).shape.replace(lambda part: part.is_Pow and part.args == (x, k), lambda _: x)
    return (Part(body * x ** factored((kernel.degree + 1 - k) / k) / (way * k), *ends[::way]),)


def to_vertex(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """Completes the square in a quadratic bracket."""
    x = kernel.variable
    for base, power in kernel.brackets.items():
        terms = kernel.terms(kernel.parts(base))
        if terms and terms.keys() - {0} == {1, 2}:
            vertex = factored(-terms[ONE] / (2 * terms[TWO]))
            square = shortest(terms.get(ZERO, ZERO) - terms[TWO] * vertex**2) + terms[TWO] * x**2
            body = kernel.with_power(base, ZERO).shape.xreplace({x: x + vertex}) * square**power
            return (Part(body, *(end if end.is_infinite else end - vertex for end in (low, high))),)
    return None


def from_zero(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """Measures from the finite end, or takes the two halves of the whole line apart."""
    x, body = kernel.variable, kernel.shape
    if low == -oo and high == oo:
        return (Part(body, ZERO, oo), Part(body.xreplace({x: -x}), ZERO, oo))
    if low == -oo:
        return (Part(body.xreplace({x: high - x}), ZERO, oo),)
    return None if low == 0 else (Part(body.xreplace({x: x + low}), ZERO, oo if high == oo else high - low),)


def of_bracket(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """u = c + d x, for the one bracket that cannot be multiplied out."""
    x = kernel.variable
    if len(kernel.brackets) != 1 or not (kernel.degree.is_Integer and kernel.degree > 0):
        return None
    ((base, power),) = kernel.brackets.items()
    if not (line := kernel.line(base)):
        return None
    c, d = line
    if not (way := strict_sign(d, facts)):
        return None
    ends = [way * end if end.is_infinite else c + d * end for end in (low, high)]
    body = kernel.with_power(base, ZERO).shape.xreplace({x: (x - c) / d}) * x**power
    return (Part(body / (way * d), *ends[::way]),)


def of_root(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """u = √x, where x stands to half an odd power."""
    x, degree = kernel.variable, kernel.degree
    if not (degree.is_Rational and degree.q == 2) or not sign(low, facts).nonnegative:
        return None
    body = kernel.with_power(x, ZERO).shape.xreplace({x: x**2})
    return (Part(2 * x ** (2 * degree + 1) * body, sympy.sqrt(low), sympy.sqrt(high)),)


def of_angle(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """x = s sin u under a half power of s² - x², and x = s tan u under one of s² + x²."""
    x, degree = kernel.variable, kernel.degree
    if len(kernel.brackets) != 1 or kernel.exponent or not is_count(degree):
        return None
    ((base, power),) = kernel.brackets.items()
    c, d, k = kernel.binomial(base) or (ZERO, ZERO, ZERO)
    if k != 2 or not (way := strict_sign(d, facts)) or not sign(c, facts).positive:
        return None
    cosines, s = 2 * power + 1 if way < 0 else -2 * power - 2 - degree, power_of(way * c / d, ONE / 2, facts)
    rooms = [ONE if way > 0 else factored(1 - (end / s) ** 2) for end in (low, high)]
    if not is_count(cosines) or not all(
        room.is_finite is not False and sign(room, facts).nonnegative for room in rooms
    ):
        return None
    slopes = (
        end if end.is_infinite else end / s / sympy.sqrt(room) if room != 0 else strict_sign(end, facts) * oo
        for end, room in zip((low, high), rooms, strict=True)
    )
    body = c**power * s ** (degree + 1) * sympy.sin(x) ** degree * sympy.cos(x) ** cosines
    return (Part(body, *map(sympy.atan, slopes)),)


def of_monotone(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """u = g(x) for a monotone g, where the integrand is g′ times a function of g."""
    x, u = kernel.variable, sympy.Dummy()
    body = kernel.shape.replace(sympy.tan, lambda angle: sympy.sin(angle) / sympy.cos(angle))
    for inner in sorted(body.atoms(*_MONOTONE), key=sympy.default_sort_key):
        (start, stop, direction), line = _MONOTONE[inner.func], kernel.line(inner.args[0])
        if not line or not (way := strict_sign(line[1], facts)):
            continue
        first, last = [way * end if end.is_infinite else line[0] + line[1] * end for end in (low, high)][::way]
        if stop != oo and not (first.is_number and last.is_number and start <= first and last <= stop):
            continue
        rest = (body / inner.diff(x)).xreplace({inner: u})
        if not (rest := rest.replace(exp, lambda power: exp(sympy.expand(power))).powsimp()).has(x):
            ends = [inner.func(first), inner.func(last)][::direction]
            return (Part(way * direction * rest.xreplace({u: x}), *ends),)
    return None


def of_base(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """u = g(x), where the integrand is g′ times a power of g, as the density of a sample's maximum is.

    g is a bracket, or the bracket over one of its terms, as 1 - e^(-x) is e^x - 1 over e^x.
    """
    x = kernel.variable
    for power in dict.fromkeys(each for each in kernel.brackets.values() if not each.is_Integer):
        alike = [base for base, own in kernel.brackets.items() if own == power]
        base = sympy.expand(product_of(*alike), power_exp=False)
        others = reduce(lambda rest, each: rest.with_power(each, ZERO), alike, kernel).shape
        terms = [term.as_independent(x, as_Add=False)[1] for term in base.args] if base.is_Add else []
        for divisor in (each for each in dict.fromkeys((ONE, *terms)) if terms and sign(each, facts).positive):
            g = sum_of(*(term / divisor for term in base.args))
            ends, slope = [g.xreplace({x: end}) for end in (low, high)], g.diff(x)
            if sympy.Tuple(*ends).has(oo, -oo, sympy.zoo, sympy.nan):
                continue
            rest = tidy(others * power_of(divisor, power, facts) / slope, facts)
            if (
                not rest.has(x)
                and (way := strict_sign(tidy(slope, facts), facts))
                and all(sign(each, facts).positive for each in alike)
            ):
                return (Part(way * rest * x**power, *ends[::way]),)
    return None


def in_exponentials(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> tuple[Part, ...] | None:
    """No change of variable: the hyperbolic functions by their definitions."""
    hyperbolic = (sympy.sinh, sympy.cosh, sympy.tanh)
    return (Part(kernel.shape.rewrite(hyperbolic, exp), low, high),) if kernel.shape.has(*hyperbolic) else None


_CHANGES = (
    in_exponentials,
    of_monotone,
    of_exponential,
    of_logarithm,
    of_power,
    to_vertex,
    from_zero,
    of_bracket,
    of_root,
    of_angle,
    of_base,
)


def substitutions(kernel: Kernel, low: Expr, high: Expr, facts: Facts) -> Iterator[tuple[Part, ...]]:
    for change in _CHANGES:
        if parts := change(kernel, low, high, facts):
            yield parts
