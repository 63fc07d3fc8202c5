"""Probabilities for given outcomes that satisfy some facts.

A fact that is not linear in the probabilities is made so by pinning some of its parts at their present values:
`Cov(X, Y) = 0` pins E[X], and independence pins one variable's own distribution.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from random import Random
from typing import TypeAlias

from symbayes.algebra.simplex import Polytope, Row
from symbayes.proofs.matching import at_values
from symbayes.proofs.model_finder.finite_joint import FiniteJoint
from symbayes.syntax.evaluation import Environment, Undefined, Value, as_node, value
from symbayes.syntax.tree import Add, Div, Group, Logic, Mul, Name, Neg, Node, Operator, Rel, call
from symbayes.syntax.walk import has_operator

Vector: TypeAlias = list[Fraction]


class Infeasible(Undefined):
    """This attempt fails. Another may not."""


class LinearProgram:
    def __init__(
        self, outcomes: Sequence[Mapping[str, Value]], base: Environment, random: Random, grains: int, corners: int
    ) -> None:
        """It starts from `grains` equal lumps of probability, dropped at random, or with 0 from an even spread."""
        if not outcomes:
            raise Infeasible
        self.outcomes, self.base, self.random = outcomes, base, random
        self.cases = [base.given(outcome) for outcome in outcomes]
        self.corners, self.even = corners, not grains
        self.rows: list[Row] = [([1] * len(outcomes), "=", 1)]
        self.positive: list[Vector] = []
        everywhere = not grains or grains >= 3 * len(outcomes)
        dropped = list(range(len(outcomes))) if everywhere else []
        while len(dropped) < grains:  # once all have some, the rich get richer, which makes for lopsided models
            dropped.append(random.choice(dropped) if everywhere else random.randrange(len(outcomes)))
        self.weights = [Fraction(dropped.count(k), len(dropped)) for k in range(len(outcomes))]
        self.satisfied = True

    def settled(self) -> Vector:
        """Probabilities that satisfy every row so far."""
        if not self.satisfied:
            polytope = Polytope(self.rows)
            if not polytope.feasible:
                raise Infeasible
            aims = [[self.random.randrange(9) for _ in self.cases] for _ in range(self.corners)]
            corners = [polytope.lowest(aim) or [] for aim in aims]
            for vector in self.positive:
                if not any(_dot(vector, corner) for corner in corners):
                    corners.append(polytope.lowest([-each for each in vector]) or [])
            self.weights = [sum(column, Fraction(0)) / len(corners) for column in zip(*corners, strict=True)]
            self.satisfied = True
        return self.weights

    def finished(self) -> Vector:
        """An even spread only serves to pin simple values: it ends at a corner, where the cells are most dependent."""
        self.satisfied &= not (self.even and len(self.rows) > 1)
        return self.settled()

    def independent(self, member: Node, others: Sequence[Node], given: Sequence[Node]) -> None:
        """P(others, member, given) = P(member | given) P(others, given), with the first factor pinned."""
        weights, owns = self.settled(), [value(member, case) for case in self.cases]
        rests, conditions = ([value(Group("()", (*part,)), case) for case in self.cases] for part in (others, given))
        for condition in dict.fromkeys(conditions):
            inside = [k for k, each in enumerate(conditions) if each == condition]
            masses = {owns[k]: sum(weights[j] for j in inside if owns[j] == owns[k]) for k in inside}
            masses = masses if any(masses.values()) else dict.fromkeys(masses, Fraction(1))
            for rest, own in product(dict.fromkeys(rests[k] for k in inside), list(masses)[1:]):
                share = Fraction(masses[own]) / sum(masses.values())
                cells = zip(owns, rests, conditions, strict=True)
                self._add([((each == own) - share) * (where == [rest, condition]) for each, *where in cells], "=")

    def require(self, fact: Node, varying: Sequence[str]) -> None:
        """A fact such as `E[Y | X] = 2X` is required at each value of the names that are `varying` in it."""
        if not isinstance(fact, Rel) or fact.ops[0] not in ("=", "<", "<=", ">", ">="):
            return
        for values in dict.fromkeys(tuple(outcome[name] for name in varying) for outcome in self.outcomes):
            fixed: dict[Node, Node] = {Name(name): as_node(_exact(v)) for name, v in zip(varying, values, strict=True)}
            self._compare(*(at_values(side, fixed) for side in fact.terms), op=fact.ops[0], asserted=not varying)

    def _compare(self, left: Node, right: Node, *, op: str, asserted: bool) -> None:
        if isinstance(right, Operator) and right.given and not (isinstance(left, Operator) and left.given):
            left, right, op = right, left, op.translate(str.maketrans("<>", "><"))
        if isinstance(left, Operator) and left.given:
            condition = self._column(call("indicator", Logic("and", left.given)))
            if asserted:
                self._add(condition, ">")
            level, integrand = self._pinned(right), self._integrand(left)
            self._add([(own - level) * inside for own, inside in zip(integrand, condition, strict=True)], op)
        else:
            self._add(self._linear(left - right), op)

    def _add(self, vector: Vector, op: str) -> None:
        """The expectation of `vector` must be `op` zero."""
        if "<" in op:
            vector, op = [-each for each in vector], op.replace("<", ">")
        self.rows.append((vector, "=" if op == "=" else ">=", 0))
        if op == ">":
            self.positive.append(vector)
        if self.satisfied:
            now = _dot(vector, self.weights)
            self.satisfied = now == 0 if op == "=" else now > 0 if op == ">" else now >= 0

    def _linear(self, node: Node) -> Vector:
        """Values on the outcomes whose expectation is `node`."""
        match node:
            case Add(terms):
                return [sum(column, Fraction(0)) for column in zip(*map(self._linear, terms), strict=True)]
            case Neg(operand):
                return [-each for each in self._linear(operand)]
            case Mul(factors) if open_ := [k for k, factor in enumerate(factors) if has_operator(factor)]:
                free = self.random.choice(open_)
                scale = self._pinned(Mul(factors[:free] + factors[free + 1 :]))
                return [scale * each for each in self._linear(factors[free])]
            case Div(top, bottom):
                scale = self._pinned(1 / bottom)
                return [scale * each for each in self._linear(top)]
            case Operator(_, _, ()):
                return self._integrand(node)
        return [self._pinned(node)] * len(self.cases)

    def _integrand(self, operator: Operator) -> Vector:
        first, last = operator.args[0], operator.args[-1]
        if operator.name in ("P", "pdf"):
            return self._column(call("indicator", Logic("and", operator.args)))
        if operator.name == "E":
            return self._column(first)
        return self._column((first - Operator("E", (first,), operator.given)) * last)

    def _column(self, node: Node) -> Vector:
        node = self._frozen(node)
        return [_exact(value(node, case)) for case in self.cases]

    def _pinned(self, node: Node) -> Fraction:
        return _exact(value(self._frozen(node), self.base))

    def _frozen(self, node: Node) -> Node:
        """With each operator replaced by its present value, which it must keep from now on."""
        if not isinstance(node, Operator):
            return node.map(self._frozen)
        joint = FiniteJoint(zip(self.outcomes, self.settled(), strict=True))
        present = as_node(_exact(value(node, self.base.given({}, joint))))
        self._compare(node, present, op="=", asserted=False)
        return present


def _exact(number: Value) -> Fraction:
    if not isinstance(number, Fraction | bool):
        raise Infeasible
    return Fraction(number)


def _dot(vector: Sequence[Fraction], weights: Sequence[Fraction]) -> Fraction:
    return sum((a * b for a, b in zip(vector, weights, strict=True) if a and b), Fraction(0))
