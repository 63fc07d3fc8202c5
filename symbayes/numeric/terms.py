"""Sums and products of trees, taken apart and put together without reordering or multiplying anything out."""

from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple, TypeGuard

from symbayes.syntax.tidying import count_of
from symbayes.syntax.tree import (
    TWO,
    ZERO,
    Add,
    Call,
    Choice,
    Div,
    Indexed,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Pow,
    Reduction,
    add,
    multiply,
    node,
)
from symbayes.syntax.walk import literal, mentions, names, rewrite, walk

GAMMAS = ("gamma", "factorial", "binomial")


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


def cancelled(root: Node) -> Node:
    """A quotient without the factors that stand both above and below."""
    shares = isinstance(root, Div) and set(factors_of(root.top).above) & set(factors_of(root.bottom).above)
    return times(root) if shares else root


def collected(root: Node, indices: Collection[str]) -> Node:
    """A derivative with its like terms added up, and its repeated constant factors as powers."""

    def added(part: Node) -> Node:
        match part:
            case Reduction("sum" | "mean" as op, body, IndexRange() as span) if not mentions(body, (span.index,)):
                return total_of(op, body, span)  # the data have cancelled from it
        if not isinstance(part, Add):
            return cancelled(part)
        scales: dict[Product, Fraction] = {}
        part = part if mentions(part, indices) else Add(tuple(terms_of(part)))
        for product in map(factors_of, part.terms):
            key = product._replace(scale=Fraction(1))
            scales[key] = scales.get(key, Fraction(0)) + product.scale
        merged = (product._replace(scale=scale).joined() for product, scale in scales.items())
        return add(merged) if len(scales) < len(part.terms) else part

    def raised(part: Node) -> Node:
        if isinstance(part, Mul) and not mentions(part, indices):
            part = multiply(part.factors)
        if not isinstance(part, Mul) or not (repeated := {f for f in part.factors if part.factors.count(f) > 1}):
            return part
        powers = {f: f ** part.factors.count(f) for f in repeated if not mentions(f, indices)}
        return multiply(
            powers.get(f, f) for k, f in enumerate(part.factors) if f not in powers or f not in part.factors[:k]
        )

    return rewrite(rewrite(root, added), raised)


def terms_of(root: Node) -> Iterator[Node]:
    if isinstance(root, Add):
        for term in root.terms:
            yield from terms_of(term)
    elif isinstance(root, Neg):
        yield from (-term for term in terms_of(root.operand))
    elif root != ZERO:
        yield root


def distributed(factor: Node, root: Node) -> Node:
    return add(times(factor, term) for term in terms_of(root))


def weighted(weight: Node, root: Node) -> Node:
    """A product that is 0 where the weight is, whatever the other factor: 0 log 0 = 0."""
    return ZERO if ZERO in (weight, root) else Call("weighted", (weight, root))


def is_abs(root: Node) -> TypeGuard[Call]:
    return isinstance(root, Call) and root.name == "abs"


def is_product(root: Node) -> bool:
    return (isinstance(root, Call) and root.name in GAMMAS) or (isinstance(root, Reduction) and root.op == "prod")


def is_vast(root: Node) -> bool:
    """Whether it may overflow or underflow on ordinary data."""
    match root:
        case Call("exp" | "erf" | "Phi"):
            return True
        case Pow(Add(terms), exponent) if exponent == TWO and any(names(t) and not is_vast(t) for t in terms):
            return False  # a squared residual, which passes through zero
        case Pow(base, exponent):
            power = literal(exponent)
            return power is None or abs(power) > 8 or is_vast(base)
        case Add() | Mul() | Div() | Neg() | Choice() | Call("sqrt"):
            return any(map(is_vast, root.children()))
        case Reduction("sum" | "mean", body):
            return is_vast(body)
    return is_product(root)


def has_sum(root: Node) -> bool:
    return any(isinstance(part, Reduction) and part.op in ("sum", "mean") for part in walk(root))


def total_of(op: str, term: Node, span: IndexRange) -> Node:
    """The sum or mean of one term, with the factors that do not move with the index taken outside."""
    index, (scale, above, below) = (span.index,), factors_of(term)
    fixed = Product(scale, *(tuple(f for f in side if not mentions(f, index)) for side in (above, below)))
    moving = Product(Fraction(1), *(tuple(f for f in side if mentions(f, index)) for side in (above, below)))
    match moving.joined():
        case Num():
            total = count_of(span) if op == "sum" else node(1)
        case Call("weighted", (weight, rest)) if not mentions(weight, index):
            total = weighted(weight, summed(op, rest, span))
        case rest:
            total = Reduction(op, rest, span)
    return times(fixed.joined(), total)


def summed(op: str, body: Node, span: IndexRange) -> Node:
    """The sum or mean of `body`, term by term."""
    return add(total_of(op, term, span) for term in terms_of(body))


def degree(root: Node, scaled: Collection[str]) -> Fraction | None:
    """The power of c by which a formula grows when the `scaled` names are multiplied by c, if it is a power."""
    if not mentions(root, scaled):
        return Fraction(0)
    if isinstance(root, Name | Indexed):
        return Fraction(1)
    found = [degree(part, scaled) for part in ((root.body,) if isinstance(root, Reduction) else root.children())]
    known = [each for each in found if each is not None]
    match root:
        case _ if known != found:
            return None
        case Mul():
            return sum(known, Fraction(0))
        case Div():
            return known[0] - known[1]
        case Pow(_, exponent) if (power := literal(exponent)) is not None:
            return known[0] * power
        case Call("sqrt"):
            return known[0] / 2
        case Add() | Neg() | Reduction() | Call("abs" | "min" | "max" | "held") if len(set(known)) == 1:
            return known[0]
    return None if any(known) else Fraction(0)
