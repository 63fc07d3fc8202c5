"""A statistic with its law, standardised where that frees the law from the unknowns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

import sympy

from symbayes.algebra.bridge import Expr, Opaque, indicator, to_sympy
from symbayes.algebra.cases import Regions
from symbayes.algebra.integrals import Unworkable, fact_of, tidy
from symbayes.algebra.integrals.kernel import ZERO
from symbayes.algebra.intervals import Range, inside, range_of
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.logarithms import power_of
from symbayes.algebra.signs import Facts, sign
from symbayes.derivation.builder import Builder
from symbayes.derivation.context import Context
from symbayes.derivation.step import Step
from symbayes.distributions.distribution import Distribution, with_arguments
from symbayes.distributions.integration import added_up, expectation
from symbayes.distributions.quantiles import quantile_of
from symbayes.inference.levels import share
from symbayes.inference.testing.hypotheses import Restriction, unknowns_in
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.decimals import as_decimal
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import Alias, Call, Choice, Div, Name, Node, add, call, node, relation
from symbayes.syntax.walk import mentions, names, substitute

VARIABLE, _POINT = Name("_pivot"), Name("_point")
STANDARD_NORMAL = build_law(call("Normal", 0, 1), (VARIABLE,))


@dataclass(frozen=True, slots=True)
class Pivot:
    """(statistic - centre)/unit has the `law`, whatever the unknowns are. The unit is positive."""

    statistic: Expr
    centre: Expr
    unit: Expr
    law: Law
    way: int = 1  # 1 if large values speak for a large gap between the two sides of the hypothesis
    spread: Expr | None = None  # the standard deviation of the statistic, where the unit is an estimate of that
    named: Node | None = None  # the statistic as an estimate, such as b̂, where its formula is long
    named_unit: Node | None = None  # the standard error in the sample's standard deviation, as s/√n
    motive: tuple[Step, ...] = ()  # the steps that say why a test should use this statistic

    def at(self, context: Context, values: Restriction, facts: Facts, partly: bool = False) -> "Pivot":
        """Raises Unworkable if an unknown is left in it, unless it is to be fixed only `partly`."""

        def there(expr: Expr) -> Expr:
            return tidy(expr.xreplace(values), facts) if expr.has(*values) else expr

        law = self.law
        if law.is_named and mentions(law.written, [x.name for x in values]):
            law = build_law(with_arguments(law.written, lambda each: context.neat(there(each), facts)), law.variables)
        elif not law.is_named:
            law = law.map(lambda part: context.put(part, values))
        found = replace(self, centre=there(self.centre), unit=there(self.unit), law=law)
        if partly:
            return replace(found, spread=None if self.spread is None else there(self.spread))
        held = names(law.written, *law.support)
        if unknowns_in(context, found.centre + found.unit) or not {*held}.isdisjoint(context.model.unknown_names):
            raise Unworkable("its law depends on another unknown")
        return found

    def formula(self, context: Context, facts: Facts) -> Node:
        if self.centre == 0 and self.unit.is_Rational and self.unit.q > 1 and _has_short_name(self.statistic):
            return context.tree(self.statistic) / as_decimal(Fraction(self.unit.p, self.unit.q))  # (n − 1) s²/0.04
        if (self.centre == 0 and not is_symmetric(self.law)) or self.unit == 1:
            return context.neat((self.statistic - self.centre) / self.unit, facts)
        above = (self.named or context.neat(self.statistic, facts)) - context.neat(self.centre, facts)
        return above / self.shown_unit(context, facts)

    def shown_unit(self, context: Context, facts: Facts) -> Node:
        """A standard error is the root of one fraction, unless a known standard deviation stands in it."""
        if self.named_unit is not None:
            return self.named_unit
        if self.spread is None and not context.holds_data(self.unit):
            shares = sympy.Add.make_args(sympy.expand(self.unit**2))  # one for each sample
            if shares[1:] and any(each.exp == sympy.S.Half for each in self.unit.atoms(sympy.Pow)):
                return call("sqrt", add(context.neat(each, facts) for each in shares))
            return context.neat(self.unit, facts)
        return call("sqrt", context.neat(self.unit**2, facts))


@dataclass(frozen=True, slots=True)
class TestStatistic:
    """It has the `law` under the null hypothesis, or on its boundary."""

    formula: Node
    law: Law
    tail: int  # 1 if large values speak against the hypothesis, -1 if small ones do, and 0 if both do
    remark: Prose
    pivot: Pivot | None = None  # which gives its law elsewhere
    is_exact: bool = True
    reduce_ratio: Callable[[Builder], None] | None = None  # shows that the likelihood-ratio test is the one on it


def _has_short_name(statistic: Expr) -> bool:
    return any(isinstance(each.node, Alias) for each in statistic.atoms(Opaque))


def standardised(context: Context, statistic: Expr, line: Expr, law: Law, facts: Facts) -> tuple[Pivot, int]:
    """For a statistic that is a `line` in the law's variable. The sign says whether the pivot rises with it."""
    x = to_sympy(law.variable)
    if (slope := slope_of(line, x)) is None or not (way := sign(slope, facts).side):
        raise Unworkable("it is not linear in a variable with a known law")
    statistic, centre, unit = way * statistic, way * line.xreplace({x: ZERO}), way * slope
    law = replace(law.map(lambda part: substitute(part, {law.variable: VARIABLE})), variables=(VARIABLE,))
    if law.written.name in ("Normal", "Gamma", "ChiSquared"):
        y = to_sympy(VARIABLE)
        mean = expectation(y, law, facts).value
        variance = tidy(expectation(y**2, law, facts).value - mean**2, facts)
        if law.written.name == "Normal":
            centre, unit, law = centre + unit * mean, unit * power_of(variance, sympy.S.Half, facts), STANDARD_NORMAL
        else:
            freedom = context.neat(2 * mean**2 / variance, facts)
            unit, law = tidy(unit * variance / (2 * mean), facts), build_law(call("ChiSquared", freedom), (VARIABLE,))
    size = next((slope_of(centre, each) for each in unknowns_in(context, centre)), None)
    if law is STANDARD_NORMAL and size is not None and sign(size, facts).positive:  # x̄ - μ reads better than Σx - nμ
        statistic, centre, unit = (tidy(each / size, facts) for each in (statistic, centre, unit))
    return Pivot(statistic, centre, unit, law), way


