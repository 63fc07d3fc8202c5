"""Where the unknowns may lie: the model's facts as plain constraints, and those as bounds on one unknown."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.bridge import Aggregate, Expr, symbols_of
from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.logarithms import size
from symbayes.algebra.signs import Fact, Facts, holds, is_integer, sign
from symbayes.algebra.textbook import tidy
from symbayes.estimation.context import Decline, NoFeasiblePoint
from symbayes.estimation.side_conditions import SideConditions
from symbayes.estimation.transforms import INFINITE, as_polynomial


class Endpoint(NamedTuple):
    value: Expr
    closed: bool


@dataclass(frozen=True, slots=True)
class Interval:
    """Bounds of which none is known to imply another. `loose` are the constraints that give no bound."""

    lows: tuple[Endpoint, ...]
    highs: tuple[Endpoint, ...]
    loose: tuple[Fact, ...] = ()

    def towards(self, side: int) -> tuple[Endpoint, ...]:
        """The bounds met on the way up (1) or down (-1); infinity is an open one."""
        return (self.highs if side > 0 else self.lows) or (Endpoint(side * sympy.oo, False),)

    def end(self, side: int) -> Expr:
        return furthest(-side, [bound.value for bound in self.towards(side)])

    def whole(self, facts: Facts) -> "Interval":
        """With each bound moved in to a whole number."""

        def rounded(bound: Endpoint, side: int) -> Endpoint:
            value = side * bound.value
            if not is_integer(value, facts):
                value = sympy.floor(value) if bound.closed else sympy.ceiling(value)
            return Endpoint(side * (value if bound.closed else value - 1), True)

        return Interval(tuple(rounded(each, -1) for each in self.lows), tuple(rounded(each, 1) for each in self.highs))

    def reaches(self, side: int) -> bool:
        return any(bound.closed for bound in self.towards(side))

    def room(self) -> Iterator[Fact]:
        """What makes it hold a point."""
        for low in self.lows:
            for high in self.highs:
                yield Fact(high.value - low.value, ">=" if low.closed and high.closed else ">")


def furthest(side: int, values: Sequence[Expr]) -> Expr:
    """The greatest (1) or the least (-1)."""
    numbers = all(value.is_number for value in values)
    return values[0] if len(values) == 1 else (sympy.Max if side > 0 else sympy.Min)(*values, evaluate=numbers)


def is_linear(expr: Expr, unknowns: Collection[Expr]) -> bool:
    return expr.is_Symbol or all(
        core == 1 or core.is_Symbol for core in linear_parts(expr, unknowns.__contains__, powers=False)
    )


def interior(constraints: Iterable[Fact], unknowns: Collection[Expr], strict: bool = True) -> Iterator[Fact]:
    """A curved constraint may leave the region in pieces, so no sign is argued from it, nor from being whole."""
    for fact in constraints:
        if fact.op == "!=" or (fact.op != "integer" and is_linear(fact.expr, unknowns)):
            yield replace(fact, op=">") if strict and fact.op == ">=" else fact


def simplified(constraints: Iterable[Fact], conditions: SideConditions) -> list[Fact]:
    """The same region, by constraints without products where that can be done, and with none said twice."""
    kept: dict[tuple[Expr, str], Fact] = {}
    pending = sorted(on_unknowns(constraints, conditions), key=lambda fact: (size(fact.expr), fact.op != ">"))
    for last in (False, False, True):
        hard = []
        for fact in pending:
            plain = fact.expr.is_Symbol or (fact.op != "integer" and _has_plain_terms(fact.expr, conditions))
            parts = [fact] if plain else _without_products(fact, conditions.closed.plus(kept.values()), conditions)
            if parts is None and not last:
                hard.append(fact)
                continue
            for part in [fact] if parts is None else parts:
                if ">" in part.op and not is_linear(part.expr, conditions.unknowns):
                    part = _straightened(part, conditions.closed.plus(kept.values()), conditions)
                if part.op != ">=" or (part.expr, ">") not in kept:
                    kept.setdefault((part.expr, part.op), part)
                if part.op == ">":
                    kept.pop((part.expr, ">="), None)
        if not (pending := hard):
            break
        for first, second in combinations((each for each in hard if each.op in (">", ">=")), 2):
            total = factored(first.expr + second.expr)  # p q ≥ 0 and p (1 - q) ≥ 0 give p ≥ 0
            if _has_plain_terms(total, conditions):
                kept.setdefault((total, ">="), Fact(total, ">="))
    return list(kept.values())


def on_unknowns(constraints: Iterable[Fact], conditions: SideConditions) -> Iterator[Fact]:
    """Those with an unknown in them. The others become side conditions, or raise NoFeasiblePoint."""
    for fact in constraints:
        if not conditions.of_data(fact.expr):
            yield fact
            continue
        try:
            conditions.require(fact.expr, fact.op)
        except Decline:
            raise NoFeasiblePoint from None


def _straightened(fact: Fact, facts: Facts, conditions: SideConditions) -> Fact:
    """exp(λ) ≥ 1 as λ ≥ 0."""
    unknown, *others = symbols_of(fact.expr).intersection(conditions.unknowns)
    trial = SideConditions(conditions.context, facts, facts, conditions.unknowns)
    with suppress(Decline):
        if not others and (found := _bound(fact, unknown, trial)) and not trial.on_data:
            return replace(fact, expr=found[0] * (found[1] - unknown))
    return fact


def _has_plain_terms(expr: Expr, conditions: SideConditions) -> bool:
    parts = linear_parts(expr, lambda atom: atom in conditions.unknowns, powers=False)
    return bool(parts.keys() - {1}) and all(
        core == 1 or (core.is_Symbol and value.is_Rational) for core, value in parts.items()
    )


def _without_products(fact: Fact, facts: Facts, conditions: SideConditions) -> list[Fact] | None:
    if holds(fact, facts):
        return []
    if ">" not in fact.op:
        return [replace(fact, expr=factored(fact.expr))]
    for term in sympy.Add.make_args(fact.expr):
        scale, kinked = term.as_coeff_Mul()
        if isinstance(kinked, (sympy.Abs, sympy.Max) if scale < 0 else sympy.Min):  # it must hold for each branch
            branches = (kinked.args[0], -kinked.args[0]) if isinstance(kinked, sympy.Abs) else kinked.args
            return list(
                on_unknowns((replace(fact, expr=fact.expr - term + scale * each) for each in branches), conditions)
            )
    scale, found = factors(fact.expr)
    turn, left, zeros = sympy.sign(scale), [], []
    for factor, power in found:
        known = sign(factor, facts)
        if known.side or power % 2 == 0:
            turn *= (known.side or 1) ** abs(power)
            if not known.nonzero and power > 0 and fact.op == ">=" and conditions.context.is_assumed(fact):
                return None  # where this factor is 0, the others may have any sign
            if not known.nonzero and (power < 0 or fact.op == ">") and not conditions.of_data(factor):
                base = factor.base if factor.is_Pow else factor
                side = sign(base, facts).side or factor.is_Pow
                zeros.append(Fact(int(side) * base, ">", fact.source) if side else Fact(base, "!=", fact.source))
        else:
            left.append(Fact(factor, ">" if power < 0 else fact.op, fact.source))
    if data := [each.expr for each in left if conditions.of_data(each.expr)]:
        left = [each for each in left if each.expr not in data]
        try:
            conditions.require(product_of(*data) * (1 if left else turn))
        except Decline:
            return None
        turn = turn if left else 1
    if not left:
        return zeros if turn > 0 else None
    left[0] = replace(left[0], expr=turn * left[0].expr)
    if len(left) == 1:
        return [*zeros, *left]
    if len(left) == 2:  # both factors have one sign, and the facts may rule out the other
        for side in (1, -1):
            first, second = (replace(each, expr=side * each.expr) for each in left)
            if sign(second.expr, facts.assuming(-first.expr, ">=")).positive:
                return [*zeros, first, second]
    return None


def interval_of(unknown: Expr, constraints: Sequence[Fact], conditions: SideConditions, elsewhere: Facts) -> Interval:
    """`elsewhere` holds the facts that do not involve this unknown."""
    bounds: dict[int, list[Endpoint]] = {1: [], -1: []}
    loose = []
    for fact in constraints:
        if unknown not in symbols_of(fact.expr) or fact.op == "integer":
            continue
        try:
            if found := _bound(fact, unknown, conditions):
                side, value = found
                value = conditions.context.extreme("min" if side > 0 else "max", value, elsewhere)
                bounds[side].append(Endpoint(conditions.context.numbers_in(value), fact.op == ">="))
        except Decline:
            if fact.op == "!=" or not holds(fact, elsewhere.plus(each for each in constraints if each is not fact)):
                loose.append(fact)
    lows, highs = (_tightest(bounds[side], side, elsewhere) for side in (-1, 1))
    return Interval(lows, highs, tuple(loose))


def _bound(fact: Fact, unknown: Expr, conditions: SideConditions) -> tuple[int, Expr] | None:
    """Whether the constraint is an upper (1) or a lower (-1) bound, and where."""
    if fact.op not in (">", ">="):
        raise Decline
    transform, coefficients = as_polynomial(fact.expr, unknown, conditions)
    if max(coefficients) != 1 or not sign(coefficients[1], conditions.inside).side:
        raise Decline
    side = conditions.side(coefficients[1])
    level = -coefficients[0] / coefficients[1]
    if transform.positive and not sign(level, conditions.closed).nonnegative:
        raise Decline
    value = transform.inverse(level)
    if value in INFINITE or value == sympy.zoo:
        if side < 0:
            raise Decline
        return None
    return -side * transform.direction, value if value.is_Atom else tidy(value, conditions.closed)


def _tightest(bounds: list[Endpoint], side: int, facts: Facts) -> tuple[Endpoint, ...]:
    def implies(first: Endpoint, second: Endpoint) -> bool:
        gap = sign(side * (second.value - first.value), facts)
        return gap.positive or (gap.nonnegative and (second.closed or not first.closed))

    kept = list(dict.fromkeys(bounds))
    for bound in list(kept):
        if isinstance(top := bound.value, Aggregate) and top.op == "max" and side < 0:
            mirror = Endpoint(-top.taking("min", top.body), bound.closed)
            if mirror in kept:
                kept = [each for each in kept if each not in (bound, mirror)]
                kept.append(Endpoint(top.of(abs(top.body)), bound.closed))
    for bound in list(kept):
        if any(other != bound and implies(other, bound) for other in kept):
            kept.remove(bound)
    return tuple(kept)
