"""The shape of any formula, from those of its names."""

from collections.abc import Mapping, Sequence
from itertools import count

from symbayes.errors import SymbayesError
from symbayes.syntax.matrices import PROPERTIES, SCALAR, Shape
from symbayes.syntax.printing import plain
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Alias,
    Call,
    Choice,
    Div,
    Group,
    Indexed,
    IndexRange,
    Keyword,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Operator,
    Pow,
    Reduction,
    Rel,
    Values,
    add,
    node,
)
from symbayes.syntax.vocabulary import FUNCTIONS
from symbayes.syntax.walk import literal, walk

_LIKE_ARGUMENT = ("hat", "differential", "Score", "Bias", "Posterior", "Prior", "Predictive", "Jeffreys", "SE")
_LIKE_COVARIANCE = ("Hessian", "Fisher", "CRLB")


class Mismatch(SymbayesError):
    """Shapes that do not fit. The message shows both."""

    formula: Node | None = None  # all that was read


def is_open(size: Node) -> bool:
    """Whether it is a size that is yet to be inferred, as that of a typed `I` is at first."""
    return isinstance(size, Name) and size.id.startswith("?")


class Shapes:
    """`of` checks a formula as it goes. An element `x[i]` has the shape that is given for x, and any other name is a
    scalar. An open size is settled by the first place that it must fit."""

    def __init__(self, of_names: Mapping[str, Shape]) -> None:
        self.of_names = of_names
        self._settled: dict[Node, Node] = {}
        self._fresh = count()

    def open_size(self) -> Node:
        return Name(f"?{next(self._fresh)}")

    def size(self, size: Node) -> Node:
        while size in self._settled:
            size = self._settled[size]
        return size

    def of_name(self, name: str) -> Shape:
        return self.of_names.get(name) or self.of_names.get(name.removesuffix("_new"), SCALAR)

    def of(self, formula: Node) -> Shape:
        rows, columns = self._of(formula)
        return Shape(self.size(rows), self.size(columns))

    def _of(self, formula: Node) -> Shape:
        match formula:
            case Name(name) | Indexed(name):
                return self.of_name(name)
            case Alias(_, inner) | Neg(inner) | Keyword(_, inner):
                return self.of(inner)
            case Add(terms):
                return self.common(terms, "added")
            case Mul(factors):
                chain = self.split(factors)[1]
                return Shape(self.of(chain[0]).rows, self.of(chain[-1]).columns) if chain else SCALAR
            case Div(top, bottom):
                self.require(bottom, SCALAR, "a divisor. For a matrix, multiply by inv(...)")
                return self.of(top)
            case Pow(base, exponent):
                return self._of_power(base, exponent)
            case Call(name, args):
                return self._of_call(name, args)
            case Reduction(op, body, span):
                self._settle_range(span, body)
                if op == "each" and isinstance(span, IndexRange) and (row := self.of(body)).rows == ONE:
                    return Shape(span.high if span.low == ONE else total_size((span.high, ONE, -span.low)), row.columns)
                if op not in ("sum", "mean"):
                    self.require(body, SCALAR, f"what {op} runs over")
                return self.of(body)
            case Operator(name, args, given):
                return self._of_operator(name, args, given)
            case Choice(then, condition, otherwise):
                self.of(condition)
                return self.common((then, otherwise), "the two cases of one formula")
            case Group("[]", items):
                return self._of_blocks(items)
            case Rel((left, Call("Normal" | "MultivariateNormal", (_, _)) as law), ("~",)):
                members = left.args if isinstance(left, Operator) and left.name in ("pdf", "Law") else (left,)
                self.fits(self.of(law), self.of(Group("[]", members)))  # which settles the size of an I
            case Rel((Operator() as subject, _), ("~",)):
                self.of(subject)
            case Rel(terms, ops) if not {"in", "~", "∝"}.intersection(ops):
                shape = self.common(terms, "compared")
                if shape.is_matrix and not {"=", "!=", "≈"}.issuperset(ops):
                    raise Mismatch("matrices have no order. Type, for one, A positive definite.")
            case Logic() | Group():
                for part in formula.children():
                    self.of(part)
        return SCALAR

    def agree(self, first: Node, second: Node) -> bool:
        """Whether two sizes are the same, as an open one is made to be. No open size stands for 1."""
        first, second = sorted((self.size(first), self.size(second)), key=is_open, reverse=True)
        if first != second and is_open(first) and second != ONE:
            self._settled[first] = second
        return self.size(first) == second

    def fits(self, first: Shape, second: Shape) -> bool:
        return all(map(self.agree, first, second))

    def require(self, formula: Node, shape: Shape, role: str) -> None:
        if formula != ZERO and not self.fits(self.of(formula), shape):
            raise Mismatch(f"{self.described(formula)}, but must be {self.spoken(shape)} as {role}.")

    def common(self, terms: Sequence[Node], verb: str) -> Shape:
        """The one shape of all the terms. 0 has any, and a number beside a vector stands for each of its entries."""
        first, *others = [term for term in terms if literal(term) is None] or terms
        shape = self.of(first)
        numbers = [term for term in terms if literal(term) and shape.is_matrix]
        for term in (*others, *numbers):
            if not self.fits(shape, self.of(term)):
                raise Mismatch(f"{self.described(first)} and {self.described(term)}, so they cannot be {verb}.")
        return shape

    def split(self, factors: Sequence[Node]) -> tuple[list[Node], list[Node]]:
        """The scalars of a product, and the chain of factors that is left, each of which fits the next."""
        scalars: list[Node] = []
        chain: list[tuple[Node, Shape]] = []
        starts: list[int] = []  # of each row in the chain that no column has yet closed into a scalar
        for factor in factors:
            if (shape := self.of(factor)).is_scalar:
                scalars.append(factor)
                continue
            if shape.rows == ONE:
                starts.append(len(chain))
            elif chain and not self.agree(chain[-1][1].columns, shape.rows):
                raise self._unmultipliable(chain[-1][0], factor)
            chain.append((factor, shape))
            if shape.columns == ONE and starts:
                scalars.append(Mul(tuple(each for each, _ in chain[starts[-1] :])))
                del chain[starts.pop() :]
        for at in starts:
            if at and chain[at - 1][1].columns != ONE:
                raise self._unmultipliable(chain[at - 1][0], chain[at][0])
        return scalars, [factor for factor, _ in chain]

    def _unmultipliable(self, left: Node, right: Node) -> Mismatch:
        return Mismatch(f"{self.described(left)} and {self.described(right)}, so they cannot be multiplied.")

    def square(self, matrix: Node, role: str) -> Shape:
        if not self.agree(*(shape := self.of(matrix))):
            raise Mismatch(f"{self.described(matrix)}, but must be square {role}.")
        return shape

    def vector(self, formula: Node, role: str) -> Shape:
        if (shape := self.of(formula)).columns != ONE:
            raise Mismatch(f"{self.described(formula)}, but must be a column {role}.")
        return shape

    def _settle_range(self, span: IndexRange | Values, body: Node) -> None:
        """A sum over entries runs as far as they do."""
        for part in walk(body) if isinstance(span, IndexRange) and is_open(span.high) else ():
            if isinstance(part, Call) and part.name == "entry" and isinstance(span, IndexRange):
                sizes = (size for size in self.of(part.args[0]) if size != ONE)
                for index, size in zip(part.args[1:], sizes, strict=False):
                    if index == Name(span.index) and not self.agree(span.high, size):
                        raise Mismatch(f"{self.described(part.args[0])}, so {span.index} runs over two ranges here.")

    def _of_power(self, base: Node, exponent: Node) -> Shape:
        self.require(exponent, SCALAR, "an exponent")
        if (shape := self.of(base)).is_scalar:
            return shape
        if not shape.is_matrix:
            raise Mismatch(f"{self.described(base)}, and has no power. Type norm(v)^2, or v .* v for each entry.")
        if (power := literal(exponent)) is None or power.denominator > 1 or not power:
            raise Mismatch(f"{self.described(base)}, so its power must be a whole number such as 2 or -1.")
        return self.square(base, "to have a power")

    def _of_call(self, name: str, args: tuple[Node, ...]) -> Shape:
        match name, args:
            case "transpose", (inside,):
                return self.of(inside).transposed
            case "inv", (inside,):
                return self.square(inside, "to have an inverse")
            case "det" | "tr", (inside,):
                self.square(inside, f"for {name}")
            case "bars", (inside,):
                self.square(inside, "for |...| to be its determinant. Type norm(...) for a length")
            case "diag", (inside,):
                shape = self.of(inside)
                return Shape(shape.rows, shape.rows) if shape.is_vector else Shape(self.square(inside, "for diag").rows)
            case "identity", (size,):
                return Shape(size, size)
            case ("ones", (size,)) | ("unit", (_, size)):
                return Shape(size)
            case "zeros", _:
                return Shape(*args)
            case "hadamard", _:
                return self.common(args, "multiplied entry by entry")
            case "total", (inside,):
                self.vector(inside, "to be summed")
            case "entry", (inside, *indices):
                if len(indices) != sum(size != ONE for size in self.of(inside)):
                    raise Mismatch(f"{self.described(inside)}. An entry is typed as x[j] or A[j, k].")
                for index, size in zip(indices, (size for size in self.of(inside) if size != ONE), strict=True):
                    if (place := literal(index)) is not None and not 1 <= place <= (literal(size) or place):
                        raise Mismatch(f"{self.described(inside)}, and has no place {place}. They count from 1.")
            case "Normal" | "MultivariateNormal", (mean, spread):
                shape = Shape(self.square(spread, "as a covariance").rows)
                self.require(mean, shape, f"the mean beside {plain(spread)}")
                return shape
            case "Wishart" | "InverseWishart", (_, scale):
                return self.square(scale, "as a scale")
            case "Gradient" | "Hessian", (formula, variable):
                self.require(formula, SCALAR, f"what a {name} is taken of")
                return self._of_call("Score" if name == "Gradient" else name, (variable,))
            case _, (inside,) if name in _LIKE_COVARIANCE:
                return Shape(*[self.vector(inside, f"to have a {name}").rows] * 2)
            case _, (inside,) if name in _LIKE_ARGUMENT:
                return self.of(inside)
            case _, (inside,) if name in PROPERTIES:
                if self.square(inside, f"to be {name}").is_scalar:
                    raise Mismatch(f"{plain(inside)} is a scalar. Give its shape, as in assume A in R^(d x d).")
            case _, (inside,) if name in ("sigmoid", "softmax") or (name in FUNCTIONS and name != "indicator"):
                return self.vector(inside, f"for {name} to act on its entries")
            case _:
                for arg in args:
                    self.require(arg, SCALAR, f"an argument of {name}") if name in FUNCTIONS else self.of(arg)
        return SCALAR

    def _of_operator(self, name: str, args: tuple[Node, ...], given: tuple[Node, ...]) -> Shape:
        shapes = [self.of(part) for part in (*args, *given)]
        if name in ("Var", "Cov"):
            return Shape(*(self.vector(each, "to have a covariance").rows for each in (args[0], args[-1])))
        if name in ("KL", "CrossEntropy"):
            self.common(args, "compared")
        return shapes[0] if name in ("E", "Law", "Mode", "Median", "Limit") else SCALAR

    def _of_blocks(self, items: tuple[Node, ...]) -> Shape:
        rows = [each.items if isinstance(each, Group) else (each,) for each in items]
        if len({*map(len, rows)}) > 1:
            raise Mismatch("the rows of this matrix have different lengths.")
        blocks = [[self.of(each) for each in row] for row in rows]
        heights = [self._along(row, own, 0) for row, own in zip(rows, blocks, strict=True)]
        columns = zip(zip(*rows, strict=True), zip(*blocks, strict=True), strict=True)
        return Shape(total_size(heights), total_size([self._along(column, own, 1) for column, own in columns]))

    def _along(self, blocks: Sequence[Node], shapes: Sequence[Shape], axis: int) -> Node:
        sizes = [(block, shape[axis]) for block, shape in zip(blocks, shapes, strict=True) if block != ZERO]
        for block, size in sizes[1:]:
            if not self.agree(sizes[0][1], size):
                raise Mismatch(f"{self.described(sizes[0][0])} and {self.described(block)}, so they do not line up.")
        return self.size(sizes[0][1]) if sizes else ONE

    def spoken(self, shape: Shape) -> str:
        sizes = ("?" if is_open(size := self.size(each)) else plain(size) for each in shape)
        return "a scalar" if shape.is_scalar else " × ".join(f"({each})" if " " in each else each for each in sizes)

    def described(self, formula: Node) -> str:
        return f"{plain(formula)} is {self.spoken(self.of(formula))}"


def total_size(sizes: Sequence[Node]) -> Node:
    """Their sum, with the numbers gathered last."""
    numbers = [number for size in sizes if (number := literal(size)) is not None]
    return add((*(size for size in sizes if literal(size) is None), node(sum(numbers))))
