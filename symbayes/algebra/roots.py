"""Small equations, solved by undoing one operation at a time or as a line or a quadratic."""

from collections.abc import Iterator
from typing import NamedTuple

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.integrals.kernel import ONE, ZERO, exponential
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, Facts, sign

_HALF_TURNS = 4  # to either side of 0, within which a wave's argument must lie


class Branch(NamedTuple):
    """One solution, and the relations under which it is one."""

    root: Expr
    conditions: tuple[Expr, ...] = ()


def roots(left: Expr, right: Expr, x: Expr, facts: Facts) -> list[Expr] | None:
    """Candidates that include every real solution of `left = right`, where only `left` holds x; or None."""
    found = branches(left, right, x, facts)
    return None if found is None else [each.root for each in found]


def branches(left: Expr, right: Expr, x: Expr, facts: Facts) -> list[Branch] | None:
    """The branches of the inverse of `left`, at `right`. The conditions leave out the points where two of them meet."""
    if left == x:
        return [Branch(right)]
    moving = [arg for arg in left.args if arg.has(x)]
    if len(moving) != 1:
        return _rational_roots(left - right, x, facts)
    if (sides := _undone(left, moving[0], right, facts)) is None:
        return None
    found = []
    for side, conditions in sides:
        if (inner := branches(moving[0], side, x, facts)) is None:
            return None
        found += [Branch(root, (*conditions, *more)) for root, more in inner]
    return found


def _undone(outer: Expr, inner: Expr, value: Expr, facts: Facts) -> list[Branch] | None:
    """What `inner` must be for the one operation on it to give the value."""
    if outer.is_Add:
        return [Branch(value - (outer - inner))]
    if outer.is_Mul:
        return [Branch(value / (outer / inner))]
    if isinstance(outer, sympy.log):
        return [Branch(exponential(value))]
    if isinstance(outer, sympy.exp) or (outer.is_Pow and inner == outer.exp):
        return [Branch(sympy.log(value) / sympy.log(outer.base), _positive(value))]
    if outer.is_Pow and outer.exp == -1:
        return [Branch(1 / value)]
    if outer.is_Pow:
        root = Branch(value ** (1 / outer.exp), _positive(value))
        if sign(inner, facts).nonnegative or (outer.exp.is_number and not outer.exp.is_Integer):
            return [root]
        if not outer.exp.is_Integer:
            return None  # it may be whole, and then a negative base counts too
        mirrored = value if outer.exp.is_even else -value
        return [root, Branch(-(mirrored ** (1 / outer.exp)), _positive(mirrored))]
    if isinstance(outer, sympy.atan):
        return [Branch(sympy.tan(value), _positive(sympy.pi / 2 + value, sympy.pi / 2 - value))]
    if isinstance(outer, sympy.erf):
        return [Branch(sympy.erfinv(value), _positive(1 + value, 1 - value))]
    return _angles(outer, inner, value, facts) if isinstance(outer, sympy.sin | sympy.cos | sympy.tan) else None


def _angles(wave: Expr, angle: Expr, value: Expr, facts: Facts) -> list[Branch] | None:
    """One in each half turn that the angle can reach."""
    shift = sympy.pi / 2 if isinstance(wave, sympy.cos) else ZERO

    def lies_beyond(turn: int, way: int) -> bool:
        return sign(way * (angle + shift - (turn + way * ONE / 2) * sympy.pi), facts).nonnegative

    if not (lies_beyond(-_HALF_TURNS, 1) and lies_beyond(_HALF_TURNS, -1)):
        return None
    turns = (k for k in range(1 - _HALF_TURNS, _HALF_TURNS) if not (lies_beyond(k, 1) or lies_beyond(k, -1)))
    if isinstance(wave, sympy.tan):
        return [Branch(k * sympy.pi + sympy.atan(value)) for k in turns]
    arcsine, reached = sympy.atan(value / sympy.sqrt(1 - value**2)), _positive(1 + value, 1 - value)
    return [Branch(k * sympy.pi + (-ONE) ** k * arcsine - shift, reached) for k in turns]


def _positive(*values: Expr) -> tuple[Expr, ...]:
    return tuple(sympy.Gt(each, ZERO, evaluate=False) for each in values)


def domain_of(value: Expr) -> Iterator[Fact]:
    """What keeps denominators, roots and logarithms in their domains."""
    if isinstance(value, sympy.log):
        yield Fact(value.args[0], ">")
    elif value.is_Pow and not value.exp.is_Integer:
        yield Fact(value.base, ">=" if value.exp.is_positive else ">")
    elif value.is_Pow and value.exp < 0:
        yield Fact(value.base, "!=")
    if value.is_Add or value.is_Mul or value.is_Pow or value.is_Function:
        for arg in value.args:
            yield from domain_of(arg)


def _rational_roots(gap: Expr, x: Expr, facts: Facts) -> list[Branch] | None:
    found: list[Branch] = []
    for factor, power in factors(gap)[1]:
        if power < 0 or not factor.has(x) or sign(factor, facts).nonzero:
            continue
        parts = linear_parts(factor, x.__eq__)
        c = parts.pop(ONE, ZERO)
        if parts.keys() == {x, x**2}:
            a, b = parts[x**2], parts[x]
            square = factored(b**2 - 4 * a * c)
            found += [Branch((-b + way * sympy.sqrt(square)) / (2 * a), _positive(square)) for way in (1, -1)]
            continue
        if inner := next((core for core in parts if parts.keys() == {core, core**2} and core.count(x) == 1), None):
            u = sympy.Dummy(real=True)
            for root, conditions in _rational_roots(parts[inner**2] * u**2 + parts[inner] * u + c, u, facts) or ():
                if (more := branches(inner, root, x, facts)) is None:
                    return None
                found += [Branch(each.root, (*conditions, *each.conditions)) for each in more]
            continue
        core = next(iter(parts))
        if len(parts) > 1 or core.count(x) > 1 or (more := branches(core, -c / parts[core], x, facts)) is None:
            return None
        found += more
    return found
