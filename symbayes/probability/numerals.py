"""How the numbers of a problem are written: in its own style, and rounded only where they are too long to read."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import groupby
from typing import TypeGuard

import sympy

from symbayes.algebra.cdf import Cdf
from symbayes.algebra.integrals import tidy, with_phi
from symbayes.algebra.textbook import textbook
from symbayes.probability.credal.exact import Quantity, quantity, written
from symbayes.probability.credal.sample_space import SampleSpace
from symbayes.syntax.decimals import decimal, with_decimal
from symbayes.syntax.tree import Alias, Node, Num, Rel, node
from symbayes.syntax.walk import literal, walk

_LONGEST = 10**20  # denominator of an answer that is shown as a fraction
_LONGEST_ON_THE_WAY = 10**9
_LONGEST_AMONG_DECIMALS = 10**6
_EXACT_DIGITS = 8


class Fractions:
    """In the style of the `typed` statements."""

    def __init__(self, typed: Iterable[Node]) -> None:
        self.in_decimals = any(is_decimal(part) for each in typed for part in walk(each))

    def exactly(self, value: Quantity) -> Node:
        return written(value)

    def tree(self, value: Quantity) -> Node:
        """As a decimal, if the problem uses them and a short one is exact. A long fraction is shown rounded."""
        if self.in_decimals and isinstance(value, Fraction) and value.denominator > 1:
            rounded = decimal(value, _EXACT_DIGITS)
            if literal(rounded) == value:
                return rounded
        longest = _LONGEST_AMONG_DECIMALS if self.in_decimals else _LONGEST_ON_THE_WAY
        if isinstance(value, Fraction) and value.denominator > longest:
            return Alias(decimal(value), node(value))
        return self.exactly(value)

    def cell(self, meaning: Node, value: Quantity) -> Alias:
        shown = self.tree(value)
        return Alias(shown.shown if is_rounded(shown) else shown, meaning)

    def between(self, formula: Node, bounds: tuple[Quantity, Quantity] | None) -> Rel | None:
        """`low ≤ formula ≤ high`, without an infinite end."""
        low, high = ([] if each in (sympy.oo, -sympy.oo) else [self.tree(each)] for each in bounds or (sympy.oo,) * 2)
        return Rel((*low, formula, *high), ("<=",) * len(low + high)) if low or high else None

    def chain(self, *terms: Node, value: Quantity, shown: Node | None = None, final: bool = False) -> Rel:
        """The terms, then their value. A final value ends as a fraction and a decimal."""
        number, shown = approximately(value), shown or self.tree(value)
        if final and isinstance(value, Fraction) and value.denominator <= _LONGEST:
            shown = node(value)
            terms = terms[:-1] if any(map(is_rounded, walk(terms[-1]))) else terms
        steps = [list(same)[-1] for _, same in groupby((*terms, shown), _as_read)]
        chain = Rel(tuple(steps), tuple("≈" if any(map(is_rounded, walk(each))) else "=" for each in steps[1:]))
        if not final or number is None or is_rounded(shown):
            return chain
        return with_decimal(chain, number if isinstance(value, Fraction) else float(number))


class Numerals(Fractions):
    """Formulas too."""

    def __init__(self, space: SampleSpace) -> None:
        self.space = space
        super().__init__((*space.facts, *(law.written for law in space.laws.values())))
        self.in_decimals |= bool(space.loaded)

    def exactly(self, value: Quantity) -> Node:
        if isinstance(value, Fraction):
            return node(value)
        if value.has(sympy.erf):
            value = sympy.expand(with_phi(value, lambda z: self.exactly(quantity(sympy.expand(z)))))
            return written(value, self.space.problem.order)
        if value.has(Cdf):
            return written(tidy(value, self.space.known), self.space.problem.order)
        if value.is_number:
            return min(map(written, (sympy.expand(value), value)), key=lambda each: len(list(walk(each))))
        return textbook(value, self.space.known, self.space.problem.order)


def is_decimal(term: Node) -> bool:
    return isinstance(term, Num) and bool(term.digits)


def is_rounded(term: Node) -> TypeGuard[Alias]:
    return isinstance(term, Alias) and literal(term.meaning) is not None


def approximately(value: Quantity) -> Fraction | None:
    """None for a formula, and for a number that a float cannot hold."""
    if isinstance(value, Fraction):
        return value
    rounded = value.evalf(20, maxn=1000) if value.is_number and value.is_finite is not False else None
    return Fraction(str(rounded)) if rounded is not None and 1e-300 < abs(rounded) < 1e300 else None


def _as_read(term: Node) -> Node | Fraction:
    """A number in lowest terms reads the same however it is written."""
    if (number := literal(term)) is None:
        return term
    parts = [part.value for part in walk(term) if isinstance(part, Num)]
    return number if len(parts) == 1 or parts == [abs(number.numerator), number.denominator] else term
