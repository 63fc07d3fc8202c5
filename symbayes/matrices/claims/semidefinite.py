"""Proofs that a symmetric matrix is positive semidefinite, as a sum of products BᵀMB."""

from collections.abc import Iterator

from symbayes.algebra.matrices import MatrixAlgebra, Polynomial, definiteness
from symbayes.derivation.step import Step
from symbayes.syntax.matrices import SCALAR, identity, inverse, transpose
from symbayes.syntax.prose import Prose, listed, say
from symbayes.syntax.tree import Call, Mul, Name, Node, call, equal, multiply
from symbayes.syntax.walk import mentions, names, walk

_SIGNED = ("positive definite", "positive semidefinite")


def semidefinite(algebra: MatrixAlgebra, matrix: Node) -> list[Step] | None:
    claim, form = call("positive semidefinite", matrix), algebra.form(expands=False)
    if definiteness.of_polynomial(form, form.of(matrix)) or algebra.is_assumed(claim.name, matrix):
        return [Step(why_signed(algebra, matrix), claim)]
    for squares in _as_squares(algebra, matrix):
        if algebra.equal(matrix, squares):
            return [
                Step(say("Multiplying out confirms this."), equal(matrix, squares)),
                Step(why_signed(algebra, squares), claim),
            ]
    return [Step(why_signed(algebra, matrix), claim)] if algebra.follows(claim) else None


def _as_squares(algebra: MatrixAlgebra, matrix: Node) -> Iterator[Node]:
    """Semidefinite forms that it may equal, where it is what is left of one of its terms after a projection."""
    form = algebra.form()
    whole = form.of(matrix)
    for word, scale in whole.terms.items():
        term = form.tree(Polynomial(whole.shape, {word: scale}))
        if not algebra.definiteness(term):
            continue
        if algebra.is_invertible(term):
            square = Mul((transpose(matrix), *[inverse(term)] * (term != identity(whole.shape.rows)), matrix))
            if algebra.definiteness(rest := algebra.tidy(matrix - square)):
                yield square if algebra.equal(matrix, square) else square + rest
        half = len(word) // 2
        weight = multiply(word[half : len(word) - half])
        for each in walk(matrix) if half else ():  # as in the theorem of Gauss and Markov
            if isinstance(each, Call) and each.name == "inv" and isinstance(gram := each.args[0], Mul):
                best, own = Mul((each, *gram.factors[:-1])), multiply(word[:half])
                if algebra.shapes.of(best) == algebra.shapes.of(own):
                    yield form.tree(Polynomial(SCALAR, {(): scale})) * (own - best) * weight * transpose(own - best)


def why_signed(algebra: MatrixAlgebra, formula: Node) -> Prose:
    """Why a scalar has its sign, or a matrix is semidefinite."""
    b, m, v = map(Name, "BMv")
    reasons = [say("No square or squared length is negative.")]
    if algebra.shapes.of(formula).is_matrix:
        square = equal(transpose(v) * transpose(b) * b * v, call("norm", b * v) ** 2)
        reasons = [
            say(
                "A sum of terms {} is semidefinite if each {} is, as {} shows for the identity.",
                transpose(b) * m * b,
                m,
                square,
            )
        ]
    if any(getattr(part, "name", "") in ("Cov", "Var") for part in walk(formula)):
        reasons = [say("A quadratic form in a covariance is a variance, which is the mean of a square.")]
    signs = (each for each in algebra.facts if getattr(each, "name", "") in _SIGNED or ">" in getattr(each, "ops", ()))
    if own := [each for each in signs if mentions(each, names(formula))]:
        reasons.append(say("By assumption, {}.", listed(own)))
    return say(" ".join(["{}"] * len(reasons)), *reasons)
