"""Formulas in the form in which they are computed: flat products, with their transposes pushed inward.

A `Mul` has scalars and at most one other factor, and a matrix product is Call("dot", chain). The other new nodes are:

- Reduction("each", body, span): the matrix with a row for each value of the index, computed all at once;
- Reduction("list", body, span): the same values, computed in turn;
- Call("fold", (Text(op), either of those)), and Call("pick", (a list, its index));
- Call("held", (x,)): x, to be computed by itself; Call("fit", ...), for which see `least_squares`.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from symbayes.syntax.matrices import Shape
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Call,
    Div,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Reduction,
    Text,
    add,
    call,
    multiply,
)
from symbayes.syntax.walk import literal

MINUS = Neg(ONE)
MANY = 1000  # a dimension that is guessed to be at least this counts observations
_ENTRYWISE = ("held", "abs", "sign", "logaddexp", "log softmax", "lgamma", "weighted", "reciprocal", "net")


class Term(NamedTuple):
    scalars: tuple[Node, ...]
    chain: tuple[Node, ...]


def fold(op: str, rows: Node) -> Node:
    return call("fold", Text(op), rows)


def held(formula: Node) -> Node:
    return call("held", formula)


def is_call(formula: Node, *names: str) -> bool:
    return isinstance(formula, Call) and formula.name in names


class Forms(Shapes):
    """The names in `symmetric` are checked to be so. `rows` has the sizes of the samples."""

    def __init__(self, of_names: Mapping[str, Shape], symmetric: Collection[str], rows: Collection[Node]) -> None:
        super().__init__(of_names)
        self.symmetric, self.rows = symmetric, rows
        self._tall = {shape.rows for shape in of_names.values() if shape.is_matrix and shape.rows != shape.columns}
        self._shapes: dict[Node, Shape] = {}

    def _of(self, formula: Node) -> Shape:
        if (shape := self._shapes.get(formula)) is None:
            shape = self._shapes[formula] = self._of_new(formula)
        return shape

    def _of_new(self, formula: Node) -> Shape:
        match formula:
            case Call("dot", chain):
                return Shape(self.of(chain[0]).rows, self.of(chain[-1]).columns)
            case Reduction("each" | "list", body, IndexRange() as span):
                return Shape(count_of(span), self.of(body).rows)
            case Call("fold", (_, Reduction(_, body))) | Call("pick", (Reduction(_, body), _)):
                return self.of(body)
            case Call("fit", (matrix, *sides)):
                return Shape(self.of(matrix).rows, next(self.of(each).columns for each in sides if each != ZERO))
            case Call(name, args) if name in _ENTRYWISE:
                return self.of(args[-1])
        return super()._of(formula)

    def axes(self, formula: Node) -> int:
        """How many its array has. A row has one, as a column does."""
        return sum(size != ONE for size in self.of(formula))

    def guess(self, size: Node) -> float:
        """How large a dimension is likely to be, which settles the order of a product and never its value."""
        if (number := literal(size)) is not None:
            return float(number)
        if isinstance(size, Add):
            return sum(map(self.guess, size.terms))
        return MANY**2 if size in (*self.rows, Name("n"), Name("N")) else MANY if size in self._tall else 30

    def term(self, formula: Node) -> Term:
        match formula:
            case Neg(inner) if inner != ONE:
                scalars, chain = self.term(inner)
                return Term((MINUS, *scalars), chain)
            case Mul(factors):
                terms = [*map(self.term, factors)]
                return Term(*(tuple(part for own in side for part in own) for side in zip(*terms, strict=True)))
            case _ if self.of(formula).is_scalar:
                return Term((formula,), ())
            case Call("dot", chain):
                return Term((), chain)
        return Term((), (formula,))

    def terms(self, formula: Node) -> list[Term]:
        """Of a sum of vectors or matrices, with scalars multiplied in."""
        scalars, chain = self.term(formula)
        match chain:
            case (Add(parts),):
                inner = [term for part in parts for term in self.terms(part)]
            case (Call("transpose", (Add(parts),)),):
                inner = [term for part in parts for term in self.terms(self.transposed(part))]
            case _:
                return [Term(scalars, chain)]
        return [Term((*scalars, *term.scalars), term.chain) for term in inner]

    def product(self, *factors: Node) -> Node:
        scalars, whole = self.term(Mul(factors)) if factors else ((), ())
        kept = [each for each in whole if not is_call(each, "identity")] or whole[:1]
        runs, chain = self.split(kept)
        closed = (Call("dot", tuple(run.children())) for run in runs)
        found = multiply((*(each for each in scalars if each != MINUS), *closed, *[self.dot(chain)] * bool(chain)))
        return -found if scalars.count(MINUS) % 2 else found

    def dot(self, chain: Sequence[Node]) -> Node:
        return Call("dot", tuple(chain)) if chain[1:] else chain[0] if chain else ONE

    def reversed(self, chain: Sequence[Node]) -> tuple[Node, ...]:
        """The chain of the transpose."""
        return tuple(map(self.transposed, chain[::-1]))

    def transposed(self, formula: Node) -> Node:
        shape = self.of(formula)
        match formula:
            case _ if shape.is_scalar:
                return formula
            case Neg() | Mul() | Call("inv" | "held") | Pow():
                return formula.map(self.transposed)
            case Call("dot", chain):
                return self.dot(self.reversed(chain))
            case Call("transpose", (inner,)):
                return inner
            case Call("identity" | "diag") if shape.is_matrix:
                return formula
            case Name(name) | Indexed(name) if name in self.symmetric:
                return formula
            case Add(terms) if shape.rows == shape.columns and {*map(self.transposed, terms)} == {*terms}:
                return formula
            case Call("fold", (_, Reduction(_, body))) if self.transposed(body) == body:
                return formula
        return call("transpose", formula)

    def diagonal(self, matrix: Node) -> Node | None:
        """Of a matrix that has no other entries: a vector, or one scalar for them all."""
        match matrix:
            case Call("identity"):
                return ONE
            case Call("diag", (inner,)) if self.of(inner).is_vector:
                return inner
            case Call("inv", (inner,)):
                return (own := self.diagonal(inner)) and self._entrywise(Div(ONE, own), "reciprocal", own)
            case Call("held", (inner,)):
                return self.diagonal(inner)
            case Neg() | Mul() | Call("dot") if self.of(matrix).is_matrix:
                scalars, chain = self.term(matrix)
                if None not in (parts := [*map(self.diagonal, chain)]):
                    vectors = [each for each in parts if each and self.axes(each)]
                    joined = [Call("hadamard", tuple(vectors))] if vectors[1:] else vectors
                    return self.product(*scalars, *(each for each in parts if each and each not in vectors), *joined)
            case Add(terms) if self.of(matrix).is_matrix and None not in (parts := [*map(self.diagonal, terms)]):
                entries, ones = [*filter(None, parts)], call("ones", self.of(matrix).rows)
                is_mixed = len({*map(self.axes, entries)}) > 1
                return add(self.product(each, ones) if is_mixed and not self.axes(each) else each for each in entries)
        return None

    def _entrywise(self, of_scalar: Node, name: str, argument: Node) -> Node:
        return call(name, argument) if self.axes(argument) else of_scalar

    def is_implicit(self, matrix: Node) -> bool:
        """Whether it is applied without being formed."""
        return is_call(matrix, "inv") or self.diagonal(matrix) is not None

    def is_spread(self, matrix: Node) -> bool:
        """Whether it is a square sum, such as I - X*inv(X^T*X)*X^T, that is cheaper to apply term by term."""
        shape, inner = (
            self.of(matrix),
            matrix.args[0] if isinstance(matrix, Call) and matrix.name == "transpose" else matrix,
        )
        if not isinstance(inner, Add) or shape.rows != shape.columns or self.diagonal(matrix):
            return False
        return any(term.chain[1:] or self.diagonal(self.dot(term.chain)) for term in self.terms(matrix))
