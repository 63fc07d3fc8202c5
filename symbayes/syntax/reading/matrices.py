"""Settles a formula in vectors and matrices: first its names, and then, once shapes are known, what rests on them."""

from dataclasses import replace
from functools import reduce
from itertools import groupby

from symbayes.syntax.matrices import Shape, identity, inverse, transpose, zeros
from symbayes.syntax.reading.drafts import Gather, Subscript, bases, spelling
from symbayes.syntax.reading.matrix_notation import ENTRYWISE
from symbayes.syntax.reading.resolving import Resolver
from symbayes.syntax.shapes import Shapes, is_open
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Call,
    Derivative,
    Group,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Pow,
    Rel,
    Values,
    call,
    multiply,
    node,
)
from symbayes.syntax.walk import literal, names, rewrite, walk

_OPEN = Name("?")


class MatrixResolver(Resolver):
    """An index on a name that is no sample picks an entry."""

    __slots__ = ()

    def __call__(self, part: Node) -> Node:
        match part:
            case Mul(factors) if ENTRYWISE in factors:
                runs = (run for is_sign, run in groupby(factors, lambda each: each == ENTRYWISE) if not is_sign)
                return reduce(lambda left, right: call("hadamard", left, right), (self(multiply(run)) for run in runs))
            case Derivative(of, variable, order) if order < 3:
                return self(call("Gradient" if order == 1 else "Hessian", of, variable))
            case Gather("sum", body, None, None) if self._is_of_entries(body):
                return call("total", self(body))
            case Call("Posterior" | "Prior", (Name(),)):
                return part
        return Resolver.__call__(self, part)

    def _is_of_entries(self, body: Node) -> bool:
        has_index = any(isinstance(part, Indexed | Subscript) and not spelling(part) for part in walk(body))
        return not has_index and bases(body).isdisjoint(self.scope.samples) and "i" not in names(body)

    def declared(self, name: str) -> str:
        """Letter case tells a vector from a matrix, so it is never folded."""
        return name

    def is_index(self, name: str) -> bool:
        return name in self.scope.held or Resolver.is_index(self, name)

    def name(self, typed: str) -> Node:
        if typed == "I" and typed not in self.scope.names:
            return identity(_OPEN)
        if typed == "ones" and self.scope.closed:
            return call("ones", _OPEN)
        return Name(typed) if typed in self.scope.held else Resolver.name(self, typed)

    def subscript(self, typed: str, index: Node) -> Node:
        if typed == "I" and typed not in self.scope.names:
            return identity(index)
        if index == Name("new"):
            return Name(f"{typed}_new")
        is_entry = typed in self.scope.names and typed not in self.scope.samples and isinstance(index, Name)
        if is_entry and names(index)[0] in self.bound:
            return self.element(typed, index)
        return Resolver.subscript(self, typed, index)

    def element(self, typed: str, index: Node, ranked: bool = False) -> Node:
        if ranked:
            raise self.error("order statistics are not taken beside vectors.", typed)
        inner = replace(self, bound=self.bound | {each for each in names(index) if each in ("i", "j", "k")})
        indices = tuple(map(inner, index.items if isinstance(index, Group) else (index,)))
        if typed not in self.scope.samples:
            return Call("entry", (self.name(typed), *indices))
        own = Indexed(typed, indices[0])
        return Call("entry", (own, *indices[1:])) if indices[1:] else own

    def free_index(self, body: Node) -> str:
        """A bare sum leaves alone the index of the result that is read, and takes that of an entry."""
        indexed = (part for part in walk(body) if isinstance(part, Indexed))
        letters = [name for part in indexed for name in names(part.index) if name not in self.scope.samples]
        loose = [name for name in letters if name not in self.bound | self.scope.held and name in ("i", "j", "k")]
        own = Resolver.free_index(self, body)
        return own if own in loose or not loose else loose[0]

    def span_of(self, draft: Gather, body: Node, index: str) -> IndexRange | Values:
        for part in walk(body):
            if isinstance(part, Call) and part.name == "entry" and Name(index) in part.args[1:]:
                return IndexRange(index, ONE, _OPEN)
        own = (part for part in walk(body) if isinstance(part, Indexed) and part.index == Name(index))
        return Resolver.span_of(self, draft, Group("()", tuple(own)) if index in names(body) else body, index)


def with_open_sizes(formula: Node, shapes: Shapes) -> Node:
    """With a size of its own for each `I` and each sum over entries, which checking the shapes then settles."""
    return rewrite(formula, lambda part: shapes.open_size() if is_open(part) else part)


def explicit(formula: Node, shapes: Shapes) -> Node:
    """A checked formula with its sizes filled in, and with one spelling for each thing: `inv(A)` for `A^-1`."""

    def spelt(part: Node) -> Node:
        match part:
            case Name() if is_open(part):
                return shapes.size(part)
            case Pow(base, exponent) if (power := literal(exponent) or 0) < 0 and shapes.of(base).is_matrix:
                return inverse(base) ** node(-power)
            case Call("transpose", (inside,)) if shapes.of(inside).is_scalar and "T" in shapes.of_names:
                return Pow(inside, Name("T"))
            case Call("bars", (inside,)):
                return call("abs" if shapes.of(inside).is_scalar else "det", inside)
            case Call("total", (inside,)):
                size = shapes.of(inside).rows
                return inside if size == ONE else Mul((transpose(call("ones", size)), inside))
            case Add(terms) | Rel(terms) if isinstance(part, Add) or {"in", "~", "∝"}.isdisjoint(part.ops):
                shape = shapes.common(terms, "added")
                return part.map(lambda term: filled(term, shape))
        return part

    return rewrite(formula, spelt)


def filled(term: Node, shape: Shape) -> Node:
    """A number that stands for every entry, as a vector or a matrix."""
    if shape.is_scalar or literal(term) is None:
        return term
    if isinstance(term, Neg):
        return -filled(term.operand, shape)
    ones = call("ones", shape.rows) if shape.is_vector else transpose(call("ones", shape.columns))
    return zeros(shape) if term == ZERO else term * ones


def fitted(formula: Node, shapes: Shapes, shape: Shape | None = None) -> Node:
    """Checked and explicit. `shape` is what it should have: that settles a lone `I` or 0, and is not required."""
    formula = with_open_sizes(formula, shapes)
    if shapes.fits(found := shapes.of(formula), shape or found) or formula != ZERO or shape is None:
        return explicit(formula, shapes)
    return zeros(shape)
