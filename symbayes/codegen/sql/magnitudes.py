"""Guards for PostgreSQL, which abandons a whole query at one overflow or underflow.

The sizes that each step of a formula can reach follow from those of the data. A step that could leave the range of
doubles gets a guard, which gives 0 for an underflow, as other databases do, and NULL for an overflow.
"""

import math
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from symbayes.syntax.tree import Add, Call, Choice, Div, Mul, Name, Neg, Node, Pow, Reduction, call, node
from symbayes.syntax.walk import literal

_LOWEST, _HIGHEST = -323, 308  # of doubles, as powers of 10
_FLUSHED, _CAPPED = -320, 296  # where the guards act
_DIGITS = 16
_MOST_ROWS = 12
_MODEST = 12  # a factor up to this size, or down to its inverse, needs only its partner guarded


class Sizes(NamedTuple):
    """A value is 0, or its size is from 10^low to 10^high and it is a multiple of some step above 10^grain."""

    low: float
    high: float
    grain: float
    nonnegative: bool = False

    @classmethod
    def of(cls, low: float, high: float, nonnegative: bool = False) -> "Sizes":
        return cls(max(low, _LOWEST), high, max(low - _DIGITS, _LOWEST), nonnegative)


_Guarded = tuple[Node, Sizes]
_ROWS = Sizes(0, _MOST_ROWS, 0, True)
_WAVE = -20  # no double is nearer than this to a multiple of pi/2


class Magnitudes:
    """For data that are 0, or of a size from 10^-reach to 10^reach."""

    def __init__(self, reach: int) -> None:
        self.reach, self.known = reach, dict[str, Sizes]()

    def define(self, name: str, value: Node, is_coefficient: bool = False) -> Node:
        """A fitted coefficient must keep to the data's own range, which spares each row the guards."""
        guarded, sizes = self.guarded(value)
        if is_coefficient and isinstance(value, Div) and max(-sizes.low, sizes.high) > 2 * self.reach:
            (top, _), bottom = map(self.guarded, value.children())
            divisor, _ = _bounded(bottom, _LOWEST + self.reach, _HIGHEST - self.reach)
            guarded = call("ratio_within", top, divisor, _ten(-self.reach), _ten(self.reach))
            sizes = Sizes.of(-self.reach, self.reach, sizes.nonnegative)
        self.known[name] = sizes
        return guarded

    def guarded(self, root: Node) -> _Guarded:
        if (number := literal(root)) is not None:
            size = math.log10(abs(number.numerator) or 1) - math.log10(number.denominator)
            return root, Sizes.of(size, size, number >= 0)
        match root:
            case Name(name):
                return root, self.known.get(name) or Sizes.of(-self.reach, self.reach)
            case Reduction("count"):
                return root, _ROWS
            case Reduction(op, body, span):
                body, sizes = _capped(self.guarded(body), _HIGHEST - _MOST_ROWS)
                if op == "median":
                    sizes = Sizes.of(sizes.grain - 1, sizes.high)
                return Reduction(op, body, span), _added([sizes], _MOST_ROWS) if op == "sum" else sizes
        parts = [self.guarded(each) for each in root.children()]
        match root:
            case Add():
                terms, each = zip(*(_capped(part, _HIGHEST - 2) for part in parts), strict=True)
                return Add(terms), _added([*each], math.log10(len(terms)))
            case Mul():
                return reduce(_product, parts)
            case Div():
                return _quotient(*parts)
            case Pow(_, exponent) | Call("root", (_, exponent)):
                base, sizes = _power(parts[0], literal(exponent) or Fraction(1))
                return Pow(base, exponent) if isinstance(root, Pow) else call("root", base, exponent), sizes
            case Call("power", _):
                logarithm, _ = _product(parts[1], (call("log", call("abs", parts[0][0])), Sizes.of(-_DIGITS, 3)))
                return call("power", parts[0][0], parts[1][0], logarithm), Sizes.of(-305, 305)
        changed = iter(part for part, _ in parts)
        return root.map(lambda _: next(changed)), _of_function(root, [sizes for _, sizes in parts])


