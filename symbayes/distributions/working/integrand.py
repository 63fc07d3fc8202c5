"""The integral or sum that defines a mean, ready to be rewritten move by move."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import sympy

from symbayes.algebra.bridge import Expr, symbol, to_sympy
from symbayes.algebra.integrals import tidy
from symbayes.algebra.intervals import inside
from symbayes.algebra.signs import Facts
from symbayes.derivation.context import Context
from symbayes.distributions.integration import MOST_TRIALS, Moment
from symbayes.model.families.law import Law
from symbayes.syntax.prose import Prose
from symbayes.syntax.tree import ONE, IndexRange, Name, Neg, Node, Reduction, add
from symbayes.syntax.walk import names, substitute


class Move(NamedTuple):
    """One idea, and the forms that it gives the mean."""

    reason: Prose
    lines: tuple[Node, ...] = ()
    conditions: tuple[Node, ...] = ()
    is_routine: bool = False  # its lines need no words


@dataclass(frozen=True, slots=True)
class Integrand:
    """`factor` times the density, as `x` runs from `low` to `high`."""

    context: Context
    law: Law
    written: Reduction
    x: Expr
    factor: Expr
    density: Node
    low: Expr
    high: Expr
    facts: Facts  # with x inside its range

    @classmethod
    def of(cls, context: Context, moment: Moment, facts: Facts) -> Integrand | None:
        """None unless it is one smooth formula over one range."""
        law, where, written = moment.law, moment.range, moment.written
        if not (where and law.density and isinstance(written, Reduction) and to_sympy(law.variable).is_Symbol):
            return None
        if law.has_more_trials(MOST_TRIALS):
            return None
        x = symbol(written.span.index)
        factor = moment.of.xreplace({to_sympy(law.variable): x})
        density = substitute(law.density, {law.variable: Name(x.name)})
        if where.restriction != 1 or any(each.has(sympy.Piecewise) for each in (factor, to_sympy(density))):
            return None
        apart = Facts((fact for fact in facts.all if not fact.expr.has(x)), facts.indices)  # the letter is bound here
        known = inside(x, where, apart if x in facts.symbols else facts, law.discrete)
        return cls(context, law, written, x, factor, density, where.low, where.high, known)

    @property
    def letter(self) -> Name:
        return Name(self.x.name)

    @property
    def body(self) -> Expr:
        return self.factor * to_sympy(self.density)

    def fresh(self, *choices: str) -> Name:
        """A letter for a new variable."""
        taken = {*names(self.written), self.x.name, *(each.name for each in self.facts.symbols)}
        return self.context.fresh(*(each for each in choices if each not in taken), f"{choices[0]}1")

    def tree(self, expr: Expr) -> Node:
        return self.context.tree(sympy.S(expr))

    def neat(self, expr: Expr) -> Node:
        return self.context.neat(expr, self.facts)

    def scaled(self, constant: Expr, formula: Node) -> Node:
        scale = self.neat(constant)
        return -(scale.operand * formula) if isinstance(scale, Neg) else scale * formula

    def combined(self, parts: list[tuple[Expr, Node]]) -> Node:
        """Σ constant · formula."""
        return add(self.scaled(*part) for part in parts if tidy(part[0], self.facts) != 0)

    def over(self, body: Node, letter: Name | None = None, ends: tuple[Expr, Expr] | None = None) -> Node:
        """The integral or sum of another body, by default in the same letter and over the same range."""
        low, high = map(self.tree, ends or (self.low, self.high))
        return Reduction(self.written.op, body, IndexRange((letter or self.letter).id, low, high))

    def power(self, base: Node, exponent: Expr) -> Node:
        return ONE if exponent == 0 else base ** self.tree(exponent)
