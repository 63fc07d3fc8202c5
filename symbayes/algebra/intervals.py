"""Where a variable lies, as the tightest bounds that some relations put on it."""

from collections.abc import Iterable
from dataclasses import dataclass

import sympy
from sympy import oo

from symbayes.algebra.bridge import Expr, indicator, symbol, to_sympy
from symbayes.algebra.integrals import Unworkable
from symbayes.algebra.integrals.kinks import crossing
from symbayes.algebra.integrals.worked import fact_of, given
from symbayes.algebra.signs import Fact, Facts, holds, is_integer, sign
from symbayes.syntax.relations import without_membership
from symbayes.syntax.tree import Call, Group, Node, Pow, Rel
from symbayes.syntax.walk import rewrite

_FEW = 64  # values that are worth listing


@dataclass(frozen=True, slots=True)
class Range:
    """Where a variable lies. `restriction` is 1, or an indicator for what is more than a bound."""

    low: Expr
    high: Expr
    restriction: Expr = sympy.S.One
    values: tuple[Expr, ...] = ()  # all of them, where they were listed

    @property
    def few_values(self) -> tuple[Expr, ...]:
        """Of a discrete variable: those that are listed, or the whole numbers of a short range. Otherwise none."""
        is_short = self.low.is_Integer and self.high.is_Integer and self.high - self.low < _FEW
        return tuple(self.values or (map(sympy.Integer, range(self.low, self.high + 1)) if is_short else ()))

    @property
    def is_bounded(self) -> bool:
        return not (self.low.is_infinite or self.high.is_infinite)


def as_symbol(variable: Node, expr: Expr) -> tuple[Expr, Expr]:
    """One symbol for the variable, and `expr` in that symbol."""
    if not isinstance(variable, Pow):
        return to_sympy(variable), expr
    square = symbol("_square")
    return square, expr.xreplace({to_sympy(variable.base): sympy.sqrt(square)})


def range_of(variable: Node, relations: Iterable[Node], facts: Facts, discrete: bool = False) -> Range:
    """The tightest bounds that the relations put on the variable. Those that do not mention it are passed over."""
    x, _ = as_symbol(variable, sympy.S.One)
    lows, others = [sympy.S.Zero] * isinstance(variable, Pow), []
    highs: list[Expr] = []
    for relation in (relations := tuple(relations)):
        match relation:
            case Rel((member, Group("{}", items)), ("in",)) if member == variable:
                rest = (each for each in relations if each != relation)
                return _listed(variable, tuple(map(to_sympy, items)), rest, facts)
    for relation in (rewrite(each, without_membership) for each in relations):
        if isinstance(relation, Call) or not (condition := as_symbol(variable, to_sympy(relation))[1]).has(x):
            continue
        bounds = _bounds(condition, x, given(facts, *(sympy.Ge(x, low, evaluate=False) for low in lows)))
        for point, below in bounds:
            if discrete and not point.is_infinite:
                point = _whole_end(point, below, condition.rel_op in ("<", ">"), facts)
            (lows if below else highs).append(point)
        if not bounds and (discrete or not isinstance(condition, sympy.Ne)):
            others.append(condition)
    low, high = tightest(lows, 1, facts), tightest(highs, -1, facts)
    anywhere = symbol("_anywhere")  # the facts speak of the variable itself, and may include these very relations
    bounded = inside(anywhere, Range(low, high), facts, discrete) if others else facts
    moved = {each: fact_of(each) for each in others if each.is_Relational}
    needless = {each for each, f in moved.items() if holds(Fact(f.expr.xreplace({x: anywhere}), f.op), bounded)}
    others = [each for each in others if each not in needless]
    return Range(low, high, indicator(*others))


def _whole_end(point: Expr, below: bool, strict: bool, facts: Facts) -> Expr:
    """The last whole number that a bound allows."""
    if not is_integer(point, facts):
        point = sympy.floor(point) if below == strict else sympy.ceiling(point)
    return point + strict * (1 if below else -1)


def _listed(variable: Node, values: tuple[Expr, ...], relations: Iterable[Node], facts: Facts) -> Range:
    """A relation that some of the values may fail, such as a bound from the data, becomes the restriction."""
    x, _ = as_symbol(variable, sympy.S.One)

    def is_met(condition: Expr) -> bool:
        return condition == sympy.true or (condition.is_Relational and bool(holds(fact_of(condition), facts)))

    spelt = (rewrite(each, without_membership) for each in relations if not isinstance(each, Call))
    conditions = [each for relation in spelt if (each := as_symbol(variable, to_sympy(relation))[1]).has(x)]
    binding = (each for each in conditions if not all(is_met(each.xreplace({x: value})) for value in values))
    return Range(sympy.Min(*values), sympy.Max(*values), indicator(*binding), values)


def inside(x: Expr, where: Range, facts: Facts, discrete: bool = False) -> Facts:
    """The facts, with x within the bounds: strictly so, unless it is discrete."""
    kind = sympy.Le if discrete else sympy.Lt
    pairs = [pair for pair in ((where.low, x), (x, where.high)) if not any(side.is_infinite for side in pair)]
    return given(facts, *(kind(*pair, evaluate=False) for pair in pairs))


def _bounds(condition: Expr, x: Expr, facts: Facts) -> list[tuple[Expr, bool]]:
    """Each end point that an inequality sets, and whether x lies above it."""
    if not condition.is_Relational or condition.rel_op not in ("<", "<=", ">", ">="):
        return []
    larger, smaller = condition.gts, condition.lts
    if larger == oo or smaller == -oo:
        return [(-oo, True)]
    gaps = [larger - smaller]
    if isinstance(smaller, sympy.Abs) and not larger.has(x):
        gaps = [larger - smaller.args[0], larger + smaller.args[0]]
    try:
        return [crossing(gap, x, facts) for gap in gaps]
    except Unworkable:
        return []


def tightest(points: list[Expr], way: int, facts: Facts) -> Expr:
    """The greatest of some lower bounds (way 1), or the least of some upper bounds (way -1)."""
    kept: list[Expr] = []
    for point in points:
        if not point.is_infinite and not any(sign(way * (other - point), facts).nonnegative for other in kept):
            kept = [other for other in kept if not sign(way * (point - other), facts).nonnegative] + [point]
    if len(kept) > 1:
        return (sympy.Max if way > 0 else sympy.Min)(*kept, evaluate=False)
    return kept[0] if kept else -way * oo
