"""Where an absolute value, a minimum, a maximum or a condition changes from one formula to another."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import sympy
from sympy.core.relational import Relational

from symbayes.algebra.bridge import Aggregate, Expr, settled
from symbayes.algebra.integrals.kernel import ONE, ZERO
from symbayes.algebra.integrals.same_sign import same_sign
from symbayes.algebra.integrals.worked import Unworkable, fact_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Facts, holds, sign
from symbayes.syntax.relations import COMPARISONS

_KINKED = (sympy.Abs, sympy.sign, sympy.Min, sympy.Max, Relational)


@dataclass(frozen=True, slots=True)
class Kink:
    """An expression on each side of a point, and at it.

    With no point all three agree: the kink is out of range, or has been rewritten in simpler conditions.
    """

    point: Expr | None
    before: Expr
    at: Expr
    after: Expr


def first_kink(body: Expr, x: Expr, facts: Facts, within: Expr | None = None) -> Kink | None:
    """Of those in the body, or in the part of it that is `within`. One whose place can be found comes first."""
    hard: list[tuple[Expr, Expr, tuple[Expr, ...]]] = []
    for part in sympy.postorder_traversal(body if within is None else within):
        if not (isinstance(part, _KINKED) and part.has(x)):
            continue
        gap, forms = _forms(part, x)
        if hard and any(each.has(x) for each in gap.atoms(*_KINKED)):
            continue
        known = sign(gap, facts)
        if known.positive or known.negative:
            return Kink(None, *[settled(body, {part: forms[2 if known.positive else 0]})] * 3)
        try:
            point, rising = crossing(gap, x, facts)
        except Unworkable:
            hard.append((part, gap, forms))
            continue
        return Kink(point, *(settled(body, {part: form}) for form in forms[:: 1 if rising else -1]))
    for part, gap, forms in hard:
        if cases := same_sign(gap, x, facts):
            cases = list(_reachable(cases, facts))
            sides = [settled(body, {part: form}) for form in forms]
            return Kink(None, *[sympy.Piecewise(*((_by_sign(each, *sides), case) for each, case in cases))] * 3)
    if hard:
        raise Unworkable("symbayes cannot find where the formula changes")
    return None


def _reachable(cases: Iterable[tuple[Expr, Expr]], facts: Facts) -> Iterator[tuple[Expr, Expr]]:
    """The formula of a case that is never taken may have no real value."""
    for each, case in cases:
        truth = holds(fact_of(case), facts) if case.is_Relational else {sympy.true: True, sympy.false: False}.get(case)
        if truth is not False:
            yield each, sympy.true if truth else case
        if truth:
            return


def _by_sign(gap: Expr, below: Expr, level: Expr, above: Expr) -> Expr:
    if gap.is_Rational:
        return (below, level, above)[int(sympy.sign(gap)) + 1]
    sides = ((below, sympy.Lt(gap, ZERO, evaluate=False)), (above, sympy.Gt(gap, ZERO, evaluate=False)))
    return sympy.Piecewise(*(side for side in sides if side[0] != level), (level, True))


def _forms(part: Expr, x: Expr) -> tuple[Expr, tuple[Expr, ...]]:
    """The quantity whose sign decides, and what the part is when that is negative, zero and positive."""
    if isinstance(part, Relational):
        return part.lhs - part.rhs, tuple(
            sympy.S(COMPARISONS[part.rel_op.replace("==", "=")](side, 0)) for side in (-1, 0, 1)
        )
    if isinstance(part, sympy.sign):
        return part.args[0], (-ONE, ZERO, ONE)
    if isinstance(part, sympy.Abs):
        return part.args[0], (-part.args[0], -part.args[0], part.args[0])
    first = next(arg for arg in part.args if arg.has(x))
    others = [arg for arg in part.args if arg != first]
    other = others[0] if len(others) == 1 else part.func(*others, evaluate=False)
    return first - other, (other, other, first) if isinstance(part, sympy.Max) else (first, first, other)


def crossing(gap: Expr, x: Expr, facts: Facts) -> tuple[Expr, bool]:
    """Where a monotone function of x is zero, and whether it rises."""
    parts = linear_parts(gap, x.__eq__)
    constant = parts.pop(ONE, ZERO)
    if len(parts) == 1:
        ((core, slope),) = parts.items()
        known, level = sign(slope, facts), -constant / slope
        if known.positive or known.negative:
            if core == x:
                return level, known.positive
            way: bool | None
            if isinstance(core, sympy.log):
                inner, way = core.args[0] - sympy.exp(level), True
            elif isinstance(core, sympy.exp) and sign(level, facts).positive:
                inner, way = core.args[0] - sympy.log(level), True
            elif (way := _power_rises(core, level, x, facts)) is not None:
                inner = core.base - (level and level ** (1 / core.exp))
            else:
                raise Unworkable("symbayes cannot find where the formula changes")
            point, rising = crossing(inner, x, facts)
            return point, (rising == way) == known.positive
    raise Unworkable("symbayes cannot find where the formula changes")


def _power_rises(core: Expr, level: Expr, x: Expr, facts: Facts) -> bool | None:
    if not core.is_Pow or core.exp.has(x) or not sign(core.base, facts).nonnegative:
        return None
    known, reached = sign(core.exp, facts), sign(level, facts)
    if known.positive and reached.nonnegative:
        return True
    return False if known.negative and reached.positive else None


def comparisons_in(expr: Expr) -> Iterator[Expr]:
    """In the order in which they are tested, so that a guard comes before what it guards."""
    if isinstance(expr, Relational):
        yield expr
    for arg in () if isinstance(expr, Relational | Aggregate) else expr.args:
        for part in arg.args[::-1] if expr.is_Piecewise else (arg,):
            yield from comparisons_in(part)
