"""Common denominators and factors, on SymPy's polynomial rings. Whatever is not rational counts as a variable."""

from fractions import Fraction
from functools import lru_cache
from math import isqrt, lcm, prod
from typing import Any, TypeAlias

import sympy
from sympy.polys.rings import PolyRing

from symbayes.algebra.arithmetic import difference_of, opposite_of, product_of, quotient_of, raised_to, sum_of
from symbayes.algebra.bridge import Expr

Polynomial: TypeAlias = Any
_Product: TypeAlias = tuple[int | Fraction, dict[Polynomial, int]]

_RING_STEP = 8  # a ring is slow to build, so few sizes are used
_HIGHEST_POWER = 64  # a bracket to a higher power is not multiplied out
_LARGEST_FACTORED = 40  # terms in a polynomial that is linear in no variable


@lru_cache(maxsize=4096)
def factors(expr: Expr, whole: frozenset[Expr] = frozenset()) -> tuple[Expr, tuple[tuple[Expr, int], ...]]:
    """`expr` as a rational number times polynomials to whole powers, negative for the denominator.

    The number is 0 exactly when the expression is zero as a rational function. Parts in `whole` count as variables.
    """
    variables: dict[Expr, None] = {}
    _find_variables(expr, variables, whole)
    ring = _ring(len(variables))
    try:
        scale, powers = _product(expr, dict(zip(variables, ring.gens, strict=False)), ring)
    except ZeroDivisionError:
        return sympy.S.One, ((sympy.nan, 1),)
    found = tuple((_expression(polynomial, list(variables)), power) for polynomial, power in powers.items() if power)
    return sympy.Rational(scale.numerator, scale.denominator), found if scale else ()


def factored(expr: Expr) -> Expr:
    scale, found = factors(expr)
    return product_of(scale, *(raised_to(factor, power) for factor, power in found))


@lru_cache(maxsize=4096)
def squares_in(expr: Expr) -> frozenset[Expr]:
    """The squared brackets of a rational expression, whose sign is lost when they are multiplied out."""
    if expr.is_Pow and expr.exp == 2 and expr.base.is_Add:
        return frozenset((expr,))
    rational = expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer)
    return frozenset().union(*map(squares_in, expr.args if rational else ()))


def is_zero(expr: Expr) -> bool:
    """A second pass sees what the first multiplied out, such as sqrt(a)^2 = a."""
    scale, found = factors(expr)
    return scale == 0 or any(
        power > 0 and (factor.is_Add or factor == 0) and factors(factor)[0] == 0 for factor, power in found
    )


def _ring(variables: int) -> PolyRing:
    """One with room for so many."""
    size = variables // _RING_STEP * _RING_STEP + _RING_STEP
    return _SMALLEST_RING if size == _RING_STEP else _ring_of(*(f"v{k}" for k in range(size)))


@lru_cache(maxsize=256)
def _ring_of(*names: str | Expr) -> PolyRing:
    return PolyRing(names, sympy.ZZ)


_SMALLEST_RING = _ring_of(*(f"v{k}" for k in range(_RING_STEP)))


@lru_cache(maxsize=4096)
def _as_powers(expr: Expr) -> tuple[tuple[Expr, int], ...]:
    """Whole powers of simpler things, so that exp(-2u) meets exp(u) and u^(k-1) meets u^k; empty for a variable."""
    if not (expr.is_Pow or isinstance(expr, sympy.exp)):
        return ()
    base, exponent = expr.base, expr.exp
    if exponent.is_Integer and base != sympy.E:
        return ((base, int(exponent)),) if abs(exponent) <= _HIGHEST_POWER or not base.is_Add else ()
    shift, rest = exponent.as_coeff_Add()
    whole = shift.p // shift.q if shift.is_Rational and expr.is_Pow else 0
    if whole:
        return ((base, whole), (raised_to(base, difference_of(exponent, sympy.Integer(whole))), 1))
    times, unit = exponent.as_coeff_Mul(rational=True)
    if rest.is_Add and rest.could_extract_minus_sign():
        times, unit = sympy.S.NegativeOne, opposite_of(exponent)
    if times.p == 1 or abs(times.p) > _HIGHEST_POWER:
        return ()
    return ((raised_to(base, quotient_of(unit, sympy.Integer(times.q))), times.p),)


def _find_variables(expr: Expr, found: dict[Expr, None], whole: frozenset[Expr]) -> None:
    parts = expr.args if expr.is_Add or expr.is_Mul else [base for base, _ in _as_powers(expr) if expr not in whole]
    for part in parts:
        _find_variables(part, found, whole)
    if not parts and not expr.is_Rational:
        found[expr] = None


