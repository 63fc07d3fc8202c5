"""The maximum of a quadratic in vectors and matrices. Its gradients are linear, and are solved in turn."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

import sympy

from symbayes.algebra.matrices import Definiteness, MatrixAlgebra, NotLinear
from symbayes.algebra.matrices.polynomial import scalar
from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Guard, Status
from symbayes.derivation.step import Step
from symbayes.syntax.matrices import inverse, zeros
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ONE, Call, Logic, Node, call, equal, multiply, relation
from symbayes.syntax.walk import mentions, names, substitute


@dataclass(frozen=True, slots=True)
class NormalEquation:
    """`left * unknown * right = known`, where the objective curves by left and right."""

    left: Node
    unknown: Node
    right: Node
    known: Node

    @property
    def pivots(self) -> list[Node]:
        return [
            each
            for each in (self.left, self.right)
            if not (isinstance(each, Call) and each.name == "identity") and each != ONE
        ]

    @property
    def shown(self) -> Node:
        outer = [each if each in self.pivots else ONE for each in (self.left, self.right)]
        return equal(multiply((outer[0], self.unknown, outer[1])), self.known)

    def solution(self, algebra: MatrixAlgebra) -> Node:
        return algebra.tidy(multiply((inverse(self.left), self.known, inverse(self.right))))


@dataclass
class Optimum:
    values: dict[Node, Node] = field(default_factory=dict)  # each in terms of the unknowns after it
    conditions: list[Node] = field(default_factory=list)
    guards: list[Guard] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    def require(self, condition: Node, status: Status | None = None, reason: str = "", *fillers: Node) -> None:
        self.conditions += [condition] * (condition not in self.conditions)
        self.guards += [Guard(condition, status, say(reason, *fillers))] if status else []


def normal_equation(algebra: MatrixAlgebra, ascent: Node, unknown: Node) -> NormalEquation:
    """From the gradient of what is maximised. Raises NotLinear."""
    if algebra.shapes.of(unknown).is_matrix:
        known, left, right = algebra.sides(ascent, unknown, expands=True)
    else:
        (known, left), right = algebra.linear(ascent, unknown, expands=True), ONE
    left, right = algebra.tidy(-left), algebra.tidy(right)
    if not any(map(algebra.definiteness, (left, right))) and any(map(algebra.definiteness, (-left, -right))):
        left, right = algebra.tidy(-left), algebra.tidy(-right)
    first, second = (_positive_factor(algebra, each) for each in (left, right))
    own = (algebra.tidy(each) for each in (left / first, right / second, known / (first * second)))
    return NormalEquation(next(own), unknown, next(own), next(own))


def _positive_factor(algebra: MatrixAlgebra, matrix: Node) -> Node:
    """The scalar that divides every term, as far as it is known to be positive."""
    form = algebra.form(expands=False)
    number, rest = form.of(matrix).content().as_coeff_Mul()
    parts = (each for each in sympy.Mul.make_args(rest) if algebra.sign_of(each, form).positive)
    return form.tree(scalar(sympy.Mul(abs(number), *parts)))


def stationary_point(
    algebra: MatrixAlgebra,
    ascents: dict[Node, Node],
    is_bounded: bool,
    multipliers: Sequence[Node] = (),
    words: tuple[str, str] = ("concave", "maximum"),
) -> Optimum:
    """Where the gradients `ascents` vanish, with the conditions under which that is the one maximum. Raises NotLinear.

    `is_bounded` says that the objective is known to be bounded above. Lagrange's `multipliers` come last.
    """
    optimum, unknowns = Optimum(), [names(each)[0] for each in ascents]
    for unknown, typed in ascents.items():
        ascent = typed
        for solved, value in optimum.values.items():
            ascent = substitute(ascent, {solved: value})
        equation = normal_equation(algebra, -ascent if unknown in multipliers else ascent, unknown)
        if any(mentions(each, unknowns) for each in (equation.left, equation.right)):
            raise NotLinear
        if algebra.form().of(equation.left).is_zero:
            if multipliers:  # the constraints may still bound it, or fix it
                raise unsolved("The objective is linear in {}, and symbayes solves no linear program.", unknown)
            raise _flat(algebra, equation, is_bounded, words[1])
        opening = say("Put in what is found so far, and set the gradient in {} to zero.", unknown)
        opening = opening if optimum.values else say("Set the gradient in {} to zero.", unknown)
        opening = say("Put this into the constraint.") if unknown in multipliers else opening
        at_zero = equal(algebra.kept(ascent), zeros(algebra.shapes.of(unknown)))
        optimum.steps.append(Step(opening, Logic("iff", (at_zero, equation.shown)), about=(unknown,)))
        if not multipliers:
            _require_extreme(algebra, equation, words[1])
        for pivot in equation.pivots:
            if unknown in multipliers:
                if not algebra.is_invertible(pivot):
                    optimum.require(regular(algebra, pivot))
            else:
                _require_curvature(algebra, pivot, is_bounded and not multipliers, optimum, words)
        optimum.values[unknown] = value = equation.solution(algebra)
        if equal(unknown, value) != equation.shown:
            claim = Logic("iff", (equation.shown, equal(unknown, value)))
            optimum.steps.append(Step(say("Solve for {}.", unknown), claim, tuple(optimum.conditions), (unknown,)))
    return optimum


def _flat(algebra: MatrixAlgebra, equation: NormalEquation, is_bounded: bool, extreme: str) -> NoAnswer:
    if is_bounded or algebra.form().of(equation.known).is_zero:
        return NoAnswer(Status.NOT_UNIQUE, say("Every value of {} does equally well.", equation.unknown))
    reason = f"The objective is linear in {{}}, so it has no {extreme} unless {{}} is zero, and then no single one."
    return NoAnswer(Status.NO_MAXIMUM, say(reason, equation.unknown, equation.known))


def _require_extreme(algebra: MatrixAlgebra, equation: NormalEquation, extreme: str) -> None:
    for one, other in permutations((equation.left, equation.right)):
        if algebra.definiteness(-one) == algebra.definiteness(other) == Definiteness.DEFINITE:
            reason = f"The objective curves the wrong way in {{}}, so it has no {extreme}."
            raise NoAnswer(Status.NO_MAXIMUM, say(reason, equation.unknown))
        if algebra.definiteness(-one) and algebra.definiteness(other) == Definiteness.DEFINITE:
            reason = f"The objective curves the wrong way in {{}}, so it has no {extreme} unless {{}} is zero."
            raise NoAnswer(Status.NO_MAXIMUM, say(reason, equation.unknown, algebra.tidy(-one)))


def regular(algebra: MatrixAlgebra, pivot: Node) -> Node:
    return relation(pivot, "!=", 0) if algebra.shapes.of(pivot).is_scalar else call("invertible", pivot)


def positive(algebra: MatrixAlgebra, matrix: Node) -> Node:
    """The claim that a matrix is positive definite, or that a scalar or each entry of a vector is positive."""
    shape = algebra.shapes.of(matrix)
    return call("positive definite", matrix) if shape.is_matrix else relation(matrix, ">", zeros(shape))


def _require_curvature(
    algebra: MatrixAlgebra,
    pivot: Node,
    is_bounded: bool,
    optimum: Optimum,
    words: tuple[str, str],
) -> None:
    curved, extreme = words
    level, is_scalar = algebra.definiteness(pivot), algebra.shapes.of(pivot).is_scalar
    if level == Definiteness.DEFINITE:
        if names(pivot) and not (is_scalar and pivot in (span.high for span in algebra.spans)):
            optimum.steps.append(
                Step(
                    say(f"The objective is strictly {curved}, as its Hessian is a multiple of {{}}.", pivot),
                    positive(algebra, pivot),
                )
            )
    elif level or is_bounded:
        reason = f"{{}} is {'zero' if is_scalar else 'singular'}, so the {extreme} is reached at many points."
        needed = positive(algebra, pivot) if is_scalar else regular(algebra, pivot)
        optimum.require(needed, Status.NOT_UNIQUE if is_bounded else None, reason, pivot)
        why = say("its Hessian is a multiple of {}", pivot) if level else say("it is a quadratic that is bounded")
        reason = f"The objective is {curved}, as {{}}, and strictly so where {{}}."
        semidefinite = relation(pivot, ">=", 0) if is_scalar else call("positive semidefinite", pivot)
        optimum.steps.append(Step(say(reason, why, needed), semidefinite))
    else:
        optimum.require(positive(algebra, pivot))
        optimum.steps.append(
            Step(say(f"The objective is strictly {curved} in this unknown where {{}}.", positive(algebra, pivot)))
        )
