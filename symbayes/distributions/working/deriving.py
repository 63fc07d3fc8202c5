"""A mean or a variance under one law, derived from the definition with each move shown."""

from contextlib import suppress
from dataclasses import dataclass

import sympy

from symbayes.algebra.bridge import Aggregate, Expr, names_in, to_sympy
from symbayes.algebra.expansions import Expander
from symbayes.algebra.integrals import Unworkable, fact_of, tidy
from symbayes.algebra.integrals.kernel import kernel_of
from symbayes.algebra.intervals import range_of
from symbayes.algebra.linearity import slope_of
from symbayes.algebra.signs import Facts
from symbayes.derivation.builder import chain
from symbayes.derivation.context import Context
from symbayes.derivation.step import Step
from symbayes.distributions.expectation import Mean, told
from symbayes.distributions.integration import Moment, expectation
from symbayes.distributions.space import Space
from symbayes.distributions.working.integrals import integral_moves
from symbayes.distributions.working.integrand import Integrand, Move
from symbayes.distributions.working.kernels import to_kernel
from symbayes.distributions.working.quoting import by_formula, in_two_moments, quotation
from symbayes.distributions.working.series import falling, is_short, series_moves
from symbayes.distributions.working.stretches import has_kink
from symbayes.model.families.law import Law
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Logic, Neg, Node, Operator, Reduction, Rel, add, equal
from symbayes.syntax.walk import names

_HIGHEST = 4  # degree of a polynomial that is taken term by term


def is_own_moment(operator: str, of: Node, law: Law) -> bool:
    """Whether it is the variable's variance, or the mean of a formula in it that linearity does not settle."""
    x, expr = to_sympy(law.variable), to_sympy(of)
    if law.density is None or law.variables[1:] or law.written.name == "Categorical" or expr.has(sympy.Piecewise):
        return False
    is_alone = all(each == x for each in expr.atoms(sympy.Symbol) if law.names[0] in names_in(each))
    is_plain = is_alone and x.is_Symbol and not expr.has(Aggregate) and not isinstance(of, Rel | Logic)
    return is_plain and (expr == x or (operator == "E" and slope_of(expr, x) is None))


def _definition(law: Law) -> str:
    verb = "sum over the values, each with its probability" if law.discrete else "integrate against the density"
    return f"By definition, {verb}"


def by_heavy_tail(context: Context, asked: Node) -> Step | None:
    """Why a mean or a variance under one density does not exist, where its upper tail is the cause."""
    laws = [law for law in context.problem.laws if law.variables == getattr(asked, "args", ())]
    if not (isinstance(asked, Operator) and asked.name in ("E", "Var") and laws) or asked.given:
        return None
    law, x = laws[0], to_sympy(context.fresh("x", "u"))
    if law.discrete or law.density is None or context.problem.laws[1:]:
        return None
    body = x ** (1 + (asked.name == "Var")) * to_sympy(law.density, {law.variable: x})
    with suppress(Unworkable):
        expander = Expander(x, context.facts.assuming(x))
        coefficient, order = expander.leading(body)
        tail = coefficient * expander.size(order)
        power = kernel_of(tail, x, expander.facts).degree
        if range_of(law.variable, law.support, context.facts).high == sympy.oo and power.is_number and power >= -1:
            reason = "For large {}, the integrand {} is close to {}, whose integral out to ∞ is infinite."
            return Step(say(reason, context.tree(x), context.neat(body), context.neat(tail)))
    return None


def worked(context: Context, label: Node, moment: Moment, facts: Facts, opening: Prose = ()) -> list[Step]:
    """From the integral or sum that defines a mean to its value. There are no steps where no move is known."""
    facts = facts.plus(map(fact_of, moment.conditions))
    of = Integrand.of(context, moment, facts)
    moves = of and (series_moves(of, moment.kernel) if moment.law.discrete else integral_moves(of))
    if not moves:
        return []
    *before, last = Move(opening or say("{}.", _definition(moment.law)), (moment.written,)), *moves
    steps = [Step(each.reason, chain(label, *each.lines), each.conditions) for each in before]
    return [*steps, Step(last.reason, chain(label, *last.lines, context.neat(moment.value, facts)), last.conditions)]


