"""The named functions and aggregates, on numbers."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from fractions import Fraction

from symbayes.limits import LIMITS
from symbayes.syntax.evaluation.comparing import order
from symbayes.syntax.evaluation.environment import Undefined, Value
from symbayes.syntax.evaluation.numbers import (
    MP,
    NOISE_BITS,
    ONE,
    ZERO,
    Number,
    Real,
    exact,
    exponential,
    integer,
    moderate,
    power,
    product,
    quotient,
    real,
    total,
    whole,
)

_HALF = Fraction(1, 2)


def _log(number: Number) -> Number:
    if number == 1:
        return ZERO
    if real(number) < 0:
        raise Undefined("the logarithm of a negative number")
    result = MP.log(real(number))
    return MP.zero if type(number) is Real and MP.mag(result) < -NOISE_BITS else result


def _floor(number: Number) -> Number:
    nearest = whole(number)
    return Fraction(math.floor(exact(number)) if nearest is None else nearest)


def _gamma(number: Number) -> Number:
    if type(number) is Fraction and abs(number) > 100:
        size = abs(real(number))
        LIMITS.require("digits", size * MP.log10(size / MP.e), "A factorial has too many digits")
    if type(number) is Fraction and number.denominator == 1 and number > 0:
        return Fraction(math.factorial(number.numerator - 1))
    return _smooth(MP.gamma)(number)


def _binomial(top: Number, bottom: Number) -> Number:
    m, k = whole(top), whole(bottom)
    if m is None or k is None or m < 0:
        return _smooth(MP.binomial)(top, bottom)
    if not 0 <= k <= m:
        return ZERO
    LIMITS.require("digits", min(k, m - k, 10**15) * math.log10(m + 1) / 2, "A binomial has too many digits")
    return Fraction(math.comb(m, k))


def _smooth(function: Callable[..., Number]) -> Callable[..., Number]:
    def applied(*args: Number) -> Number:
        reals = [real(arg) for arg in args]
        try:
            result = function(*(arg if MP.isinf(arg) else moderate(arg) for arg in reals))
        except (ValueError, ZeroDivisionError, OverflowError) as error:
            raise Undefined("a pole") from error
        if type(result) is not Real or MP.isnan(result):
            raise Undefined("no real value")
        return result

    return applied


def _periodic(function: Callable[[Number], Number]) -> Callable[[Number], Number]:
    def applied(number: Number) -> Number:
        result = _smooth(function)(number)
        return MP.zero if MP.mag(result) < min(0, MP.mag(real(number))) - NOISE_BITS else result

    return applied


def ranked(numbers: Iterable[Number]) -> list[Number]:
    numbers = list(numbers)
    if not numbers:
        raise Undefined("an empty sample")
    return sorted(numbers, key=None if all(type(each) is Fraction for each in numbers) else real)


def _mean(numbers: Iterable[Number]) -> Number:
    numbers = list(numbers)
    return quotient(total(numbers), integer(len(numbers)))


def _median(numbers: Iterable[Number]) -> Number:
    row = ranked(numbers)
    return _mean((row[(len(row) - 1) // 2], row[len(row) // 2]))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: _periodic(getattr(MP, name)) for name in ("sin", "cos", "tan")},
    **{name: _smooth(getattr(MP, name)) for name in ("atan", "tanh", "erf", "digamma")},
    "exp": exponential,
    "log": _log,
    "sqrt": lambda number: power(number, _HALF),
    "abs": lambda number: -number if order(number, ZERO) < 0 else number,
    "sign": lambda number: Fraction(order(number, ZERO)),
    "floor": _floor,
    "ceil": lambda number: -_floor(-number),
    "mod": lambda top, bottom: total((top, -product((bottom, _floor(quotient(top, bottom)))))),
    "gamma": _gamma,
    "factorial": lambda number: _gamma(total((number, ONE))),
    "binomial": _binomial,
    "trigamma": _smooth(lambda number: MP.psi(1, number)),
    "LambertW": _smooth(MP.lambertw),
    "Phi": _smooth(lambda number: MP.ncdf(max(-1e9, min(number, 1e9)))),
    "sinh": lambda number: product((_HALF, total((exponential(number), -exponential(-number))))),
    "cosh": lambda number: product((_HALF, total((exponential(number), exponential(-number))))),
    "min": lambda *numbers: ranked(numbers)[0],
    "max": lambda *numbers: ranked(numbers)[-1],
    "indicator": lambda condition: ONE if condition else ZERO,
    "integer": lambda number: whole(number) is not None,
}

AGGREGATES: dict[str, Callable[[Iterable[Value]], Value]] = {
    "sum": total,
    "integral": total,  # over the values of a finite variable, whose `pdf` is its mass
    "prod": product,
    "mean": _mean,
    "median": _median,
    "min": lambda numbers: ranked(numbers)[0],
    "max": lambda numbers: ranked(numbers)[-1],
    "joint": tuple,
    "all": all,
    "any": any,
}
