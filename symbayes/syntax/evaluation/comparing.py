"""When two values count as equal."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

from symbayes.syntax.evaluation.environment import Value
from symbayes.syntax.evaluation.numbers import MP, Number, Real, real
from symbayes.syntax.tree import Alias, Neg, Node, Num

ROUNDING = 1e-32  # what survives of 50 digits after a long formula


def close(left: Value, right: Value, tolerance: float = 0) -> bool:
    """Fractions must be the same. Otherwise the error is relative, or within `tolerance` of an exact zero."""
    if isinstance(left, tuple) and isinstance(right, tuple):
        return len(left) == len(right) and all(close(a, b, tolerance) for a, b in zip(left, right, strict=True))
    kinds = {type(left), type(right)}
    if Real not in kinds or not kinds <= {Real, Fraction}:
        return bool(left == right)
    a, b = real(left), real(right)
    if abs((x := float(a)) - (y := float(b))) > (2 * tolerance + 1e-14) * max(abs(x), abs(y), 1):
        return False  # as most pairs are, which floats tell far sooner
    if MP.isinf(a) or MP.isinf(b):
        return bool(a == b)
    return bool(abs(a - b) <= (max(tolerance, ROUNDING) * max(abs(a), abs(b)) if a and b else tolerance))


def order(left: Number, right: Number, tolerance: float = 0) -> int:
    """-1, 0 or 1, as `left` is below, close to or above `right`."""
    if type(left) is Fraction and type(right) is Fraction:
        (a, b), (c, d) = left.as_integer_ratio(), right.as_integer_ratio()
        gap = a * d - c * b
        return (gap > 0) - (gap < 0)
    a, b = real(left), real(right)
    return 0 if close(a, b, tolerance) else -1 if a < b else 1


def written(number: Node) -> Num | None:
    """The digits of a number that stands alone, with or without a minus sign."""
    while isinstance(number, Neg | Alias):
        number = number.operand if isinstance(number, Neg) else number.meaning
    return number if isinstance(number, Num) else None


def last_place(number: Num) -> Fraction:
    """What a 1 in the last digit shown is worth: 1/1000 for `0.380` and for `38.0%`."""
    return Fraction(10) ** (int(_digits(number).as_tuple().exponent) - 2 * (number.digits or "").endswith("%"))


def rounds_to(truth: Number, shown: Node, significant: int = 2) -> bool:
    """Whether `shown` is `truth` exactly, or rounded to its digits, at least `significant`. A tie goes either way."""
    if isinstance(shown, Neg):
        return rounds_to(-truth, shown.operand, significant)
    number = written(shown)
    if number is None:
        return False
    if close(truth, number.value):
        return True
    if len(_digits(number).as_tuple().digits) < significant:
        return False
    half = last_place(number) / 2
    return order(number.value - half, truth) <= 0 <= order(number.value + half, truth)


def _digits(number: Num) -> Decimal:
    return Decimal(number.digits.rstrip("\\% ").replace(",", ".") if number.digits else number.value.numerator)
