"""What the normal form does not do by itself, as there is more than one way: each is tried in turn."""

from collections.abc import Iterator

import sympy

from symbayes.algebra.matrices import MatrixAlgebra, Polynomial
from symbayes.algebra.matrices.polynomial import scalar
from symbayes.syntax.matrices import Shape, identity, inverse
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import ONE, Add, Call, Group, Mul, Name, Node, call, equal, multiply
from symbayes.syntax.walk import substitute, walk

_U, _V, _I = map(Name, "UVI")
_SYLVESTER = say(
    "{}. Both are the determinant of {}, by eliminating one block or the other.",
    equal(call("det", _I + _U * _V), call("det", _I + _V * _U)),
    Group("[]", (Group("[]", (_I, -_U)), Group("[]", (_V, _I)))),
)


def rewritten(algebra: MatrixAlgebra, left: Node, right: Node) -> Iterator[tuple[Prose, Node, Node, tuple[Node, Node]]]:
    """A reason, a part, what that equals, and the two sides with this put in."""
    parts = [each for side in (left, right) for each in walk(side) if isinstance(each, Call)]
    inverted = [*dict.fromkeys(each.args[0] for each in parts if each.name == "inv")]
    for part in dict.fromkeys(parts):
        ways: Iterator[tuple[Prose, Node]] = iter(())
        if part.name == "det":
            ways = _determinants(algebra, part.args[0])
        elif part.name == "inv":
            ways = _inverses(algebra, part.args[0], inverted)
        for reason, new in ways:
            yield reason, part, new, (substitute(left, {part: new}), substitute(right, {part: new}))


def _splits(algebra: MatrixAlgebra, matrix: Node) -> Iterator[tuple[Node, Node, Node]]:
    """M, U and V, where the matrix is M + U V and M is invertible. V may be the identity."""
    form = algebra.form(expands=False)
    whole = form.of(matrix)
    size = whole.shape.rows
    if len(whole.terms) == 1 and len(word := next(iter(whole.terms))) == 1 and isinstance(word[0], Add):
        whole = form.of(word[0]).scaled(whole.terms[word])
    for word, scale in whole.terms.items() if len(whole.terms) > 1 else ():
        rest = form.tree(whole - Polynomial(whole.shape, {word: scale}))
        if not word or not algebra.is_invertible(rest):
            continue
        for cut in range(1, len(word) + 1):
            head = Polynomial(Shape(size, algebra.shapes.of(word[cut - 1]).columns), {word[:cut]: scale})
            yield rest, form.tree(head), multiply(word[cut:]) if word[cut:] else identity(size)


def _determinants(algebra: MatrixAlgebra, matrix: Node) -> Iterator[tuple[Prose, Node]]:
    form = algebra.form()
    whole = form.of(matrix)
    for end in (0, -1) if len(whole.terms) > 1 else ():
        ends = [word[end] if word else None for word in whole.terms]
        for own in dict.fromkeys(each for each in ends if each and algebra.shapes.of(each) == whole.shape):
            if ends.count(own) == len(ends):
                rest = Polynomial(whole.shape, {word[:-1] if end else word[1:]: c for word, c in whole.terms.items()})
                yield say("Take out the factor {}.", own), call("det", own) * call("det", form.tree(rest))
            elif isinstance(own, Call) and own.name == "inv":
                rest = form.of(Mul((matrix, inverse(own)) if end else (inverse(own), matrix)))
                yield say("Take out the factor {}.", own), call("det", form.tree(rest)) / call("det", inverse(own))
    for pivot, head, tail in _splits(algebra, matrix):
        core = identity(algebra.shapes.of(tail).rows) + algebra.kept(Mul((tail, inverse(pivot), head)))
        is_unit = pivot == identity(algebra.shapes.of(pivot).rows)
        found = Mul((call("det", pivot), core if algebra.shapes.of(core).is_scalar else call("det", core)))
        if tail == identity(algebra.shapes.of(pivot).rows):
            yield from [(say("Take {} out, since a determinant is multiplicative.", pivot), found)] * (not is_unit)
        else:
            opening = say("Use ") if is_unit else say("Take {} out, and use ", pivot)
            yield (*opening, *_SYLVESTER), found.factors[1] if is_unit else found


def _inverses(algebra: MatrixAlgebra, matrix: Node, others: list[Node]) -> Iterator[tuple[Prose, Node]]:
    """Woodbury's identity, where the inverse that it brings is one that the claim has already."""
    for pivot, head, tail in _splits(algebra, matrix):
        outer, size = inverse(pivot), algebra.shapes.of(tail).rows
        core = identity(size) + Mul((tail, outer, head))
        own = [each for each in others if each != matrix and algebra.shapes.of(each).rows == size]
        ways = [(identity(size), each) for each in own if algebra.equal(core, each)]
        for factor in (each for each in _ends(algebra, head) if algebra.is_invertible(each)):
            ways += [(inverse(factor), each) for each in own if algebra.equal(Mul((core, inverse(factor))), each)]
        for each in own:
            scale = algebra.form().tree(scalar(algebra.form().of(each).terms.get((), sympy.S.One)))
            ways += [(scale, each)] * (scale != ONE and algebra.equal(scale * core, each))
        if size == ONE and algebra.is_invertible(core):
            ways.append((ONE, core))
        for scale, inner in ways:
            found = outer - algebra.kept(Mul((outer, head, scale, inverse(inner), tail, outer)))
            yield say("Use Woodbury's identity, which multiplying by {} confirms.", matrix), found


def _ends(algebra: MatrixAlgebra, head: Node) -> Iterator[Node]:
    """What a product may have been multiplied by, on the right."""
    form = algebra.form(expands=False)
    ((word, scale),) = form.of(head).terms.items()
    size = algebra.shapes.of(head).columns
    yield form.tree(Polynomial(Shape(size, size), {(): scale}))
    if algebra.shapes.of(word[-1]).rows == size:
        yield from (word[-1], form.tree(Polynomial(Shape(size, size), {word[-1:]: scale})))
