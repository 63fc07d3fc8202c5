"""Where an absolute value, a minimum, a maximum or a condition changes from one formula to another."""

from dataclasses import dataclass

import sympy
from sympy.core.relational import Relational

from symbayes.algebra.bridge import Expr
from symbayes.algebra.integrals.kernel import ONE, ZERO
from symbayes.algebra.integrals.worked import Unworkable
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Facts, sign

_KINKED = (sympy.Abs, sympy.sign, sympy.Min, sympy.Max, Relational)


@dataclass(frozen=True, slots=True)
class Kink:
    """An expression on each side of a point, and at it. With no point, the kink is out of range and all three agree."""

    point: Expr | None
    before: Expr
    at: Expr
    after: Expr


def first_kink(body: Expr, x: Expr, facts: Facts) -> Kink | None:
    kinked = (part for part in sympy.postorder_traversal(body) if isinstance(part, _KINKED) and part.has(x))
    if (part := next(kinked, None)) is None:
        return None
    gap, forms = _forms(part, x)
    below, level, above = (body.xreplace({part: form}) for form in forms)
    known = sign(gap, facts)
    if known.positive or known.negative:
        return Kink(None, *[above if known.positive else below] * 3)
    point, rising = crossing(gap, x, facts)
    return Kink(point, below, level, above) if rising else Kink(point, above, level, below)


def _forms(part: Expr, x: Expr) -> tuple[Expr, tuple[Expr, ...]]:
    """The quantity whose sign decides, and what the part is when that is negative, zero and positive."""
    if isinstance(part, Relational):
        return part.lhs - part.rhs, tuple(part.func(sympy.S(side), ZERO) for side in (-1, 0, 1))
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