def _product(expr: Expr, variables: dict[Expr, Polynomial], ring: PolyRing) -> _Product:
    if expr.is_Rational:
        return expr.p if expr.q == 1 else Fraction(expr.p, expr.q), {}
    if expr.is_Add:
        return _sum([_product(term, variables, ring) for term in expr.args], ring)
    if expr in variables:
        return 1, {variables[expr]: 1}
    scale: int | Fraction = 1
    powers: dict[Polynomial, int] = {}
    for base, power in [(factor, 1) for factor in expr.args] if expr.is_Mul else _as_powers(expr):
        inner_scale, inner = _product(base, variables, ring)
        if inner_scale != 1:
            scale *= inner_scale if power == 1 else Fraction(inner_scale) ** power
        for polynomial, count in inner.items():
            powers[polynomial] = powers.get(polynomial, 0) + count * power
    return scale, powers


def _sum(terms: list[_Product], ring: PolyRing) -> _Product:
    """What the terms share, denominators included, stays in factors; only the rest is multiplied out."""
    seen = {polynomial: None for _, powers in terms for polynomial in powers}
    shared = {each: least for each in seen if (least := min(powers.get(each, 0) for _, powers in terms))}
    denominator = lcm(*(scale.denominator for scale, _ in terms))
    total = ring.zero
    for scale, powers in terms:
        term = ring.ground_new(int(scale * denominator))
        for polynomial in {**powers, **shared}:
            if power := powers.get(polynomial, 0) - shared.get(polynomial, 0):
                term *= polynomial if power == 1 else polynomial**power
        total += term
    if not total:
        return 0, {}
    content, found = _split(total)
    for polynomial, power in found.items():
        shared[polynomial] = shared.get(polynomial, 0) + power
    return content if denominator == 1 else Fraction(content, denominator), shared


def _split(polynomial: Polynomial) -> tuple[int, dict[Polynomial, int]]:
    ring = polynomial.ring
    content = int(polynomial.content()) * (1 if polynomial.LC > 0 else -1)
    lowest = tuple(map(min, zip(*polynomial, strict=True)))
    found = {ring.gens[k]: power for k, power in enumerate(lowest) if power}
    if len(polynomial) == 1:
        return content, found
    rest = ring.zero.new({ring.monomial_ldiv(term, lowest): value // content for term, value in polynomial.items()})
    for divisor in _divisors(rest):
        while not (division := rest.div(divisor))[1]:
            rest, found[divisor] = division[0], found.get(divisor, 0) + 1
    if rest != 1:
        found[rest] = 1
    return content, found


def _divisors(polynomial: Polynomial) -> list[Polynomial]:
    """Candidates for proper factors. If only one factor can hold v, the others divide every coefficient in v."""
    ring, columns = polynomial.ring, list(zip(*polynomial, strict=True))
    degrees = [*map(max, columns)]
    in_one_factor = [k for k, degree in enumerate(degrees) if degree == 1] or [
        k for k, degree in enumerate(degrees) if degree == 2 and _has_irrational_roots(polynomial, k)
    ]
    if sides := [(columns[k].count(power), k, power) for k in in_one_factor for power in (degrees[k], 0)]:
        count, k, power = min(sides)
        side = ring.zero.new({term: value for term, value in polynomial.items() if term[k] == power})
        return [] if count == 1 else [each for each in _split(side)[1] if len(each) > 1]
    if len(polynomial) > _LARGEST_FACTORED:
        return []
    used = _ring_of(*(name for name, column in zip(ring.symbols, columns, strict=True) if any(column)))
    return [each.set_ring(ring) * (1 if each.LC > 0 else -1) for each, _ in polynomial.set_ring(used).factor_list()[1]]


def _has_irrational_roots(quadratic: Polynomial, k: int) -> bool:
    """Whether its discriminant in the variable k is no square, at one value of the others."""
    coefficients = [0, 0, 0]
    for term, value in quadratic.items():
        coefficients[term[k]] += int(value) * prod((2 * j + 3) ** power for j, power in enumerate(term) if j != k)
    c, b, a = coefficients
    return (discriminant := b * b - 4 * a * c) < 0 or isqrt(discriminant) ** 2 != discriminant


def _expression(polynomial: Polynomial, variables: list[Expr]) -> Expr:
    terms = (
        product_of(sympy.Integer(value), *(raised_to(variables[k], power) for k, power in enumerate(term) if power))
        for term, value in polynomial.items()
    )
    return sum_of(*terms)
