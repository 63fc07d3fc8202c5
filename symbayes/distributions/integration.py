"""Expectations and probabilities under one law, worked from its density."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import sympy
from sympy import oo

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.integrals import Diverges, Unworkable, Worked, fact_of, given, integral, series, tidy
from symbayes.algebra.integrals.kinks import crossing
from symbayes.algebra.linearity import by_linearity
from symbayes.algebra.signs import Fact, Facts, holds, sign
from symbayes.model.families.law import Law
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Call,
    Choice,
    Group,
    IndexRange,
    Name,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    add,
    call,
)
from symbayes.syntax.walk import names, rewrite, substitute


@dataclass(frozen=True, slots=True)
class Range:
    """Where a variable lies. `restriction` is 1, or an indicator for what is more than a bound."""

    low: Expr
    high: Expr
    restriction: Expr = sympy.S.One
    values: tuple[Expr, ...] = ()  # all of them, where they were listed

    @property
    def is_bounded(self) -> bool:
        return not (self.low.is_infinite or self.high.is_infinite)


@dataclass(frozen=True, slots=True)
class Moment:
    value: Expr
    conditions: tuple[Expr, ...]  # relations that the value needs and the facts do not give
    kernel: str  # the standard result used, in words: "the gamma integral"
    of: Expr
    law: Law
    range: Range | None  # None for a vector

    @property
    def written(self) -> Node:
        """The integral or sum that defines it."""
        order = names(self.law.written, *self.law.variables)
        of = from_sympy(self.of, order)
        if self.range is None or self.law.density is None:
            return Operator("E", (of,))
        return written_out(of * self.law.density, self.law.variable, self.range, self.law.discrete)


def expectation(expr: Expr, law: Law, facts: Facts) -> Moment:
    """E[expr], in the law's variables. Raises Diverges where it does not exist, and Unworkable."""
    expr = sympy.S(expr)
    if law.density is None:
        return Moment(tidy(_from_two_moments(expr, law), facts), (), "the given mean and variance", expr, law, None)
    if len(law.variables) > 1:
        value, kernel = _of_vector(expr, law)
        return Moment(tidy(value, facts), (), kernel, expr, law, None)
    where = range_of(law.variable, law.support, facts, law.discrete)
    found = _tidied(expr * to_sympy(law.density), law.variable, where, law.discrete, facts)
    return Moment(found.value, found.conditions, found.kernel, expr, law, where)


def probability(event: Expr, law: Law, facts: Facts) -> Moment:
    return expectation(indicator(event), law, facts)


def indicator(*events: Expr) -> Expr:
    return sympy.Piecewise((1, sympy.And(*events)), (0, True))


@lru_cache(maxsize=1024)
def _tidied(body: Expr, variable: Node, where: Range, discrete: bool, facts: Facts) -> Worked:
    found = added_up(body, variable, where, discrete, facts)
    return Worked(tidy(found.value, given(facts, *found.conditions)), found.conditions, found.kernel)


def added_up(body: Expr, variable: Node, where: Range, discrete: bool, facts: Facts) -> Worked:
    """The integral or sum of `body` over the range. The variable may be a square, such as sigma^2."""
    x, body = as_symbol(variable, body * where.restriction)
    if where.values:
        terms = sympy.Add(*(body.xreplace({x: value}) for value in where.values))
        if terms.has(sympy.zoo, sympy.nan):
            raise Diverges("a term of the sum is not finite")
        return Worked(terms, kernel="adding up the terms")
    return (series if discrete else integral)(body, x, where.low, where.high, facts)


def as_symbol(variable: Node, expr: Expr) -> tuple[Expr, Expr]:
    """One symbol for the variable, and `expr` in that symbol."""
    if not isinstance(variable, Pow):
        return to_sympy(variable), expr
    square = symbol("_square")
    return square, expr.xreplace({to_sympy(variable.base): sympy.sqrt(square)})


def written_out(body: Node, variable: Node, where: Range, discrete: bool) -> Node:
    """The integral or sum as a tree, in a letter of its own unless the variable's name will do."""
    order = names(body)
    body = rewrite(body * from_sympy(where.restriction, order), _as_indicator)
    if where.values:
        return add(substitute(body, {variable: from_sympy(value, order)}) for value in where.values)
    low, high = from_sympy(where.low, order), from_sympy(where.high, order)
    if isinstance(variable, Name) and variable.id.islower():
        letter = variable
    else:
        letters = ("k", "j", "m", "k1", "k2") if discrete else ("u", "v", "w", "u1", "u2")
        letter = Name(next(each for each in letters if each not in names(body, low, high)))
        root = {variable.base: call("sqrt", letter)} if isinstance(variable, Pow) else {}
        body = substitute(body, {variable: letter, **root})
    return Reduction("sum" if discrete else "integral", body, IndexRange(letter.id, low, high))


