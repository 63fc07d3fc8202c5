"""Means over the laws whose values cannot be listed, which the calculus works out for each case of the others."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property

import sympy

from symbayes.algebra.bridge import Expr, indicator, names_in
from symbayes.algebra.integrals import Unworkable, fact_of
from symbayes.algebra.signs import Fact
from symbayes.derivation.builder import Builder, OutOfBudget
from symbayes.derivation.context import Context
from symbayes.distributions.expectation import Mean, expect
from symbayes.distributions.integration import expectation
from symbayes.distributions.rules.dependence import is_almost_sure
from symbayes.distributions.space import Space
from symbayes.model.families.law import Law
from symbayes.model.symbols import ancestors
from symbayes.probability.credal.exact import NEVER, Quantity, Values, bound, exact, expression, lowest_terms, quantity
from symbayes.probability.credal.sample_space import SampleSpace
from symbayes.syntax.chances import both, conjuncts
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, Node
from symbayes.syntax.walk import names


class Integrator:
    def __init__(self, space: SampleSpace) -> None:
        self.space = space
        self.conditions: dict[Fact, None] = {}  # on the symbols, which the values so far rest on

    @cached_property
    def context(self) -> Context:
        return Context(self.space.problem)

    def pending(self, variables: Iterable[str]) -> list[str]:
        """The unlisted variables among these and their arguments, parents first."""
        wanted = ancestors(variables, lambda name: self.space.arguments.get(name, ()))
        return [name for name in self.space.unlisted if name in wanted]

    def mean(self, formula: Node, events: Sequence[Node], case: Values, seen: Mapping[str, Node]) -> Quantity:
        """E[formula · 1(events)] in one case of the listed variables, times the density of the values `seen`."""
        values = {**case, **{name: exact(level, {}) for name, level in seen.items()}}
        outside: Node = ONE
        for name, level in seen.items():
            if (law := self.space.law_given(name, case)).density is None:
                raise Unworkable(f"the law of {name} gives no density")
            # A density that is the same for every outcome is kept apart, so that it cancels.
            is_fixed = values.keys() >= set(self.space.arguments[name])
            formula, outside = (formula, outside * law.density) if is_fixed else (formula * law.density, outside)
            events = (*events, *(law.support if level != law.variable or self.space.arguments[name] else ()))
        found = self._main_case(self.worked(formula, events, values)[0].value)
        return quantity(found * exact(outside, values)) if found else Fraction(0)

    def worked(self, formula: Node, events: Sequence[Node], values: Values) -> tuple[Mean, Builder]:
        """E[formula · 1(events)] with some variables held at `values`, and the means that it uses on the way."""
        events = conjuncts(*(bound(event, values) for event in events))
        formula, work = bound(formula, values), Builder(self.context)
        if NEVER in events:
            return Mean(sympy.S.Zero, say("It cannot happen")), work
        laws = (
            self.space.law_given(name, values) for name in self.pending(names(formula, *events)) if name not in values
        )
        given = self.space.events_of({name: each for name, each in values.items() if name in self.space.values})
        space = Space(self.context, (), self.space.known.plus(self.conditions), given).plus(*laws)
        try:
            found = expect(work, expression(formula, {}) * indicator(expression(both(events), {})), space)
        except OutOfBudget:
            raise Unworkable("the search for a way grew too long") from None
        self.conditions |= dict.fromkeys(work.needs)
        return found, work

    def discharge(self, conditions: Iterable[Fact]) -> None:
        """Drops those on variables that are about to be averaged over, which must then hold on every outcome."""
        for fact in [each for each in conditions if not self.space.random.keys().isdisjoint(names_in(each.expr))]:
            laws = (self.space.unlisted[name] for name in self.pending(names_in(fact.expr)))
            if not is_almost_sure(fact, Space(self.context, (), self.space.known).plus(*laws)):
                raise Unworkable("the inner mean was worked out for only some values of what it is given")
            del self.conditions[fact]

    def mass(self, law: Law) -> Quantity:
        """What a typed density adds up to."""
        found = expectation(sympy.S.One, law, self.space.known)
        self.conditions |= dict.fromkeys(map(fact_of, found.conditions))
        return lowest_terms(found.value)

    def _main_case(self, value: Expr) -> Expr:
        """Where a value has cases in the symbols, as P(X > t) has at t = 0: the richest, with its conditions noted."""
        value = sympy.piecewise_fold(value) if value.has(sympy.Piecewise) else value
        if not value.is_Piecewise:
            return value
        k = max(range(len(value.args)), key=lambda place: sympy.count_ops(value.args[place].expr))
        case = sympy.And(value.args[k].cond, *(~earlier.cond for earlier in value.args[:k])).to_nnf()
        if not self.space.random.keys().isdisjoint(names_in(case)):
            raise Unworkable("the answer has several cases in the variables that are given")
        if not all(each.is_Relational for each in sympy.And.make_args(case)):
            raise Unworkable("the answer has several cases. Say with `assume` where the symbols lie")
        self.conditions |= dict.fromkeys(map(fact_of, sympy.ordered(sympy.And.make_args(case))))
        return self._main_case(value.args[k].expr)
