"""Arithmetic that stays exact until it cannot, and refuses numbers that are too large to work with."""

from __future__ import annotations

import math
import threading
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from itertools import groupby
from typing import Any, TypeAlias

from mpmath.ctx_mp import MPContext
from mpmath.libmp import from_rational, round_nearest, to_rational

from symbayes.limits import LIMITS
from symbayes.syntax.decimals import decimal
from symbayes.syntax.evaluation.environment import Undefined, Unevaluable, Value
from symbayes.syntax.tree import INFINITY, Div, Group, Name, Node, Text, node

MP = MPContext()  # private, so that a user's `mpmath.mp.dps` and ours never meet
MP.dps = 50
Real = MP.mpf
Number: TypeAlias = Any  # a Fraction or a Real

ZERO, ONE = Fraction(0), Fraction(1)
NOISE_BITS = 145  # a result this far below its operands is rounding error
_BITS_PER_DIGIT = math.log2(10)
_LARGEST_EXPONENT = Real(10) ** 100


class _Absorptions(threading.local):
    """How often a term has been too small to count in full, as in `1 + exp(-99)`. Cancellation may then show noise."""

    count = 0


ABSORPTIONS = _Absorptions()


def real(number: Number) -> Number:
    if type(number) is Real:
        return number
    if isinstance(number, Fraction | int):
        return MP.make_mpf(from_rational(number.numerator, number.denominator, MP.prec, round_nearest))
    raise Unevaluable("a number is needed")


@lru_cache(maxsize=1024)
def integer(number: int) -> Fraction:
    """Making a Fraction takes longer than most arithmetic on it."""
    return Fraction(number)


def as_number(result: Value) -> Number:
    """An event counts as its indicator."""
    return Fraction(result) if isinstance(result, bool) else result


def exact(number: Number) -> Fraction:
    if isinstance(number, Fraction):
        return number
    number = moderate(real(number))
    return Fraction(*map(int, to_rational(number._mpf_)))  # with gmpy2 installed, mpmath's integers are not Python's


def moderate(number: Number) -> Number:
    """Guards the operations whose cost grows with a number's size."""
    if type(number) is Real and number:
        if MP.isinf(number):
            raise Undefined("an infinite value")
        LIMITS.require("digits", min(abs(MP.mag(number)), 10**15) / _BITS_PER_DIGIT, "A number has too many digits")
    return number


def whole(number: Number) -> int | None:
    """The integer that `number` is, up to rounding error."""
    if type(number) is Fraction:
        top, bottom = number.as_integer_ratio()
        return top if bottom == 1 else None
    if MP.isinf(real(number)) or 0 < abs(number) < 0.5:
        return None
    nearest = int(MP.nint(moderate(number)))
    return nearest if MP.mag(number - nearest) < -NOISE_BITS + 20 else None