def _as_indicator(part: Node) -> Node:
    if isinstance(part, Choice) and (part.then, part.otherwise) == (ONE, ZERO):
        return call("indicator", part.condition)
    return part


def range_of(variable: Node, relations: Iterable[Node], facts: Facts, discrete: bool = False) -> Range:
    """The tightest bounds that the relations put on the variable. Those that do not mention it are passed over."""
    x, _ = as_symbol(variable, sympy.S.One)
    lows, others = [sympy.S.Zero] * isinstance(variable, Pow), []
    highs: list[Expr] = []
    for relation in relations:
        match relation:
            case Rel((member, Group("{}", items)), ("in",)) if member == variable:
                values = tuple(map(to_sympy, items))
                return Range(sympy.Min(*values), sympy.Max(*values), values=values)
        if isinstance(relation, Call) or not (condition := as_symbol(variable, to_sympy(relation))[1]).has(x):
            continue
        bounds = _bounds(condition, x, given(facts, *(sympy.Ge(x, low, evaluate=False) for low in lows)))
        for point, below in bounds:
            if discrete and condition.rel_op in ("<", ">"):
                point = sympy.floor(point) + 1 if below and point.is_number else point + 1 if below else point - 1
            (lows if below else highs).append(point)
        if not bounds and (discrete or not isinstance(condition, sympy.Ne)):
            others.append(condition)
    low, high = _tightest(lows, 1, facts), _tightest(highs, -1, facts)
    anywhere = symbol("_anywhere")  # the facts speak of the variable itself, and may include these very relations
    bounded = inside(anywhere, Range(low, high), facts, discrete) if others else facts
    moved = {each: fact_of(each) for each in others if each.is_Relational}
    needless = {each for each, f in moved.items() if holds(Fact(f.expr.xreplace({x: anywhere}), f.op), bounded)}
    others = [each for each in others if each not in needless]
    restriction = indicator(*others)
    if discrete:
        low, high = sympy.ceiling(low) if low.is_number else low, sympy.floor(high) if high.is_number else high
    return Range(low, high, restriction)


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


def _tightest(points: list[Expr], way: int, facts: Facts) -> Expr:
    kept: list[Expr] = []
    for point in points:
        if not point.is_infinite and not any(sign(way * (other - point), facts).nonnegative for other in kept):
            kept = [other for other in kept if not sign(way * (point - other), facts).nonnegative] + [point]
    if len(kept) > 1:
        return (sympy.Max if way > 0 else sympy.Min)(*kept, evaluate=False)
    return kept[0] if kept else -way * oo


def _from_two_moments(expr: Expr, law: Law) -> Expr:
    x, given = to_sympy(law.variable), {slot: to_sympy(value) for slot, value in law.parameters.items()}
    known = {sympy.S.One: sympy.S.One}
    if "mean" in given:
        known[x] = given["mean"]
        if "var" in given:
            known[x**2] = given["var"] + given["mean"] ** 2

    def moment(core: Expr) -> Expr:
        if core not in known:
            raise Unworkable("the law gives no more than a mean and a variance")
        return known[core]

    return by_linearity(expr, x.__eq__, moment)


def _of_vector(expr: Expr, law: Law) -> tuple[Expr, str]:
    """A power of a coordinate merges into the density and leaves one of the same kind. Counts keep their total."""
    assert law.density is not None
    xs, density = [to_sympy(variable) for variable in law.variables], to_sympy(law.density)
    factors = [factor.as_base_exp() for factor in sympy.Mul.make_args(density)]
    size = sympy.Dummy()
    if law.discrete:
        slots = [sympy.Mul(*(base ** power.diff(x) for base, power in factors if power.has(x))) for x in xs]
        expr = sympy.cancel(expr.xreplace({xs[-1]: size - sympy.Add(*xs[:-1])}))
    else:
        slots = [1 + sum(power for base, power in factors if base == x) for x in xs]

    def moment(core: Expr) -> Expr:
        powers = core.as_powers_dict() if core != 1 else {}
        ks = [sympy.S(powers.get(x, 0)) for x in xs]
        if powers.keys() - set(xs) or not all(k.is_Integer and k >= 0 for k in ks):
            raise Unworkable("symbayes works out only polynomials in a vector")
        if not law.discrete:
            return sympy.Mul(*map(sympy.rf, slots, ks)) / sympy.rf(sum(slots), sum(ks))
        ts = [sympy.Dummy() for _ in xs]
        generating = sum(p * sympy.exp(t) for p, t in zip(slots, ts, strict=True))
        derivative = (generating**size).diff(*zip(ts, ks, strict=True))
        return derivative.xreplace({generating: sympy.S.One}).xreplace(dict.fromkeys(ts, sympy.S.Zero))

    value = by_linearity(expr, xs.__contains__, moment).xreplace({size: to_sympy(add(law.variables))})
    return value, "the multinomial theorem" if law.discrete else "Dirichlet's integral"
