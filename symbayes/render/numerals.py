"""Decimals for a problem that was typed in decimals. The algebra holds 497.2 as 2486/5."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from math import prod
from typing import TypeVar

from symbayes.model.problem import Problem, asked_in
from symbayes.syntax.decimals import decimal
from symbayes.syntax.printing import unicode
from symbayes.syntax.records import with_formulas
from symbayes.syntax.tree import ONE, Alias, Call, Div, Mul, Node, Num, Pow, Rel, multiply
from symbayes.syntax.walk import literal, names, walk

T = TypeVar("T")

_DIGITS = 8  # significant ones, of a decimal that the problem does not have
_UNREADABLE = 10**9  # a denominator past which the rounded value is enough
_OF_MEASUREMENTS = 20  # likewise, where the data are in decimals
_LOOKED_AT = 60  # values of a sample
_WITH_A_LEVEL = ("Confidence", "Credible", "WaldInterval", "Test", "Power", "SampleSize")


class Numerals:
    def __init__(self, problem: Problem) -> None:
        typed = [each for formula in _typed(problem) for each in walk(formula)]
        self.decimals = {each.value for each in typed if isinstance(each, Num) and each.digits and each.value % 1}
        measured = {each for each in _data(problem) if each % 1 and _exactly(each)}
        self.decimals |= measured
        self.unreadable = _OF_MEASUREMENTS if measured and problem.model else _UNREADABLE
        self.decimals |= {1 - each for each in self.decimals if each < 1}
        self.fractions = {literal(each) for each in typed if isinstance(each, Div)} - {None}

    def as_typed(self, record: T) -> T:
        return with_formulas(record, self._formula) if self.decimals else record

    def _formula(self, whole: Node) -> Node:
        if not isinstance(whole, Rel):
            return self._side(whole)
        terms = [self._side(whole.terms[0])]
        ops: list[str] = []
        for op, term in zip(whole.ops, map(self._side, whole.terms[1:]), strict=True):
            if op == "≈" and ops[-1:] == ["="] and (literal(terms[-1]) or Fraction()).denominator > self.unreadable:
                terms[-1], ops[-1] = term, op
            elif op != "=" or literal(term) is None or unicode(term) != unicode(terms[-1]):
                terms.append(term)
                ops.append(op)
        return Rel(tuple(terms), tuple(ops))

    def _side(self, side: Node) -> Node:
        """Arithmetic is all in decimals, if it can be. Among symbols only fifths and what was typed are."""
        ratios = [value for each in walk(side) if isinstance(each, Div | Num) and (value := literal(each))]
        is_arithmetic = not (self.fractions or names(side)) and all(map(_exactly, ratios))

        has_endless = any(each.numerator == 1 and not _exactly(each) for each in ratios)  # as in 1/10 + 1/12

        def in_decimals(value: Fraction) -> Node | None:
            if value in self.fractions or not value % 1 or (has_endless and value.numerator == 1):
                return None
            if value in self.decimals:
                return _exactly(value)
            is_wanted = is_arithmetic or (value.denominator % 5 == 0 and not self.fractions)
            return _exactly(value, _DIGITS) if is_wanted else None

        def changed(part: Node) -> Node:
            match part:
                case Pow(base, exponent) if literal(exponent) is not None:
                    return Pow(changed(base), exponent)
                case Mul((half, *rest)) if literal(half) == Fraction(1, 2) and not (is_arithmetic or _has_number(rest)):
                    return Mul((half, *map(changed, rest)))
                case Alias(short, meaning):
                    return Alias(changed(short), meaning)
                case Num(value, None):
                    return in_decimals(value) or part
                case Div(top, bottom):
                    (above, over), (below, under) = _coefficient(top), _coefficient(bottom)
                    is_ratio = below > 1 and (over == under == ONE or (above > 1 and above / below in self.decimals))
                    if is_ratio and (number := in_decimals(above / below)):
                        return number * changed(over) / changed(under)
            return part.map(changed)

        return changed(side)


def _has_number(factors: list[Node]) -> bool:
    return any(isinstance(each, Pow) and literal(each.base) is not None for each in factors)


def _typed(problem: Problem) -> Iterator[Node]:
    """A level such as 0.95 says nothing of how the problem's numbers are written."""
    yield from (*problem.facts, *problem.definitions.values(), *(law.written for law in problem.laws))
    for asked in (each for goal in problem.goals for each in asked_in(goal)):
        yield asked.args[0] if isinstance(asked, Call) and asked.name in _WITH_A_LEVEL else asked


def _data(problem: Problem) -> Iterator[Fraction]:
    for given in (*problem.data.values(), *problem.summaries.values()):
        values = islice(given, _LOOKED_AT) if isinstance(given, tuple | list) else (given,)
        yield from (abs(each) for each in values if isinstance(each, Fraction))


def _exactly(value: Fraction, digits: int = 17) -> Node | None:
    rounded = decimal(value, digits)
    return rounded if literal(rounded) == value else None


def _coefficient(product: Node) -> tuple[Fraction, Node]:
    """Its whole numbers multiplied together, and the rest."""
    factors = product.factors if isinstance(product, Mul) else (product,)
    whole = [each for each in factors if isinstance(each, Num) and not each.digits]
    if whole[1:]:  # arithmetic that a step is showing
        return Fraction(1), product
    return Fraction(prod(each.value for each in whole)), multiply(each for each in factors if each not in whole)