def total(terms: Iterable[Number], less: Iterable[Number] = ()) -> Number:
    """The sum of the `terms`, `less` that of some others."""
    top, bottom, inexact = 0, 1, []
    for sign, group in ((1, terms), (-1, less)):
        for term in group:
            if type(term) is not Fraction:
                inexact.append(real(term) if sign > 0 else -real(term))
                continue
            above, below = term.as_integer_ratio()
            if below == bottom:
                top += sign * above
            else:
                common = math.gcd(bottom, below)
                top, bottom = top * (below // common) + sign * above * (bottom // common), bottom // common * below
    if not inexact:
        return _ratio(top, bottom)
    if top:
        inexact.append(real(_ratio(top, bottom)))
    result = _defined(MP.fsum(inexact))
    sizes = [MP.mag(term) for term in inexact if term] or [0]
    if min(sizes) < max(sizes) - 55:
        ABSORPTIONS.count += 1
    # What is left of terms that cancel is zero, so that results can be compared by relative error alone.
    return MP.zero if MP.mag(result) < max(sizes) - NOISE_BITS else result


def product(factors: Iterable[Number]) -> Number:
    """An exact zero wins over infinity: `0*log(0)` is 0, as `0^0` is 1."""
    top, bottom, inexact = 1, 1, None
    for factor in factors:
        if type(factor) is Fraction:
            above, below = factor.as_integer_ratio()
            top, bottom = top * above, bottom * below
        else:
            inexact = real(factor) if inexact is None else inexact * real(factor)
    if inexact is None or not top:
        return _ratio(top, bottom)
    return _defined(inexact if top == bottom else inexact * top / bottom)


def quotient(top: Number, bottom: Number) -> Number:
    if not bottom:
        raise Undefined("division by zero")
    if type(top) is Fraction and type(bottom) is Fraction:
        return top / bottom
    return _defined(real(top) / real(bottom))


def power(base: Number, exponent: Number) -> Number:
    if not exponent:
        return ONE
    if not base:
        return quotient(ONE, base) if real(exponent) < 0 else ZERO
    if type(base) is Fraction and type(exponent) is Fraction:
        times, degree = exponent.as_integer_ratio()
        if (root := base if degree == 1 else _root(base, degree)) is not None:
            top, bottom = root.as_integer_ratio()
            if (max(top.bit_length(), bottom.bit_length()) - 1) * abs(times) <= LIMITS.digits * _BITS_PER_DIGIT:
                return root**times
        size = real(exponent) * MP.log10(abs(real(base)))
        LIMITS.require("digits", size, "A power has too many digits")
    base = real(base)
    if MP.mag(real(exponent)) > 20 and base > 0:
        return exponential(product((exponent, MP.log(base))))
    if (count := whole(exponent)) is not None:
        LIMITS.require("digits", abs(count) // 100, "A power has too many digits")
        return base**count
    if base < 0:
        raise Undefined("a fractional power of a negative number")
    return _defined(base ** real(exponent))


def exponential(number: Number) -> Number:
    if not number:
        return ONE
    number = real(number)
    if number < -_LARGEST_EXPONENT:
        return MP.zero
    if _LARGEST_EXPONENT < number < MP.inf:
        raise LIMITS.refuse("digits", "A power has too many digits")
    return MP.exp(number)


def as_node(result: Value, significant: int = 6) -> Node:
    """A value as it would be written: a short fraction exactly, any other number as a decimal."""
    if hasattr(result, "tolist"):  # a column or a matrix
        result = tuple(row[0] if len(row) == 1 else tuple(row) for row in result.tolist())
    if isinstance(result, dict) and isinstance(next(iter(result)), int):  # a sample of those
        result = tuple(result.values())
    if isinstance(result, dict):  # an array, row by row
        rows = groupby(result.items(), lambda pair: pair[0][:1])
        result = result[()] if () in result else tuple({at[1:]: each for at, each in row} for _, row in rows)
    if isinstance(result, tuple):
        return Group("[]", tuple(as_node(each, significant) for each in result))
    if isinstance(result, bool):
        return Text(str(result).lower())
    if isinstance(result, str):
        return Name(result) if result.isidentifier() else Text(result)
    if real(result) < 0:
        return -as_node(-result, significant)
    if isinstance(result, Fraction) and max(result.numerator, result.denominator) < 10**9:
        return node(result) if result.denominator == 1 else Div(node(result.numerator), node(result.denominator))
    return INFINITY if MP.isinf(real(result)) else decimal(exact(result), significant)


def _ratio(top: int, bottom: int) -> Number:
    if bottom == 1 and top.bit_length() < 64:
        return integer(top)
    if max(top.bit_length(), bottom.bit_length()) > 4 * LIMITS.digits * _BITS_PER_DIGIT:
        return Real(top) / bottom
    return Fraction(top, bottom)


def _root(base: Fraction, degree: int) -> Fraction | None:
    if base < 0 or max(base.numerator, base.denominator) > 2**50 or degree > 50:
        return None
    root = Fraction(round(base.numerator ** (1 / degree)), round(base.denominator ** (1 / degree)))
    return root if root**degree == base else None


def _defined(number: Number) -> Number:
    if MP.isnan(number):
        raise Undefined("an indeterminate form")
    return number
