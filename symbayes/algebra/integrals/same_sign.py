"""One step towards solving an inequality: simpler formulas that have the same sign, case by case."""

from typing import TypeAlias

import sympy

from symbayes.algebra.arithmetic import product_of, sum_of
from symbayes.algebra.bridge import Expr
from symbayes.algebra.factoring import factored, factors
from symbayes.algebra.integrals.kernel import ONE, ZERO
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Facts, is_integer, sign, strict_sign

Cases: TypeAlias = list[tuple[Expr, Expr]]  # each formula with its condition; the first that holds counts

_OTHERWISE = sympy.true


def same_sign(gap: Expr, x: Expr, facts: Facts) -> Cases | None:
    """Formulas with the sign of `gap` wherever it is defined. They and their conditions are nearer to linear in x."""
    scale, found = factors(gap)
    way, unsure = sympy.sign(scale), []
    for factor, power in sorted(found, key=lambda pair: pair[0].has(x)):
        if side := strict_sign(factor, facts):
            way *= side ** (power % 2)
        else:
            unsure.append((factor, 2 - power % 2))
    if not unsure:
        return [(way, _OTHERWISE)]
    (first, power), *others = unsure
    if others or power == 2 or not first.has(x):
        rest = way * product_of(*(factor**times for factor, times in others))
        return [(rest, _above(first)), ((-1) ** power * rest, _above(-first)), (ZERO, _OTHERWISE)]
    return _of_factor(linear_parts(way * first, x.__eq__), x, facts)


def _above(value: Expr, strictly: bool = True) -> Expr:
    return (sympy.Gt if strictly else sympy.Ge)(value, ZERO, evaluate=bool(value.is_Rational))


def _of_factor(parts: dict[Expr, Expr], x: Expr, facts: Facts) -> Cases | None:
    constant = parts.pop(ONE, ZERO)
    if len(parts) == 1:
        ((core, slope),) = parts.items()
        return _scaled(_against(core, factored(-constant / slope), x, facts), slope, constant, facts)
    if parts.keys() == {x, x**2}:
        vertex = factored(-parts[x] / (2 * parts[x**2]))
        square = _against((x - vertex) ** 2, factored(vertex**2 - constant / parts[x**2]), x, facts)
        return _scaled(square, parts[x**2], parts[x] * x + constant, facts)
    for core, slope in parts.items():
        if core.is_Pow and core.exp == ONE / 2 and (way := strict_sign(slope, facts)):
            rest = constant + sum_of(*(each * other for other, each in parts.items() if other != core))
            if rest.is_polynomial(x):
                return [(way * ONE, _above(way * rest)), (way * (slope**2 * core.base - rest**2), _OTHERWISE)]
    return None


def _scaled(cases: Cases | None, slope: Expr, without: Expr, facts: Facts) -> Cases | None:
    """Those of a multiple of the formula, which is `without` where the slope is 0."""
    if cases is None or (way := strict_sign(slope, facts)):
        return cases and [(way * each, case) for each, case in cases]
    signed = [(side * each, sympy.And(_above(side * slope), case)) for side in (1, -1) for each, case in cases]
    return [*signed, (without, _OTHERWISE)]


def _against(core: Expr, level: Expr, x: Expr, facts: Facts) -> Cases | None:
    """Of `core - level`, with the core's outermost operation undone."""
    if core == x:
        return [(x - level, _OTHERWISE)]
    inner = core.args[0]
    if isinstance(core, sympy.log):
        return [(inner - sympy.exp(level), _OTHERWISE)]
    if isinstance(core, sympy.exp) or (core.is_Pow and not inner.has(x)):
        return [
            *[(core.exp * sympy.log(core.base) - sympy.log(level), _above(level))] * (level != 0),
            (ONE, _OTHERWISE),
        ]
    if isinstance(core, sympy.atan):
        beyond = [(way * ONE, _above(-way * level - sympy.pi / 2, strictly=False)) for way in (1, -1)]
        return [*beyond, (ZERO if abs(level) == sympy.pi / 2 else inner - sympy.tan(level), _OTHERWISE)]
    if isinstance(core, sympy.floor | sympy.ceiling):
        way = 1 if isinstance(core, sympy.floor) else -1
        inner, level = way * inner, way * level
        low, high = (level if is_integer(level, facts) else each(level) for each in (sympy.ceiling, sympy.floor))
        return [(-way * ONE, _above(low - inner)), (way * ONE, _above(inner - high - 1, False)), (ZERO, _OTHERWISE)]
    if not core.is_Pow or core.exp.has(x) or not (way := strict_sign(core.exp, facts)):
        return None
    if not (core.exp.is_number or sign(inner, facts).nonnegative):
        return None  # the power may be whole, and then a negative base counts too
    root = level ** (1 / core.exp) if level != 0 else ZERO
    if way < 0:
        return None if core.exp.is_Integer else [(root - inner, _above(level)), (ONE, _OTHERWISE)]
    beneath = inner + (-level) ** (1 / core.exp) if core.exp.is_odd else ONE
    size = sympy.Abs(inner, evaluate=False) if core.exp.is_even else inner
    return [(size - root, _above(level, strictly=False)), (beneath, _OTHERWISE)]
