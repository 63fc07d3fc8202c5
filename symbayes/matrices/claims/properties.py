"""Proofs that a matrix has a property."""

from symbayes.algebra.matrices import MatrixAlgebra
from symbayes.derivation.step import Step
from symbayes.matrices.claims.equations import equation
from symbayes.matrices.claims.inequalities import nonnegative
from symbayes.matrices.claims.semidefinite import semidefinite
from symbayes.model.letters import unused
from symbayes.syntax.matrices import Shape, identity, transpose
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Mul, Name, Node, call, equal
from symbayes.syntax.walk import without_aliases


def having(algebra: MatrixAlgebra, claim: Call) -> list[Step] | None:
    (matrix,), unit = claim.args, identity(algebra.shapes.of(claim.args[0]).rows)
    definitions = {
        "symmetric": (transpose(matrix), matrix),
        "idempotent": (Mul((matrix, matrix)), matrix),
        "orthogonal": (Mul((transpose(matrix), matrix)), unit),
        "diagonal": (call("diag", call("diag", matrix)), matrix),
    }
    if algebra.is_assumed(claim.name, matrix):
        return [Step(say("That is assumed, or is part of what is."), claim)]
    if sides := definitions.get(claim.name):
        steps = equation(algebra, *sides)
        return steps and [Step(say("By definition, this says that {}.", equal(*sides))), *steps]
    if claim.name != "invertible":
        return _definite(algebra, claim)
    if steps := _definite(algebra, call("positive definite", matrix)):
        return [*steps, Step(say("So it takes no vector but 0 to 0, and is invertible."), claim)]
    return [Step(say("A product of invertible factors is invertible."), claim)] if algebra.follows(claim) else None


def _definite(algebra: MatrixAlgebra, claim: Call) -> list[Step] | None:
    (matrix,), is_strict = claim.args, claim.name == "positive definite"
    if (symmetry := equation(algebra, transpose(matrix), matrix)) is None:
        return None
    first = Step(say("It is symmetric."), call("symmetric", matrix), steps=tuple(symmetry))
    own = without_aliases(matrix)
    steps = semidefinite(algebra, own) or _by_its_form(algebra, own)
    if steps is None or (is_strict and not algebra.is_invertible(own)):
        return None
    strictness = Step(say("A term of it is definite, or it is invertible, so its form is 0 only at 0."), claim)
    return [first, *steps, *[strictness] * is_strict]


def _by_its_form(algebra: MatrixAlgebra, matrix: Node) -> list[Step] | None:
    probe = Name(unused("vuz", algebra.shapes.of_names))
    probed = algebra.assuming(**{probe.id: Shape(algebra.shapes.of(matrix).rows)})
    if (steps := nonnegative(probed, Mul((transpose(probe), matrix, probe)))) is None:
        return None
    # The probe is no name of the problem, so what is claimed of it is shown in words.
    inner = tuple(Step(say("{} {}", each.reason, each.claim or "")) for each in steps)
    reason = say("Its quadratic form in any {} is not negative.", probe)
    return [Step(reason, call("positive semidefinite", matrix), steps=inner)]
