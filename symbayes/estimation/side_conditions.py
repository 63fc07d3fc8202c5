"""An undecided sign becomes a condition."""

from collections.abc import Collection, Iterator

import sympy
from sympy.core.numbers import ComplexInfinity, NaN

from symbayes.algebra.arithmetic import parts_of, product_of
from symbayes.algebra.bridge import Expr, symbols_of
from symbayes.algebra.linearity import linear_parts
from symbayes.algebra.signs import Fact, Facts, essential, holds, sign
from symbayes.estimation.context import Decline, EstimationContext


class SideConditions:
    """Collects what an argument relies on.

    `closed` holds throughout the region and `inside` in its interior. What is required of the data becomes a condition
    of the result. What involves `unknowns` must hold in the interior, or everywhere but at 0, and is checked again at
    the estimate.
    """

    def __init__(
        self, context: EstimationContext, closed: Facts, inside: Facts, unknowns: Collection[Expr] = ()
    ) -> None:
        self.context, self.closed, self.inside, self.unknowns = context, closed, inside, unknowns
        self.on_data: list[Fact] = []
        self.in_interior: list[Fact] = []
        self.consequences: list[Fact] = []  # of the conditions, for every value of the unknowns

    def of_data(self, expr: Expr) -> bool:
        return symbols_of(expr).isdisjoint(self.unknowns)

    def worst(self, fact: Fact) -> Expr:
        """Its expression at the observation that comes nearest to breaking it, with a rerun's numbers put in."""
        expr = fact.expr
        if self.context.varies(expr) and ">" not in fact.op:
            if fact.op == "integer":
                raise Decline
            expr = abs(expr) if fact.op == "!=" else -abs(expr)
        return self.context.numbers_in(self.context.extreme("min", expr, self.closed))

    def require(self, expr: Expr, op: str = ">") -> None:
        """Relies on `expr op 0`, or declines."""
        if parts_of(expr, ComplexInfinity, NaN):
            raise Decline
        if self.context.value_of and self.of_data(expr):
            expr = self.worst(Fact(expr, op))
        if holds(Fact(expr, op), self.closed):
            return
        for fact in [Fact(expr, op)] if op == "integer" else self._parts(Fact(essential(expr, self.closed), op)):
            verdict = holds(fact, self.closed)
            if verdict is None and fact.expr.is_number:  # too near zero to tell from it
                verdict = fact.op in (">=", "=")
            if verdict is False:
                raise Decline
            if verdict is None:
                self._rely_on(fact)

    def _rely_on(self, fact: Fact) -> None:
        if self.of_data(fact.expr):
            self.on_data.append(fact)
        elif holds(fact, self.inside) or (fact.op == "!=" and fact.expr in self.unknowns):
            self.in_interior.append(fact)
            return
        else:
            for value in self._at_both_ends(fact):
                self.require(value, fact.op)
            self.consequences.append(fact)
        self.closed, self.inside = self.closed.plus([fact]), self.inside.plus([fact])

    def _at_both_ends(self, fact: Fact) -> list[Expr]:
        """What is linear in an unknown, and positive at both ends of its range, is positive between them."""
        parts = linear_parts(fact.expr, self.unknowns.__contains__)
        unknown, *others = parts.keys() - {1} or [None]
        if others or unknown is None or unknown not in self.unknowns or ">" not in fact.op:
            raise Decline
        ends = {
            side: end
            for known in self.closed.all
            for side in (-1, 1)
            if ">" in known.op and (end := side * known.expr + unknown).is_Rational
        }
        if len(ends) < 2:
            raise Decline
        return [fact.expr.xreplace({unknown: end}) for end in ends.values()]

    def _parts(self, fact: Fact) -> Iterator[Fact]:
        """A product is positive when the factors that cannot change sign are not zero, and the rest is positive."""
        if fact.op in (">=", "="):
            yield fact
            return
        rest = []
        for part in sympy.Mul.make_args(fact.expr):
            base = part.base if part.is_Pow and part.exp == 2 else part
            if part.is_number or not (sign(part, self.closed).side or fact.op == "!="):
                rest.append(part)
                continue
            side = sign(base, self.closed).side
            yield Fact(side * base, ">") if side else Fact(base, "!=")
            rest.append(sympy.Integer(sign(part, self.closed).side or 1))
        whole = product_of(*rest)
        yield Fact(whole, fact.op)

    def side(self, expr: Expr) -> int:
        """The sign of something that must not be zero; where nothing is known of it, it is taken to be positive."""
        side = sign(expr, self.closed if self.of_data(expr) else self.inside).side or 1
        self.require(side * expr)
        return side
