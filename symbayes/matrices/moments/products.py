"""A polynomial in random factors as a sum of products, and the mean of one product from the cumulants of its factors.

The mean is a sum over the ways to split the factors into blocks, each of which gives way to its joint cumulant. For
normal vectors only single factors and pairs are left, which is Isserlis's theorem.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count

from sympy.utilities.iterables import multiset_partitions

from symbayes.algebra.matrices.polynomial import Word
from symbayes.derivation.builder import unsolved
from symbayes.model.letters import unused
from symbayes.syntax.matrices import SCALAR, Shape, identity, transpose
from symbayes.syntax.shapes import Shapes
from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    ONE,
    Add,
    Alias,
    Call,
    Div,
    Indexed,
    IndexRange,
    Leaf,
    Mul,
    Name,
    Neg,
    Node,
    Operator,
    Pow,
    Reduction,
    call,
    immutable,
    multiply,
)
from symbayes.syntax.walk import literal, mentions, names, substitute, walk

_MOST_FACTORS = 8
_MOST_PRODUCTS = 600

Cumulant = Callable[[Sequence[Node]], Node | None]  # of some random factors; None if it is zero


@immutable
class Slot(Leaf):
    """One place at which a random factor stands. `side` says which argument of a covariance it is from."""

    number: int
    factor: Node
    side: int

    def __repr__(self) -> str:
        return f"Slot({self.number})"


@immutable
class Column(Node):
    """One of the independent normal columns whose outer products add up to a Wishart matrix.

    Moments are polynomials in their number, so that need not be whole.
    """

    matrix: Node
    index: Node


@dataclass(frozen=True, slots=True)
class Product:
    """The sum, over its `spans`, of the `word` times the trace of each of the `loops`. A scalar is a loop."""

    loops: tuple[Word, ...] = ()
    word: Word = ()
    spans: tuple[IndexRange, ...] = ()

    def __mul__(self, other: Product) -> Product:
        return Product(self.loops + other.loops, self.word + other.word, self.spans + other.spans)

    @property
    def transposed(self) -> Product:
        return replace(self, word=_flipped(self.word))

    @property
    def traced(self) -> Product:
        return Product((*self.loops, *[self.word] * bool(self.word)), (), self.spans)

    @property
    def slots(self) -> list[Slot]:
        return [part for word in (self.word, *self.loops) for each in word if isinstance(part := _bare(each), Slot)]


def _flipped(word: Word) -> Word:
    return tuple(map(transpose, reversed(word)))


def _bare(factor: Node) -> Node:
    return factor.args[0] if isinstance(factor, Call) and factor.name == "transpose" else factor


class Products:
    """Only what `is_random` is multiplied out, so every other bracket stays as it is."""

    def __init__(self, shapes: Shapes, is_random: Callable[[Node], bool]) -> None:
        self.shapes, self.is_random, self._fresh = shapes, is_random, count()
        self.wisharts: Mapping[Node, Node] = {}  # the degrees of freedom of a matrix that is to be written in columns
        self.keeps_powers = False  # of a scalar name, as σ² may have a simpler mean than σ

    def of(self, formula: Node, side: int = 0) -> list[Product]:
        def of(part: Node) -> list[Product]:
            return self.of(part, side)

        shape = self.shapes.of(formula)
        if not self.is_random(formula):
            return [Product(((formula,),)) if shape.is_scalar else Product(word=(formula,))]
        match formula:
            case Alias(_, meaning):
                return of(meaning)
            case Add(terms):
                return [each for term in terms for each in of(term)]
            case Neg(operand):
                return self.times(of(-ONE), of(operand))
            case Mul(factors):
                scalars, chain = self.shapes.split(factors)
                if scalars == [formula]:
                    return [each.traced for each in self.times(*map(of, factors))]
                return self.times(*map(of, (*scalars, *chain)))
            case Div(top, bottom) if top != ONE:
                return self.times(of(top), of(Div(ONE, bottom)))
            case Pow(Call("norm", (inside,)), exponent) if (power := _whole(exponent)) and not power % 2:
                return of(call("tr", Mul((transpose(inside), inside))) ** (power // 2))
            case Pow(Name() | Indexed()) if self.keeps_powers and shape.is_scalar:
                pass
            case Pow(base, exponent) if power := _whole(exponent):
                return self.times(*(of(base) for _ in range(power)))
            case Call("transpose", (inside,)):
                return [each.transposed for each in of(inside)]
            case Call("hadamard", pair) if shape.is_vector and not all(map(self.is_random, pair)):
                weights, other = sorted(pair, key=self.is_random)
                return of(Mul((call("diag", weights), other)))
            case Call("tr", (inside,)):
                return [each.traced for each in of(inside)]
            case Call("entry", (inside, *indices)):
                sizes = (size for size in self.shapes.of(inside) if size != ONE)
                first, *second = (call("unit", at, size) for at, size in zip(indices, sizes, strict=True))
                inside = transpose(inside) if self.shapes.of(inside).rows == ONE else inside
                return of(Mul((transpose(first), inside, *second)))
            case Reduction("sum" | "mean" as op, body, IndexRange() as span) if not self.is_random(span):
                own = replace(span, index=f"·{next(self._fresh)}")
                scale = ONE if op == "sum" else Div(ONE, count_of(span))
                return self.times(
                    [Product(((scale,),), (), (own,))], of(substitute(body, {Name(span.index): Name(own.index)}))
                )
            case Name() if df := self.wisharts.get(formula):
                own = IndexRange(f"·{next(self._fresh)}", ONE, df)
                one, other = (Slot(next(self._fresh), Column(formula, Name(own.index)), side) for _ in range(2))
                return [Product((), (one, transpose(other)), (own,))]
        is_row = shape.rows == ONE != shape.columns
        slot = Slot(next(self._fresh), transpose(formula) if is_row else formula, side)
        return [Product(((slot,),)) if shape.is_scalar else Product(word=(transpose(slot) if is_row else slot,))]

    def times(self, *sums: list[Product]) -> list[Product]:
        def multiplied(left: list[Product], right: list[Product]) -> list[Product]:
            if len(left) * len(right) > _MOST_PRODUCTS:
                raise unsolved("Multiplied out, this has more terms than symbayes works with.")
            return [one * other for one in left for other in right]

        return reduce(multiplied, sums)

    def mean(
        self, product: Product, cumulant: Cumulant, index_of: Callable[[Node], Node | None], whole: IndexRange | None
    ) -> Iterator[Node]:
        """The terms of its mean or, if it has factors of a second side, of the covariance of the two sides.

        The elements of an independent sample over the range `whole` have a joint cumulant only at one `index_of`.
        """
        slots = product.slots
        if len(slots) > _MOST_FACTORS:
            raise unsolved("symbayes multiplies out at most {} random factors.", str(_MOST_FACTORS))
        is_covariance = any(each.side for each in slots)
        for split in multiset_partitions(len(slots)) if slots else [[]]:
            blocks = [[slots[at] for at in block] for block in split]
            if is_covariance and not any(len({each.side for each in block}) > 1 for block in blocks):
                continue
            ties = _ties([[index_of(each.factor) for each in block] for block in blocks], product.spans, whole)
            if ties is None:
                continue
            values: list[Node] = []
            for block in sorted(blocks, key=len):
                if (value := cumulant([substitute(each.factor, ties) for each in block])) is None:
                    break
                values.append(value)
            else:
                spans = [each for each in product.spans if Name(each.index) not in ties]
                pairs = zip(sorted(blocks, key=len), values, strict=True)
                yield summed(substitute(self._contracted(product, pairs), ties), spans)

    def _shape(self, factor: Node) -> Shape:
        if not isinstance(slot := _bare(factor), Slot):
            return self.shapes.of(factor)
        own = slot.factor
        shape = Shape(self.shapes.of(own.matrix).rows) if isinstance(own, Column) else self.shapes.of(own)
        return shape if slot is factor else shape.transposed

    def _strands(self, loop: Word) -> Iterator[Word]:
        """A loop, cut into inner products if it has a column in it."""
        ends = [at + 1 for at, each in enumerate(loop) if self._shape(each)[1] == ONE]
        if not ends:
            yield loop
        for start, end in zip(ends, ends[1:] + ends[:1], strict=True):
            yield (loop + loop)[start : end if end > start else end + len(loop)]

    def _contracted(self, product: Product, blocks: Iterable[tuple[list[Slot], Node]]) -> Node:
        """Two vectors give way to their covariance, which joins the inner products that they end."""
        word = product.word
        rows, columns = (self._shape(word[0])[0], self._shape(word[-1])[1]) if word else (ONE, ONE)
        left, right = call("unit", Name("·left"), rows), call("unit", Name("·right"), columns)  # the open ends
        closed = (*[transpose(left)] * (rows != ONE), *word, *[right] * (columns != ONE))
        strands = [each for loop in (*product.loops, closed) if loop for each in self._strands(loop)]
        values: dict[Node, Node] = {}
        for block, value in blocks:
            first, *others = sorted(block, key=lambda each: self._shape(each) == SCALAR)
            if others and self._shape(others[0]) != SCALAR:
                before = _taken(strands, first)
                if transpose(others[0]) == before[0]:
                    strands.append((*before[1:-1], value))
                else:
                    strands.append((*before[:-1], value, *_flipped(_taken(strands, others[0]))[1:]))
            else:
                values |= {first: value if first == block[0] else transpose(value)} | dict.fromkeys(others, ONE)
        start = _flipped(_taken(strands, left))[1:] if rows != ONE else ()
        if start[-1:] == (right,):
            chain = start[:-1] or (identity(rows),)
        else:
            chain = start + (_taken(strands, right)[:-1] if columns != ONE else ())
        return substitute(Mul((ONE, *map(_traced, strands), *chain)), values)

    def _scalar(self, loop: Word) -> Node:
        return multiply(loop) if self._shape(loop[0])[0] == ONE else _traced(loop)

    def unknown_mean(self, product: Product, given: tuple[Node, ...] = ()) -> Node:
        """The mean of a product as one E, with its constants outside."""
        if not product.slots:
            return summed(Mul((ONE, *map(_traced, product.loops), *product.word)), product.spans)
        random = [loop for loop in product.loops if Product((loop,)).slots]
        constants = [_traced(loop) for loop in product.loops if loop not in random]
        is_loop = len(random) == 1 and not product.word
        word, weights = (random[0], []) if is_loop else (product.word, [*map(self._scalar, random)])
        places = [at for at, each in enumerate(word) if isinstance(_bare(each), Slot)]
        start, end = (places[0], places[-1] + 1) if places else (0, 0)
        chain = (*word[:start], Operator("E", (multiply((*weights, *word[start:end])),), given), *word[end:])
        whole = Mul((*constants, _traced(chain) if is_loop else Mul(chain)))
        return summed(substitute(whole, {each: each.factor for each in product.slots}), product.spans)


def _traced(loop: Word) -> Node:
    return call("tr", multiply(loop))


def _whole(exponent: Node) -> int:
    power = literal(exponent)
    return int(power) if power and power.denominator == 1 and 0 < power <= _MOST_FACTORS else 0


def _taken(strands: list[Word], column: Node) -> Word:
    """Removes the inner product that has this vector, and turns it so that the vector is last."""
    at = next(at for at, each in enumerate(strands) if column in (each[-1], transpose(each[0])))
    strand = strands.pop(at)
    return strand if strand[-1] == column else _flipped(strand)


def _ties(
    blocks: Sequence[Sequence[Node | None]], spans: Sequence[IndexRange], whole: IndexRange | None
) -> dict[Node, Node] | None:
    """What to put for the indices of sums, so that each block has one index. None if it cannot have."""
    ties: dict[Node, Node] = {}
    ranges: dict[Node, tuple[Node, Node]] = {Name(each.index): (each.low, each.high) for each in spans}
    for first, other in ((block[0], each) for block in blocks for each in block[1:]):
        if first is None or other is None:
            continue
        kept, lost = sorted((ties.get(first, first), ties.get(other, other)), key=lambda each: each in ranges)
        if kept == lost:
            continue
        if None not in (literal(kept), literal(lost)):
            return None
        fitting = (ranges.get(kept), whole and (whole.low, whole.high))
        if lost not in ranges or ranges[lost] not in fitting or mentions(kept, names(lost)):
            raise unsolved("symbayes cannot tell which elements of the sample are the same here.")
        ties = {old: kept if new == lost else new for old, new in ties.items()} | {lost: kept}
    return ties


def summed(body: Node, spans: Sequence[IndexRange]) -> Node:
    """Over ranges whose indices are given letters."""
    for span in reversed(spans):
        if not mentions(body, (span.index,)):
            body = Mul((count_of(span), body))
            continue
        around = (part for part in walk(body) if isinstance(part, Reduction) and mentions(part, (span.index,)))
        letter = unused("ijkl", {*names(body), *(part.span.index for part in around)})
        body = Reduction("sum", substitute(body, {Name(span.index): Name(letter)}), replace(span, index=letter))
    return body
