"""Kronecker deltas, written as indicators `1(a = b)`: products of them, and the sums that they cut to one term."""

import sympy

from symbayes.algebra.arithmetic import product_of
from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.arrays import ArrayFacts
from symbayes.algebra.bridge import Expr, Opaque, opaque
from symbayes.model.plates.indices import put
from symbayes.syntax.relations import mirrored
from symbayes.syntax.tree import ZERO, Call, Indexed, IndexRange, Logic, Name, Node, Rel, call, equal, multiply
from symbayes.syntax.walk import literal, mentions, substitute


def delta(first: Node, second: Node) -> Node:
    """The same tree whichever way round the two are given."""
    return call("indicator", equal(*sorted((first, second), key=_rank, reverse=True)))


def is_indicator(part: Node) -> bool:
    return isinstance(part, Call) and part.name == "indicator"


def sides_of(factor: Expr) -> tuple[Node, ...]:
    """The two sides of a delta between numbers, names and elements. Any other factor has none."""
    match factor.node if isinstance(factor, Opaque) else None:
        case Call("indicator", (Rel(sides, ("=",)),)):
            if all(isinstance(each, Name | Indexed) or literal(each) is not None for each in sides):
                return sides
    return ()


def as_deltas(condition: Node) -> Node:
    """The indicator of a condition, as a polynomial in those of equations and strict inequalities."""
    match condition:
        case Logic("and", parts):
            return multiply(map(as_deltas, parts))
        case Logic("or", parts):
            return 1 - multiply(1 - as_deltas(each) for each in parts)
        case Logic("not", (part,)):
            return 1 - as_deltas(part)
        case Rel(_, (_, _, *_)):
            return multiply(map(as_deltas, condition.links()))
        case Rel(terms, ("!=" | "<=" | ">=" as op,)):
            return 1 - as_deltas(Rel(terms, ({"!=": "=", "<=": ">", ">=": "<"}[op],)))
        case Rel(_, ("<",)):
            return as_deltas(mirrored(condition))
    return call("indicator", condition)


def joined_deltas(
    product: Expr, spans: tuple[IndexRange, ...], facts: ArrayFacts
) -> tuple[Node, tuple[IndexRange, ...]] | None:
    """A simpler nested sum of the same value, or None.

    Of things that deltas make equal, the first stands for the rest, and a sum over one of the rest has one term.
    """
    parts = sympy.Mul.make_args(product)
    for first, *others in _classes([sides for each in parts if (sides := sides_of(each))]):
        if literal(others[0]) is not None:
            return ZERO, ()
        own = {each for each in parts if {first, *others}.intersection(sides_of(each))}
        rest = from_sympy(product_of(*(each for each in parts if each not in own)))
        whole = multiply((*(delta(first, each) for each in others), rest))
        for place, span in enumerate(spans):
            is_outer = not mentions(first, [each.index for each in spans[place:]])
            if Name(span.index) in others and is_outer and facts.is_within(first, span):
                value = {span.index: first}
                kept = (each.map(lambda end, value=value: put(end, value)) for each in spans if each != span)  # type: ignore[misc]
                return put(whole, value), tuple(kept)
        values = {each: first for each in others if facts.range_of(each) and not isinstance(first, Indexed)}
        simpler = substitute(rest, values)
        if simpler != rest or own != {opaque(delta(first, each)) for each in others}:
            return multiply((*(delta(first, each) for each in others), simpler)), spans
    return None


def _classes(pairs: list[tuple[Node, ...]]) -> list[list[Node]]:
    classes: list[set[Node]] = []
    for pair in pairs:
        met = [each for each in classes if each.intersection(pair)]
        classes = [*(each for each in classes if each not in met), set(pair).union(*met)]
    return [sorted(each, key=_rank) for each in classes if len(each) > 1]


def _rank(place: Node) -> tuple[int, int, str]:
    """Numbers, the user's names, the indices of sums from the outside in, and then elements."""
    if isinstance(place, Name):
        return (1, 0, place.id) if place.id[0].isalpha() else (2, int(place.id[1:]), place.id)
    return (3 if isinstance(place, Indexed) else 0, 0, repr(place))