def is_symmetric(law: Law) -> bool:
    return law.written == STANDARD_NORMAL.written or (law.written.name == "StudentT" and len(law.parameters) == 1)


def is_tabled(law: Law) -> bool:
    """Whether its tails are left as `cdf` and `quantile`, since they have no simpler formula."""
    return law.is_named and (law.discrete or law.written.name in ("Normal", "ChiSquared", "StudentT", "F"))


def tail_of(work: Builder, law: Law, op: str, value: Node, facts: Facts, is_inside: bool = False) -> Node:
    """P(variable op value), for any value unless it `is_inside` the support. Raises Unworkable."""
    context = work.context
    if is_tabled(law):
        is_shifted = law.discrete and op in ("<", ">=")
        below: Node = Call("cdf", (law.written, context.tree(to_sympy(value - 1)) if is_shifted else value))
        below = call("Phi", value) if law.written == STANDARD_NORMAL.written else below
        return below if "<" in op else 1 - below
    assert law.density is not None
    facts = facts.plus(Facts.of([*law.ranges, *[call("integer", _POINT)] * bool(law.wholeness)]).all)
    where, point, is_below = range_of(VARIABLE, law.support, facts, law.discrete), to_sympy(_POINT), "<" in op
    if where.values or where.restriction != 1:
        found = expectation(indicator(to_sympy(relation(VARIABLE, op, _POINT))), law, facts)
        return substitute(context.neat(Regions((point,), facts).flattened(found.value), facts), {_POINT: value})
    if law.discrete and "=" not in op:
        value = context.tree(to_sympy(value - 1 if is_below else value + 1))
    within, at = inside(point, where, facts, law.discrete), to_sympy(value)
    part = Range(where.low, point) if is_below else Range(point, where.high)
    mass = added_up(to_sympy(law.density), VARIABLE, part, law.discrete, within)
    work.prefer(map(fact_of, mass.conditions), within)
    formula = substitute(context.neat(tidy(mass.value, within), within), {_POINT: value})
    formula = formula if context.holds_data(at) or is_inside else context.neat(to_sympy(formula), facts)
    if (apart := sympy.expand(to_sympy(formula))).is_Add and len(apart.args) == 2 and 1 in apart.args:
        formula = context.tree(apart) if isinstance(formula, Div) else formula  # 1 − 19/(20 θⁿ)
    for way, end in () if is_inside else ((-1, where.high), (1, where.low)):
        if not (end.is_infinite or (known := sign(way * (at - end), facts)).nonnegative):
            beyond = node(int(is_below == (way < 0)))
            test = relation(value, ">=" if way > 0 else "<=", context.tree(end))
            formula = beyond if known.negative else Choice(formula, test, beyond)
    return formula


def quantile(work: Builder, law: Law, level: Node, facts: Facts) -> Node:
    """Raises Unworkable."""
    level = share(work, level)
    if is_tabled(law):
        return call("quantile", law.written, level)
    if law.discrete and names(law.density or level) != (VARIABLE.id,) and not law.listed(VARIABLE):
        raise Unworkable("the masses are not numbers that could be added up")
    return quantile_of(work, Distribution(law), level, facts.plus(Facts.of(law.ranges).all))
