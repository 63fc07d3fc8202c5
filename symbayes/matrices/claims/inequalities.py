"""Proofs that a scalar is not negative: it is a sum of squares, or Cauchy and Schwarz's inequality makes it one."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import product

import sympy

from symbayes.algebra.bridge import Expr
from symbayes.algebra.matrices import MatrixAlgebra
from symbayes.algebra.matrices.polynomial import scalar
from symbayes.derivation.builder import NoAnswer, chain
from symbayes.derivation.step import Step
from symbayes.matrices.claims.semidefinite import semidefinite, why_signed
from symbayes.matrices.gradients import gradient, jacobian
from symbayes.syntax.matrices import inverse, transpose, zeros
from symbayes.syntax.prose import say
from symbayes.syntax.tree import ZERO, Mul, Name, Node, Rel, call, equal, multiply, relation
from symbayes.syntax.walk import has_operator, mentions, names, substitute, walk, without_aliases

_DEPTH = 3


def inequality(algebra: MatrixAlgebra, claim: Rel) -> list[Step] | None:
    (left, right), (op,) = claim.terms, claim.ops
    if op == "!=" or not algebra.shapes.of(left - right).is_scalar:
        return [Step(say("This follows from the signs of its factors."), claim)] if algebra.follows(claim) else None
    larger, smaller = (left, right) if op[0] == ">" else (right, left)
    steps = nonnegative(algebra, without_aliases(larger - smaller), is_strict=len(op) == 1)
    return [*steps, Step(say("That gives the claim."), claim)] if steps and smaller != ZERO else steps


def nonnegative(algebra: MatrixAlgebra, gap: Node, is_strict: bool = False, depth: int = _DEPTH) -> list[Step] | None:
    op = ">" if is_strict else ">="
    for own in dict.fromkeys((gap, algebra.tidy(gap))):
        if algebra.follows(relation(own, op, 0)):
            steps = [Step(say("Simplify."), equal(gap, own))] * (own != gap)
            return [*steps, Step(why_signed(algebra, own), relation(own, op, 0))]
    for method in (_by_squaring, _by_cauchy_schwarz, _by_completing) if depth else ():
        for steps, rest in method(algebra, gap):
            if not is_strict and algebra.equal(rest, ZERO):
                return steps
            if (more := nonnegative(algebra, rest, is_strict, depth - 1)) is not None:
                return [*steps, *more]
    return None


Reductions = Iterator[tuple[list[Step], Node]]  # steps after which it is enough that another scalar is not negative


def _by_squaring(algebra: MatrixAlgebra, gap: Node) -> Reductions:
    """Where there are lengths or absolute values, compares the squares of what is added and what is taken away."""
    form = algebra.form()
    value = sympy.expand(form.of(gap).value)
    if not (value.has(sympy.Abs) or any(each.exp.is_Rational and each.exp.q == 2 for each in value.atoms(sympy.Pow))):
        return
    added = sympy.Add(*(each for each in sympy.Add.make_args(value) if algebra.sign_of(each, form).nonnegative))
    if added not in (0, value):
        larger, smaller = (form.tree(scalar(each)) for each in (added, added - value))
        rest = form.tree(scalar(sympy.expand(added**2 - (added - value) ** 2)))
        words = say("As {} is not negative, it is enough that its square is at least that of {}.", larger, smaller)
        yield [Step(words, equal(larger**2 - smaller**2, rest))], rest


def _by_completing(algebra: MatrixAlgebra, gap: Node) -> Reductions:
    """A quadratic in one vector is a semidefinite form about its least point, and what is left."""
    for unknown in (Name(each) for each in names(gap) if algebra.shapes.of_name(each).is_vector):
        with suppress(NoAnswer):
            if has_operator(gap) or unknown not in walk(gap):
                continue
            origin: dict[Node, Node] = {unknown: zeros(algebra.shapes.of(unknown))}
            slope = gradient(algebra, gap, unknown)[0]
            matrix = algebra.tidy(jacobian(algebra, slope, unknown)[0] / 2)
            if mentions(matrix, names(unknown)) or (sign := semidefinite(algebra, matrix)) is None:
                continue
            pull = algebra.tidy(-substitute(slope, origin) / 2)
            if (centre := _solution(algebra, matrix, pull)) is None:
                continue
            shifted = algebra.kept(unknown - centre)
            square = Mul((transpose(shifted), matrix, shifted))
            if not mentions(rest := algebra.expanded(gap - square), names(unknown)):
                shown = algebra.kept(square)
                reason = say("Complete the square in {}.", unknown) if centre != origin[unknown] else say("Collect.")
                signed = Step(say("So its form is not negative."), relation(shown, ">=", 0))
                yield [Step(reason, chain(gap, shown + (rest := algebra.tidy(rest)))), *sign, signed], rest


def _solution(algebra: MatrixAlgebra, matrix: Node, right: Node) -> Node | None:
    """A vector that the matrix takes to `right`."""
    if algebra.equal(right, ZERO):
        return zeros(algebra.shapes.of(right))
    if algebra.is_invertible(matrix):
        return algebra.tidy(Mul((inverse(matrix), right)))
    words = algebra.form().of(right).terms
    guesses = (scale * multiply(word[at:]) for word in words for at in range(len(word)) for scale in (1, -1))
    fitting = (each for each in guesses if algebra.shapes.of(each) == algebra.shapes.of(right))
    return next((each for each in fitting if algebra.equal(Mul((matrix, each)), right)), None)


def _by_cauchy_schwarz(algebra: MatrixAlgebra, gap: Node) -> Reductions:
    """Replaces the square of an inner product, where that is taken away, by the product of the squared lengths."""
    form = algebra.form()
    value = sympy.expand(form.of(gap).value)
    for loop in sorted(value.free_symbols & form.loops.keys(), key=str):
        if (weight := -value.coeff(loop, 2)) == 0 or not algebra.sign_of(weight, form).nonnegative:
            continue
        for first, second in _lengths(algebra, loop):
            bound = form.of(first).value * form.of(second).value
            reason = "For every t, the squared length of u − t v is not negative, so its discriminant is not positive."
            claim = relation(form.tree(scalar(loop**2)), "<=", form.tree(scalar(bound)))
            step = Step(say(reason + " That is Cauchy and Schwarz's inequality."), claim)
            yield [step], form.tree(scalar(sympy.expand(value + weight * (loop**2 - bound))))


def _lengths(algebra: MatrixAlgebra, loop: Expr) -> Iterator[tuple[Node, Node]]:
    """The squared lengths of u and v, for each way to read the loop as an inner product of the two."""
    form = algebra.form()
    word = form.loops[loop]
    unit = call("identity", algebra.shapes.of(word[0]).rows)
    turns = [word] if form.shape_of(word).is_scalar else [word[at:] + word[:at] for at in range(len(word))]
    definite = [Name(name) for name, shape in algebra.shapes.of_names.items() if shape.is_matrix]
    definite = [each for each in definite if algebra.is_assumed("positive definite", each)]

    def squared(row: Node, *middle: Node) -> Node:
        return call("tr", Mul((row, *middle, transpose(row))))

    for turn, cut in product(turns, range(1, max(len(word), 2))):
        row, column = multiply(turn[:cut]), multiply(turn[cut:]) if turn[cut:] else unit
        yield squared(row), squared(transpose(column))
        if turn[cut + 1 :] and algebra.is_symmetric(middle := turn[cut]) and algebra.definiteness(middle):
            yield squared(row, middle), squared(transpose(multiply(turn[cut + 1 :])), middle)
        for metric in (each for each in definite if algebra.shapes.of(each).rows == algebra.shapes.of(row).columns):
            for one, other in ((metric, inverse(metric)), (inverse(metric), metric)):
                yield squared(row, one), squared(transpose(column), other)
