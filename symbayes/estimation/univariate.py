"""The contract of a strategy: from the objective in one unknown on an interval to its `Maximiser`, or `Decline`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import sympy

from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.derivatives import poles
from symbayes.algebra.factoring import is_zero
from symbayes.algebra.signs import Fact, sign
from symbayes.derivation.step import Cue, Step
from symbayes.estimation.context import Decline, EstimationContext
from symbayes.estimation.region import Interval
from symbayes.estimation.side_conditions import SideConditions
from symbayes.syntax import tree
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Alias, Call, Derivative, Node


@dataclass(frozen=True, slots=True)
class Ties:
    """Several maximisers: the interval between two ends, or with the brackets "{}" just these values."""

    brackets: str
    values: tuple[Expr, ...]


@dataclass(frozen=True, slots=True)
class Maximiser:
    """The best value of one unknown, whatever the others are, and the steps that prove it.

    With `ties`, `value` is one of the maximisers. With no `value` there is no maximum, and `reason` says why.
    """

    value: Expr | None
    steps: tuple[Step, ...]
    ties: Ties | None = None
    reason: Prose = ()
    single_hill: bool = False  # the objective rises all the way to it from both sides


@dataclass(frozen=True)
class UnivariateProblem:
    context: EstimationContext
    unknown: Expr
    objective: Expr  # the terms that involve the unknown
    label: Alias  # the whole objective, as steps name it
    interval: Interval
    constraints: tuple[Fact, ...]  # on all the unknowns that are left
    conditions: SideConditions  # where a strategy says what it relies on
    values: tuple[Expr, ...] | None = None  # a finite range
    is_profile: bool = False  # another unknown has been maximised over, and not just given by a constraint

    @property
    def node(self) -> Node:
        return self.context.nodes[self.unknown]

    @property
    def others(self) -> set[Expr]:
        return set(self.conditions.unknowns) - {self.unknown}

    @property
    def integer(self) -> bool:
        return any(fact.op == "integer" and fact.expr == self.unknown for fact in self.constraints)

    @cached_property
    def allowed(self) -> Interval:
        """The interval, with whole ends if the unknown is whole."""
        return self.interval.whole(self.conditions.closed) if self.integer else self.interval

    @property
    def name(self) -> Node:
        """ℓ, without its arguments."""
        assert isinstance(self.label.shown, Call)
        return tree.Name(self.label.shown.name)

    @property
    def derivative(self) -> Node:
        return Derivative(self.label, self.node)

    def side(self, expr: Expr) -> int:
        """The sign inside the interval, or 1 where it is not known."""
        return sign(expr, self.conditions.inside).side or 1

    def involves(self, expr: Expr) -> bool:
        return self.unknown in symbols_of(expr)

    def show(self, expr: Expr) -> Node:
        return self.context.show(expr)

    def at(self, value: Expr, expr: Expr | None = None) -> Expr:
        """The objective, or another expression, at a value of the unknown."""
        there = (self.objective if expr is None else expr).xreplace({self.unknown: value})
        zeros = (each for each in there.atoms(sympy.Pow) if each.base == 0) if value == 0 else ()
        return there.xreplace({each: value for each in zeros if sign(each.exp, self.conditions.closed).positive})

    def label_at(self, value: Node) -> Node:
        return self.context.put(self.label, {self.unknown: value})

    def best(self, reason: Prose, value: Expr) -> Step:
        """Names a maximiser, with the claim that nothing beats it."""
        hat = Alias(self.context.hat(self.unknown), self.show(value))
        unbeaten = Step(
            say("No other value does better."), tree.relation(self.label, "<=", self.label_at(hat)), cue=Cue.CHECKS
        )
        return Step(reason, tree.equal(hat, hat.meaning), steps=(unbeaten,))

    @cached_property
    def within(self) -> tuple[Node, ...]:
        """The interior of the region, as conditions of a step."""
        strict = (fact for fact in self.constraints if fact.op == ">=")
        return tuple(tree.relation(self.show(fact.expr), ">", 0) for fact in strict)

    @cached_property
    def poles(self) -> list[Expr]:
        return [pole for pole in dict.fromkeys(poles(self.objective)) if self.involves(pole)]

    def zeros_at(self, end: Expr) -> Iterator[Expr]:
        """The poles that are zero at this value, for at least one observation."""
        for pole in self.poles:
            value = self.at(end, pole)
            if self.context.varies(value):
                op = "max" if self.side(pole) < 0 else "min"
                value = self.context.numbers_in(self.context.extreme(op, value, self.conditions.closed))
            if is_zero(value):
                yield pole

    def singular_at(self, end: Expr) -> bool:
        return next(self.zeros_at(end), None) is not None

    def require_finite_at(self, end: Expr) -> None:
        for pole in self.poles:
            self.conditions.require(self.side(pole) * self.at(end, pole))

    def require_continuous(self) -> None:
        """Declines a finite range, and a pole that may lie inside the interval."""
        if self.values is not None or not all(sign(pole, self.conditions.inside).nonzero for pole in self.poles):
            raise Decline


Strategy: TypeAlias = Callable[[UnivariateProblem], Maximiser]
