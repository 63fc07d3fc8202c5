"""Means over the laws whose values cannot be listed, which the calculus works out for each case of the others."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property

import sympy

from symbayes.algebra.bridge import Expr, indicator
from symbayes.algebra.integrals import Unworkable, fact_of
from symbayes.algebra.signs import Fact, holds
from symbayes.derivation.builder import Builder, OutOfBudget
from symbayes.derivation.context import Context
from symbayes.derivation.step import Step
from symbayes.distributions.expectation import Mean, expect
from symbayes.distributions.integration import expectation
from symbayes.distributions.space import Space, allowing, density_of
from symbayes.model.families.law import Law
from symbayes.model.symbols import ancestors
from symbayes.probability.credal.exact import NEVER, Quantity, Values, bound, expression, quantity, written
from symbayes.probability.credal.space import SampleSpace
from symbayes.syntax.chances import both, conjuncts
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Node
from symbayes.syntax.walk import names


class Integrator:
    def __init__(self, space: SampleSpace) -> None:
        self.space = space
        self.conditions: dict[Fact, None] = {}  # on the symbols, which the values so far rest on

    @cached_property
    def context(self) -> Context:
        return Context(self.space.problem)

    def pending(self, variables: Iterable[str], fixed: Iterable[str] = ()) -> list[str]:
        """The unlisted variables among these and their arguments, parents first."""
        wanted = ancestors(variables, lambda name: self.space.arguments.get(name, ()), frozenset(fixed))
        return [name for name in self.space.unlisted if name in wanted]

    def mean(self, formula: Node, events: Sequence[Node], values: Values, seen: Values) -> Quantity:
        """E[formula · 1(events)], times the density of the values `seen`. `values` fixes each listed variable."""
        return quantity(self._main_case(self.worked(formula, events, values, seen)[0].value))

    def worked(self, formula: Node, events: Sequence[Node], values: Values, seen: Values) -> tuple[Mean, list[Step]]:
        """The same, with the means that it uses on the way."""
        known = {**values, **seen}
        formula, events = bound(formula, known), conjuncts(*(bound(event, known) for event in events))
        if NEVER in events:
            return Mean(sympy.S.Zero, say("It cannot happen")), []
        laws = {
            name: self.space.law_given(name, known) for name in self.pending((*names(formula, *events), *seen), values)
        }
        given = self.space.events_of({name: each for name, each in values.items() if name in self.space.values})
        space = Space(self.context, (), self.space.known.plus(self.conditions), given)
        space = space.plus(*(law for name, law in laws.items() if name not in seen))
        body = expression(formula, {}) * indicator(expression(both(events), {}))
        for name, value in seen.items():
            possible = allowing(laws[name], written(value), space)
            body *= density_of(laws[name], space) * int(all(holds(fact, space.facts) is not False for fact in possible))
        work = Builder(self.context)
        with suppress(OutOfBudget):
            found = expect(work, body, space)
            self.conditions |= dict.fromkeys(work.needs)
            return found, work.steps
        raise Unworkable("the search for a way grew too long")

    def mass(self, law: Law) -> Expr:
        """What a typed density adds up to."""
        found = expectation(sympy.S.One, law, self.space.known)
        self.conditions |= dict.fromkeys(map(fact_of, found.conditions))
        return found.value

    def _main_case(self, value: Expr) -> Expr:
        """Where a value has cases in the symbols, as P(X > t) has at t = 0: the richest, with its conditions noted."""
        value = sympy.piecewise_fold(value) if value.has(sympy.Piecewise) else value
        if not value.is_Piecewise or any(name.name in self.space.random for name in value.free_symbols):
            return value
        k = max(range(len(value.args)), key=lambda place: sympy.count_ops(value.args[place].expr))
        needed = sympy.And(value.args[k].cond, *(~earlier.cond for earlier in value.args[:k])).to_nnf()
        if not all(each.is_Relational for each in sympy.And.make_args(needed)):
            raise Unworkable("the answer has several cases. Say with `assume` where the symbols lie")
        self.conditions |= dict.fromkeys(map(fact_of, sympy.And.make_args(needed)))
        return self._main_case(value.args[k].expr)
