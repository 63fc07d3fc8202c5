"""Rounded numbers for display."""

from decimal import ROUND_HALF_UP, Context, Decimal, Inexact
from fractions import Fraction

from symbayes.syntax.tree import Neg, Node, Num, Rel, node
from symbayes.syntax.walk import literal


def decimal(value: Fraction | float, significant: int = 4) -> Node:
    """`value` rounded, as a number that prints as a decimal. Whole digits are kept up to 10^15."""
    top, bottom = Fraction(value).as_integer_ratio()
    if (whole := abs(top) // bottom) < 10**15:
        significant = max(significant, len(str(whole)) + 1)
    context = Context(prec=significant, rounding=ROUND_HALF_UP)
    rounded = context.divide(Decimal(abs(top)), Decimal(bottom))
    if not context.flags[Inexact]:
        rounded = rounded.normalize(context)
    digits = format(rounded, "f" if -5 < rounded.adjusted() < 15 else "e").replace("e+", "e")
    number = Num(Fraction(*rounded.as_integer_ratio()), digits)
    return Neg(number) if top < 0 else number


def with_decimal(chain: Rel, value: Fraction | float, significant: int = 4) -> Rel:
    """Ends a chain with `= 0.3` or `≈ 0.3795`; a whole number is left as it is."""
    if isinstance(value, Fraction) and value.denominator == 1:
        return chain
    shown = decimal(value, significant)
    exact = isinstance(value, Fraction) and value == literal(shown)
    return Rel((*chain.terms, shown), (*chain.ops, "=" if exact else "≈"))


def as_decimal(number: Fraction) -> Node:
    """A level such as 0.975: as a decimal if that is exact, and otherwise as a fraction."""
    rounded = decimal(number, 12)
    return rounded if literal(rounded) == number else node(number)