@dataclass(frozen=True, slots=True)
class Deriver:
    """Of one variable's moments, where they are the question. Its methods raise Diverges or Unworkable."""

    context: Context
    law: Law
    facts: Facts
    asked: Node

    def mean(self, label: Node, expr: Expr, opening: Prose = ()) -> list[Step]:
        """A polynomial is first split into the terms that can be worked by hand."""
        moment = expectation(expr, self.law, self.facts)
        if self._is_derived_above(label):
            return [Step(say("As found above."), equal(label, self._shown(moment.value)))]
        if expr == to_sympy(self.law.variable) and (quoted := self._quoted(label, "mean", moment.value)):
            return quoted
        if not (names(self.law.written) or self._is_short) and (reason := quotation(expr, self.law)):
            lines = in_two_moments(expr, self.law, Space(self.context, (self.law,), self.facts))
            if lines[1:]:
                return [Step(say("{}.", reason), chain(label, *lines, self._shown(moment.value)))]
        if steps := worked(self.context, label, moment, self.facts, opening):
            return steps
        terms = self._terms(expr, moment)
        if len(terms) < 2:
            how = f", and work that out by {moment.kernel}" * isinstance(moment.written, Reduction)
            how = ", in parts where the formula changes" if has_kink(moment.written) else how
            how *= not to_kernel(self.context, moment.written, self.facts)
            found = Mean(moment.value, say("{}{}", _definition(self.law), how), (moment.written,), moment.kernel)
            return told(self.context, label, found, self.facts.plus(map(fact_of, moment.conditions)), self._shown)
        means = {core: self._label(core) for core in terms if core != 1}
        values = {core: self._shown(self._value(core)) for core in means}
        aim = "factorial moments, which cancel against the mass function" if self.law.discrete else "moments"
        return [
            Step(say("By linearity, write it in {}.", aim), equal(label, self._combined(terms, means))),
            *(step for core, each in reversed(means.items()) for step in self.mean(each, core)),
            Step(say("Put those in."), chain(label, self._combined(terms, values), self._shown(moment.value))),
        ]

    def variance(self, label: Node) -> list[Step]:
        x, variable = to_sympy(self.law.variable), self.law.variable
        first, mean = self._label(x), self._value(x)
        value = self._shown(spread := tidy(self._value(x**2) - mean**2, self.facts))
        if quoted := self._quoted(label, "variance", spread):
            return quoted
        steps, shown = self.mean(first, x), self._shown(mean)
        if self.law.written.name in ("Normal", "Laplace") and mean != 0:
            opening = say("The variance is the mean squared distance from that.")
            return [*steps, *self.mean(label, (x - mean) ** 2, opening)]
        if self._is_factorial(expectation(x, self.law, self.facts)):
            second = self._label(falling(x, 2))
            reason = say("The variance follows, since {}.", equal(variable**2, variable * (variable - 1) + variable))
            lines = second + first - first**2, self._shown(self._value(falling(x, 2))) + shown - shown**2
            return [*steps, *self.mean(second, falling(x, 2)), Step(reason, chain(label, *lines, value))]
        second = self._label(x**2)
        lines = second - first**2, self._shown(self._value(x**2)) - shown**2
        last = Step(say("Subtract the square of the mean."), chain(label, *lines, value))
        return [*steps, *self.mean(second, x**2), last]

    @property
    def _is_short(self) -> bool:
        where = range_of(self.law.variable, self.law.support, self.facts, self.law.discrete)
        return self.law.discrete and is_short(self.law, where.low, where.high)

    def _quoted(self, label: Node, moment: str, value: Expr) -> list[Step]:
        """With numbers for its arguments, the question is to use the family's formula, and not to derive it."""
        found = None if self._is_short else by_formula(self.context, self.law, moment)
        return [Step(found[0], chain(label, *found[1], self._shown(value)))] if found else []

    def _is_derived_above(self, label: Node) -> bool:
        """Whether an earlier goal asked for it, or for the variance that needs it."""
        goals = [goal.nodes[0] for goal in self.context.problem.contents.goals if goal.kind == "find"]
        earlier = goals[: goals.index(self.asked)] if self.asked in goals else []
        is_mean = label == Operator("E", (self.law.variable,))
        return label in earlier or (is_mean and Operator("Var", (self.law.variable,)) in earlier)

    def _is_factorial(self, moment: Moment) -> bool:
        """Whether the law's factorial moments are the ones that come out by hand."""
        of = Integrand.of(self.context, moment, self.facts) if self.law.discrete else None
        if of is None or is_short(self.law, of.low, of.high):
            return False
        first = Integrand.of(self.context, expectation(to_sympy(self.law.variable), self.law, self.facts), self.facts)
        return bool(first and series_moves(first, ""))

    def _terms(self, expr: Expr, moment: Moment) -> dict[Expr, Expr]:
        """{power or falling factorial: its coefficient}, highest first."""
        x, terms = to_sympy(self.law.variable), {}
        if not x.is_Symbol or not expr.is_polynomial(x) or sympy.degree(expr, x) > _HIGHEST or not self.law.is_named:
            return {}
        if self.law.discrete and not self._is_factorial(moment):
            return {}
        rest = sympy.Poly(expr, x)
        while not rest.is_zero:
            core = falling(x, rest.degree()) if self.law.discrete else x ** rest.degree()
            terms[core] = rest.LC()
            rest -= sympy.Poly(rest.LC() * core, x)
        return terms

    def _combined(self, terms: dict[Expr, Expr], shown: dict[Expr, Node]) -> Node:
        def term(core: Expr) -> Node:
            scale = self._shown(terms[core])
            if core == 1:
                return scale
            return -(scale.operand * shown[core]) if isinstance(scale, Neg) else scale * shown[core]

        return add(map(term, terms))

    def _label(self, expr: Expr) -> Node:
        return Operator("E", (self.context.tree(expr),))

    def _value(self, expr: Expr) -> Expr:
        return expectation(expr, self.law, self.facts).value

    def _shown(self, value: Expr) -> Node:
        return self.context.neat(value, self.facts)
