"""One way of writing a formula's statistics in variables that have limiting laws."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import sympy

from symbayes.algebra.appearance import with_one_root
from symbayes.algebra.bridge import RELATIONS, Expr, indicator, names_in, to_sympy
from symbayes.algebra.expansions import Expander
from symbayes.algebra.factoring import factors
from symbayes.algebra.integrals import Unworkable, tidy
from symbayes.algebra.signs import Fact, Facts, is_integer
from symbayes.derivation.builder import Builder
from symbayes.distributions.expectation import expect, note
from symbayes.distributions.naming import specialised
from symbayes.distributions.space import Space
from symbayes.model.families.construction import build_law
from symbayes.model.families.law import Law
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Call, Keyword, Name, Node, relation, tends


class Approximation:
    """`variables` are independent of each other. `shared` is where statistics of one sample find those they share."""

    def __init__(self, work: Builder, space: Space, n: Expr) -> None:
        self.work, self.context, self.space, self.n = work, work.context, space, n
        self.variables: dict[Expr, Law] = {}
        self.variances: dict[Expr, Expr] = {}  # of those that are normal with mean 0
        self.shared: dict[Hashable, Any] = {}

    @property
    def facts(self) -> Facts:
        return self.space.facts.plus(self.work.needs)

    @property
    def limit_space(self) -> Space:
        return replace(self.space, laws=(), facts=self.facts).plus(*self.variables.values())

    def letter(self, first: str) -> Name:
        """For a limiting variable. It is a capital, since the calculus takes small letters for its own."""
        choices = (f"{first}{k}" if k > 1 else first for k in count(1))
        taken = {*self.context.problem.order, *(each.name for each in self.variables)}
        return Name(next(each for each in choices if each not in taken))

    def variable(self, law: Law | Call, letter: str = "W") -> Expr:
        law = law if isinstance(law, Law) else build_law(law, (self.letter(letter),))
        self.variables[symbol := to_sympy(law.variable)] = law
        return symbol

    def normal(self, variance: Expr) -> Expr:
        z = self.variable(normal_law(self, sympy.S.Zero, variance), "Z")
        self.variances[z] = variance
        return z

    def mean(self, expr: Expr) -> Expr:
        """With its step."""
        space = replace(self.space, facts=self.facts)
        return note(self.work, expr, expect(self.work, expr, space), space)

    def expanded(self, read: Callable[[Expander], Any], facts: Facts | None = None) -> Any:
        """What is read from an expansion, whose conditions become the answer's."""
        kinds = ([z for z, law in self.variables.items() if law.discrete == kind] for kind in (False, True))
        expander = Expander(self.n, facts or self.limit_space.facts, *kinds)
        found = read(expander)
        self.work.prefer(expander.needs, self.space.facts)
        for z in sorted(expander.generic & self.variances.keys(), key=str):
            self.require_spread(self.variances[z])
        return found

    def require_spread(self, variance: Expr) -> None:
        """That a variance is not 0, factor by factor."""
        expander = Expander(self.n, self.facts)
        for base, power in factors(tidy(variance, self.facts))[1]:
            if power > 0:
                expander.require_nonzero(base)
        self.work.prefer(expander.needs, self.space.facts)

    def described(self, *exprs: Expr) -> Prose:
        """The laws of the variables in some formulas."""
        used = [law for z, law in self.variables.items() if sympy.Tuple(*exprs).has(z)]
        laws = listed(relation(law.variable, "~", law.written) for law in used)
        return say("independent {}", laws) if used[1:] else laws

    def neat(self, expr: Expr) -> Node:
        return with_one_root(self.context.neat(expr, self.facts))

    def claim(self, formula: Expr | Node, limit: Expr | Node) -> Node:
        return tends(
            formula if isinstance(formula, Node) else self.context.tree(formula),
            limit if isinstance(limit, Node) else self.neat(limit),
        )


@dataclass(frozen=True, slots=True)
class Statistic:
    """Two ways to write a random part of a formula. Each adds its steps, and may raise Unworkable or Diverges."""

    expr: Expr
    rough: Callable[[Approximation], Expr]
    sharp: Callable[[Approximation], Expr] | None = None


def normal_law(within: Approximation, mean: Expr, variance: Expr) -> Call:

    return specialised(Call("Normal", (within.neat(mean), Keyword("var", within.neat(variance)))))


def holds_eventually(fact: Fact, expander: Expander) -> bool:

    if fact.op == "integer":
        return is_integer(fact.expr, expander.facts.plus([Fact(expander.n, "integer")]))
    return bool(expander.finite(indicator(RELATIONS[fact.op](fact.expr, 0, evaluate=False))) == 1)


def drop_eventual(work: Builder, n: Expr, facts: Facts) -> None:
    """A condition such as n > 2 is none on the limit. The steps so far keep it."""
    in_n = [fact for fact in work.needs if n.name in names_in(fact.expr)]
    expander = Expander(n, facts.plus(fact for fact in work.needs if fact not in in_n))
    if not all(holds_eventually(fact, expander) for fact in in_n):
        raise Unworkable("it needs a condition that may fail for a large n")
    if in_n:
        work.substitute({}, in_n)
        work.prefer(expander.needs, facts)