def _of_function(root: Node, arguments: list[Sizes]) -> Sizes:
    if not arguments:
        return Sizes.of(0, 0)
    first = arguments[0]
    match root:
        case Neg() | Call("abs"):
            return first._replace(nonnegative=isinstance(root, Call))
        case Choice():
            arguments = arguments[::2]
        case Call("constant"):
            return first
        case Call("unless_zero"):
            return arguments[1]
        case Call("sqrt"):
            return Sizes.of(first.low / 2, first.high / 2, True)
        case Call("exp" | "cosh"):
            size = min(10 ** min(first.high, 3) / math.log(10), 305)
            return Sizes.of(-size, size, True)
        case Call("sign" | "floor" | "ceil"):
            return Sizes(0, max(first.high, 0) + 1, 0)
        case Call("log" | "log_or_minus_infinity" | "log_ratio" | "log_over_least"):
            return Sizes.of(-_DIGITS, 3)
        case Call("log1p" | "sin" | "cos" | "tan" | "atan" | "tanh" | "sinh" as name):
            return Sizes.of(min(first.low - 1, _WAVE), {"sinh": 305, "tan": -_WAVE, "log1p": 3}.get(name, 1))
    low, high, grain, signs = zip(*arguments, strict=True)
    return Sizes(min(low), max(high), min(grain), all(signs))


def _added(terms: list[Sizes], count: float) -> Sizes:
    """Terms that cancel leave a multiple of their least step."""
    grain, nonnegative = min(each.grain for each in terms), all(each.nonnegative for each in terms)
    low = min(each.low for each in terms) if nonnegative else grain
    return Sizes(low, max(each.high for each in terms) + count, grain, nonnegative)


def _ten(power: float) -> Node:
    return node(Fraction(f"{10 ** (power % 1):.6f}") * Fraction(10) ** math.floor(power))


def _capped(part: _Guarded, high: float) -> _Guarded:
    return _bounded(part, _LOWEST, high)


def _bounded(part: _Guarded, low: float, high: float, steps: int = 1) -> _Guarded:
    """0 below 10^low, and NULL above 10^high. The exponents are first rounded inwards, to so many `steps` in a unit."""
    (value, sizes), low, high = part, math.ceil(low * steps) / steps, math.floor(high * steps) / steps
    ends = [_ten(low)] * (sizes.low < low) + [_ten(high)] * (sizes.high > high)
    if ends:
        value = call("bounded" if ends[1:] else "flushed" if sizes.low < low else "capped", value, *ends)
    return value, sizes._replace(low=max(sizes.low, low), high=min(sizes.high, high))


def _fits(low: float, high: float) -> bool:
    return low >= _LOWEST and high <= _HIGHEST


def _is_modest(sizes: Sizes) -> bool:
    return sizes.high - sizes.low <= 2 * _MODEST


def _product(left: _Guarded, right: _Guarded) -> _Guarded:
    (u, a), (v, b) = left, right
    if not _fits(a.low + b.low, a.high + b.high):
        if _is_modest(b):
            u, a = _bounded(left, _LOWEST - b.low, _HIGHEST - b.high)
        elif _is_modest(a):
            v, b = _bounded(right, _LOWEST - a.low, _HIGHEST - a.high)
    low, high, nonnegative = a.low + b.low, a.high + b.high, a.nonnegative and b.nonnegative
    if not _fits(low, high):
        return call("product", u, v), Sizes.of(max(low, _FLUSHED), min(high, _CAPPED), nonnegative)
    return Mul((*(u.factors if isinstance(u, Mul) else (u,)), v)), Sizes.of(low, high, nonnegative)


def _quotient(top: _Guarded, bottom: _Guarded) -> _Guarded:
    (u, a), (v, b) = top, bottom
    if _is_modest(b):
        u, a = _bounded(top, _LOWEST + b.high, _HIGHEST + b.low)
    low, high, nonnegative = a.low - b.high, a.high - b.low, a.nonnegative and b.nonnegative
    if not _fits(low, high):
        return call("quotient", u, v), Sizes.of(max(low, _FLUSHED), min(high, _CAPPED), nonnegative)
    return Div(u, v), Sizes.of(low, high, nonnegative)


def _power(base: _Guarded, power: Fraction) -> _Guarded:
    value, sizes = base
    if power > 1:
        value, sizes = _bounded(base, _LOWEST / float(power), _HIGHEST / float(power), math.ceil(power / 10))
    elif power < 0 and max(-sizes.low, sizes.high) > (reach := math.floor(_HIGHEST / -power)):
        value, sizes = call("within", value, _ten(-reach), _ten(reach)), Sizes.of(-reach, reach)
    low, high = sorted((sizes.low * float(power), sizes.high * float(power)))
    return value, Sizes.of(low, high, sizes.nonnegative or power % 2 == 0)
