"""Where a typed density is never negative: exactly, from its ends and turning points, or else on a grid."""

from collections.abc import Iterator
from contextlib import suppress

import sympy

from symbayes.algebra.arithmetic import sum_of
from symbayes.algebra.arranging import NotExpressible, from_sympy
from symbayes.algebra.bridge import Expr, symbols_of, to_sympy
from symbayes.algebra.factoring import factors
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.integrals.kinks import first_kink
from symbayes.algebra.intervals import Range
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.regions.line import real_roots
from symbayes.algebra.signs import Fact, Facts, essential, facts_in, holds, sign
from symbayes.algebra.textbook import relation_of
from symbayes.derivation.conditions import weakest
from symbayes.distributions.validity.draw import Draw, NotALaw
from symbayes.errors import LimitError
from symbayes.syntax.evaluation import Environment, Undefined, real, value
from symbayes.syntax.prose import Phrase, listed, say
from symbayes.syntax.relations import nonnegativity
from symbayes.syntax.tree import Node, equal

_MOST_LISTED = 300  # values of a mass function that are looked at one by one


def signed_parts(draw: Draw) -> list[Node]:
    """What must not be negative on the support: the density, and what stands in it under a root or a logarithm."""
    return [*(next(each.children()) for each in nonnegativity(draw.density)), draw.density]


def nonnegative_range(draw: Draw) -> list[Node] | None:
    """What the parameters must also satisfy for the density never to be negative. None if that cannot be worked out."""
    facts = draw.interior.plus(fact for each in draw.law.support for fact in facts_in(each))
    needed: list[Fact] = []
    try:
        for part in map(to_sympy, signed_parts(draw)):
            if sign(part, facts.plus(needed)).nonnegative:
                continue
            values: list[tuple[Expr, tuple[Node, ...]]] = [(part, ())]
            for variable, where, _ in draw.nested:
                values = [
                    (low, (equal(variable, from_sympy(point)), *at))
                    for each, at in values
                    for point, low in _extremes(each, to_sympy(variable), where, facts, draw.law.discrete)
                ]
            for low, at in values:
                if sign(low, draw.interior).negative:
                    raise negative_near(draw, listed(at))
                needed += _as_bounds(essential(low, draw.interior))
    except (Unworkable, NotExpressible):
        return None
    needed = [fact for fact in dict.fromkeys(needed) if not holds(fact, draw.interior)]
    if any(holds(fact, Facts.of(draw.allowed).plus(needed[:k])) is False for k, fact in enumerate(needed)):
        raise NotALaw(say("{} is negative on part of its support, whatever its parameters are.", draw.density))
    return [relation_of(fact, draw.interior) for fact in weakest(needed, draw.interior)]


def _as_bounds(expr: Expr) -> list[Fact]:
    """That `expr` is not negative: θ(1 - θ) ≥ 0 is better said as 0 ≤ θ ≤ 1."""
    if len(symbols_of(expr)) == 1 and expr.is_polynomial() and sympy.degree(expr, *symbols_of(expr)) == 2:
        (x,) = symbols_of(expr)
        if len(ends := sorted(real_roots(expr, x))) == 2 and expr.diff(x, 2).expand().is_negative:
            return [Fact(x - ends[0], ">="), Fact(ends[1] - x, ">=")]
    return [Fact(expr, ">=")]


def negative_near(draw: Draw, place: Phrase) -> NotALaw:
    reason = "{} is not a {}: it is negative on part of its support, as {} {}."
    return NotALaw(say(reason, draw.density, draw.noun, "at" if draw.law.discrete else "near", place))


def _extremes(expr: Expr, x: Expr, where: Range, facts: Facts, discrete: bool) -> list[tuple[Expr, Expr]]:
    """Points, each with a value, such that `expr` is nowhere negative exactly if none of the values is."""
    if where.restriction != 1 and not where.values:
        raise Unworkable("the support is no interval")
    low, high, expr = where.low, where.high, expr * where.restriction
    if where.values or (discrete and (high - low).is_Integer and high - low < _MOST_LISTED):
        found = [
            (point, expr.xreplace({x: point})) for point in where.values or (low + k for k in range(high - low + 1))
        ]
    elif not discrete and (kink := first_kink(expr, x, facts)):
        if kink.point is None:
            return _extremes(kink.at, x, where, facts, discrete)
        sides = [(kink.before, Range(low, kink.point)), (kink.after, Range(kink.point, high))]
        if not _lies_inside(kink.point, where, facts):
            sides = [(kink.after if sign(low - kink.point, facts).nonnegative else kink.before, where)]
        return [each for side, part in sides for each in _extremes(side, x, part, facts, discrete)]
    else:
        expr = essential(expr, facts)
        turns = [point for point in _turning_points(expr, x, where, facts) if _lies_inside(point, where, facts)]
        if discrete and turns:
            raise Unworkable("the least value may lie between whole numbers")
        found = [(end, _towards(expr, x, end)) for end in (low, *turns, high)]
    if any(each.has(sympy.nan, sympy.zoo, sympy.I, sympy.AccumBounds, sympy.Limit) for _, each in found):
        raise Unworkable("it has no value at one of these points")
    return found


def _lies_inside(point: Expr, where: Range, facts: Facts) -> bool:
    gaps = [sign(gap, facts) for gap in (point - where.low, where.high - point) if not gap.has(sympy.oo)]
    if not any(gap.nonpositive for gap in gaps) and not all(gap.nonnegative for gap in gaps):
        raise Unworkable("it is not known whether the point lies in the support")
    return not any(gap.nonpositive for gap in gaps)


def _turning_points(expr: Expr, x: Expr, where: Range, facts: Facts) -> Iterator[Expr]:
    for factor, _ in factors(expr.diff(x))[1]:
        if not factor.has(x) or sign(factor, facts).side:
            continue
        if symbols_of(factor) != {x} or symbols_of(where.low) or symbols_of(where.high):
            raise Unworkable("the turning points move with the parameters")
        if factor.is_polynomial(x):
            yield from real_roots(factor, x)
        elif (roots := sympy.solveset(factor, x, sympy.Interval(where.low, where.high))).is_FiniteSet:
            yield from roots
        else:
            raise Unworkable("the turning points have no closed form")


def _towards(expr: Expr, x: Expr, end: Expr) -> Expr:
    """Its value at an end, or something with the sign of its limit there."""
    if not end.is_infinite:
        return expr.xreplace({x: end})
    parts = linear_parts(expr, x.__eq__)
    if any(symbols_of(core) - {x} for core in parts):
        raise Unworkable("the limit depends on the parameters")
    limits = {core: sympy.limit(core, x, end) for core in parts}
    growing = [core for core, limit in limits.items() if limit.is_infinite]
    if growing[1:]:
        raise Unworkable("infinite terms may cancel")
    return sum_of(*(parts[core] * (sympy.sign(limits[core]) if growing else limits[core]) for core in growing or parts))


def negative_point(draw: Draw, env: Environment) -> Environment | None:
    """A point of the support at which the density is negative, at these values of the parameters."""
    for point in draw.grid(env):
        for part in signed_parts(draw):
            with suppress(Undefined, LimitError):
                if real(value(part, point)) < -1e-40:
                    return point
    return None
