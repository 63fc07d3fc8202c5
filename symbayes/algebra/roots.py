"""Small equations, solved by undoing one operation at a time or as a line or a quadratic."""

from collections.abc import Iterator

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.integrals.kernel import ONE, ZERO, exponential
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, Facts, sign


def roots(left: Expr, right: Expr, x: Expr, facts: Facts) -> list[Expr] | None:
    """Candidates that include every real solution of `left = right`, where only `left` holds x; or None."""
    if left == x:
        return [right]
    moving = [arg for arg in left.args if arg.has(x)]
    if len(moving) != 1:
        return _rational_roots(left - right, x, facts)
    (inner,) = moving
    if left.is_Add:
        sides = [right - (left - inner)]
    elif left.is_Mul:
        sides = [right / (left / inner)]
    elif isinstance(left, sympy.exp):
        sides = [sympy.log(right)]
    elif isinstance(left, sympy.log):
        sides = [exponential(right)]
    elif left.is_Pow and inner == left.exp:
        sides = [sympy.log(right) / sympy.log(left.base)]
    elif left.is_Pow and (left.exp == -1 or not left.exp.is_Integer or sign(inner, facts).nonnegative):
        sides = [right ** (1 / left.exp)]
    elif left.is_Pow and left.exp.is_even:
        sides = [way * right ** (1 / left.exp) for way in (1, -1)]
    else:
        return None
    found = [roots(inner, side, x, facts) for side in sides]
    return None if None in found else [root for each in found for root in each or ()]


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


def _rational_roots(gap: Expr, x: Expr, facts: Facts) -> list[Expr] | None:
    found: list[Expr] = []
    for factor, power in factors(gap)[1]:
        if power < 0 or not factor.has(x) or sign(factor, facts).nonzero:
            continue
        parts = linear_parts(factor, x.__eq__)
        c = parts.pop(ONE, ZERO)
        if parts.keys() == {x, x**2}:
            a, b = parts[x**2], parts[x]
            found += [(-b + way * sympy.sqrt(factored(b**2 - 4 * a * c))) / (2 * a) for way in (1, -1)]
            continue
        core = next(iter(parts))
        if len(parts) > 1 or core.count(x) > 1 or (more := roots(core, -c / parts[core], x, facts)) is None:
            return None
        found += more
    return found
