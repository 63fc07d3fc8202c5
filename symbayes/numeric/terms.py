"""Sums and products of trees, taken apart and put together without reordering or multiplying anything out."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from symbayes.syntax.tree import ZERO, Add, Call, Div, IndexRange, Mul, Neg, Node, Num, Reduction, add, multiply, node
from symbayes.syntax.walk import mentions


class Product(NamedTuple):
    scale: Fraction
    above: tuple[Node, ...] = ()
    below: tuple[Node, ...] = ()

    def joined(self) -> Node:
        if not self.scale:
            return ZERO
        top = multiply((node(abs(self.scale.numerator)), *self.above))
        whole = top / multiply((node(self.scale.denominator), *self.below))
        return -whole if self.scale < 0 else whole


def factors_of(root: Node) -> Product:
    match root:
        case Num(value):
            return Product(value)
        case Neg(operand):
            inner = factors_of(operand)
            return inner._replace(scale=-inner.scale)
        case Mul(factors):
            return _merged(map(factors_of, factors))
        case Div(top, bottom) if (inner := factors_of(bottom)).scale:
            return _merged((factors_of(top), Product(1 / inner.scale, inner.below, inner.above)))
    return Product(Fraction(1), (root,))


def _merged(parts: Iterable[Product]) -> Product:
    scale, above, below = Fraction(1), list[Node](), list[Node]()
    for part in parts:
        scale *= part.scale
        above += part.above
        below += part.below
    for factor in tuple(above):
        if factor in below:
            above.remove(factor)
            below.remove(factor)
    return Product(scale, tuple(above), tuple(below))


def times(*factors: Node) -> Node:
    return _merged(map(factors_of, factors)).joined()


def divided(top: Node, bottom: Node) -> Node:
    return times(Div(top, bottom))


def terms_of(root: Node) -> Iterator[Node]:
    if isinstance(root, Add):
        for term in root.terms:
            yield from terms_of(term)
    elif isinstance(root, Neg):
        yield from (-term for term in terms_of(root.operand))
    elif root != ZERO:
        yield root


def scaled(factor: Node, root: Node) -> Node:
    return add(times(factor, term) for term in terms_of(root))


def weighted(weight: Node, root: Node) -> Node:
    """A product that is 0 where the weight is, whatever the other factor: 0 log 0 = 0."""
    return ZERO if ZERO in (weight, root) else Call("weighted", (weight, root))


def size_of(span: IndexRange) -> Node:
    return span.high if span.low == node(1) else span.high - span.low + 1


def summed(op: str, body: Node, span: IndexRange) -> Node:
    """The sum or mean of `body`, with whatever does not move with the index taken outside."""
    index, parts = (span.index,), []
    for term in terms_of(body):
        scale, above, below = factors_of(term)
        fixed = Product(scale, *(tuple(f for f in side if not mentions(f, index)) for side in (above, below)))
        moving = Product(Fraction(1), *(tuple(f for f in side if mentions(f, index)) for side in (above, below)))
        match moving.joined():
            case Num():
                total = size_of(span) if op == "sum" else node(1)
            case Call("weighted", (weight, rest)) if not mentions(weight, index):
                total = weighted(weight, summed(op, rest, span))
            case rest:
                total = Reduction(op, rest, span)
        parts.append(times(fixed.joined(), total))
    return add(parts)
