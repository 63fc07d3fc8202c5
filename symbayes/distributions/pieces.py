"""A law of one variable, in rising order: as the rows of a table, or as intervals with one formula each."""

from itertools import pairwise
from typing import NamedTuple

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, symbol, symbols_of, to_sympy
from symbayes.algebra.cases import Case, Regions, solved
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.intervals import Range, as_symbol, inside, range_of
from symbayes.algebra.logarithms import size
from symbayes.algebra.roots import roots
from symbayes.algebra.signs import Fact, Facts, sign
from symbayes.distributions.integration import at_value
from symbayes.model.families.law import Law
from symbayes.syntax.tree import Name

POINT = symbol("_point")  # the variable of a piece's formula, of which the problem's facts say nothing


class Row(NamedTuple):
    value: Expr
    mass: Expr


class Piece(NamedTuple):
    where: Range
    density: Expr  # in POINT


def _whole(law: Law, facts: Facts) -> Piece:
    if law.density is None:
        raise Unworkable("the law gives no more than a mean and a variance")
    where = range_of(law.variable, law.support, facts, law.discrete)
    x, density = as_symbol(law.variable, to_sympy(law.density))
    density = (density * where.restriction).xreplace({x: POINT})
    density = density.replace(lambda part: isinstance(part, sympy.Abs | sympy.Min | sympy.Max), _by_cases)
    return Piece(Range(where.low, where.high, values=where.values), density)


def _cases(whole: Piece, facts: Facts, discrete: bool) -> list[Case]:
    known = inside(POINT, whole.where, facts, discrete).plus([Fact(POINT, "integer")] * discrete)
    return Regions([POINT], known, [POINT] * (not discrete)).cases(whole.density)


def main_case(law: Law, facts: Facts) -> list[Fact]:
    """Where a density has cases in the constants, as that of X given X > a has, the conditions of the richest."""
    whole = _whole(law, facts)
    if whole.where.values or not whole.density.has(sympy.Piecewise):
        return []
    richest = max(_cases(whole, facts, law.discrete), key=lambda case: (len(symbols_of(case.value)), size(case.value)))
    return [fact for fact in richest.conditions if not fact.expr.has(POINT)]


def rows_in(law: Law, facts: Facts) -> list[Row] | None:
    """Of a law with a few values, which are numbers."""
    where, density = _whole(law, facts)
    values = where.few_values
    if not (law.discrete and values and all(each.is_number for each in values)):
        return None
    at = (
        density.xreplace({POINT: each}) if not density.has(sympy.Pow) else at_value(density, POINT, each)
        for each in values
    )
    return sorted(Row(value, mass) for value, each in zip(values, at, strict=True) if (mass := tidy(each, facts)) != 0)


def pieces_of(law: Law, facts: Facts) -> list[Piece]:
    """Those in which the density is not 0. Raises Unworkable where their order depends on the constants."""
    where, density = _whole(law, facts)
    if where.values:
        raise Unworkable("its values are not plain numbers")
    if not density.has(sympy.Piecewise):
        return [Piece(where, density)] if law.discrete else _between_zeros(Piece(where, density), facts)
    ends = [where.low <= POINT] * (not where.low.is_infinite) + [where.high >= POINT] * (not where.high.is_infinite)
    pieces = []
    for value, conditions in _cases(Piece(where, density), facts, law.discrete):
        bounds = (*ends, *(solved(fact, [POINT]) for fact in conditions))
        own = range_of(Name(POINT.name), map(from_sympy, bounds), facts, law.discrete)
        if own.restriction != 1 or not all(fact.expr.has(POINT) for fact in conditions):
            raise Unworkable("its density has cases that depend on the constants")
        if value != 0:
            pieces += [Piece(own, value)] if law.discrete else _between_zeros(Piece(own, value), facts)
    for first, second in pairwise(pieces):
        if not sign(second.where.low - first.where.high, facts).nonnegative:
            raise Unworkable("the order of its density's cases depends on the constants")
    return pieces


def _between_zeros(piece: Piece, facts: Facts) -> list[Piece]:
    """Cut where an even power touches 0, as x² does. The logarithm has a pole there, and the inverse a new branch."""
    where, density = piece
    powers = (each.as_base_exp() for each in sympy.Mul.make_args(density))
    for base in (base for base, power in powers if power.is_even and power > 0 and base.has(POINT)):
        for zero in roots(base, sympy.S.Zero, POINT, facts) or ():
            gaps = (gap for gap in (zero - where.low, where.high - zero) if not gap.has(sympy.oo))
            if zero.is_real and all(sign(gap, facts).positive for gap in gaps):
                halves = Range(where.low, zero), Range(zero, where.high)
                return [each for half in halves for each in _between_zeros(Piece(half, density), facts)]
    return [piece]


def _by_cases(kinked: Expr) -> Expr:
    if not kinked.has(POINT):
        return kinked
    first, *rest = kinked.args
    other = kinked.func(*rest) if rest else -first
    other = _by_cases(other) if rest[1:] else other
    is_first = (sympy.Le if isinstance(kinked, sympy.Min) else sympy.Ge)(first - other, 0, evaluate=False)
    return sympy.Piecewise((first, is_first), (other, True))
