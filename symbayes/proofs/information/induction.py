"""Claims about any number of variables, by induction: X₁, …, Xₙ is the pair of X₁, …, Xₙ₋₁ and Xₙ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symbayes.derivation.step import Step
from symbayes.proofs.information.certificates import Certifier
from symbayes.syntax.information import DIVERGENCES, JOINT, entropy, is_measure, mutual, sides_of
from symbayes.syntax.prose import say
from symbayes.syntax.tree import (
    ONE,
    ZERO,
    Add,
    Div,
    IndexRange,
    Name,
    Neg,
    Node,
    Operator,
    Reduction,
    Rel,
    relation,
)
from symbayes.syntax.walk import names, rewrite, substitute, walk


def by_induction(claim: Node, certifier: Certifier) -> list[Step] | None:
    """Each side must be 0 for no variables, and be linear in measures and sums of them that run up to one size."""
    context = certifier.context
    sizes = {
        part.span.high for part in walk(claim) if isinstance(part, Reduction) and isinstance(part.span, IndexRange)
    }
    size = next(
        (each for each in sorted(sizes, key=repr) if isinstance(each, Name) and each.id in context.constants), None
    )
    if size is None or not isinstance(claim, Rel) or claim.ops not in (("=",), ("<=",), (">=",)):
        return None
    members = (part for each in context.structures for part in (*each.members, *each.given))
    if any(size in walk(each) for each in (*context.facts, *certifier.stated, *members)):
        return None  # it would not hold of fewer variables
    growths = list(filter(None, (_growth(side, size) for side in claim.terms)))
    if len(growths) < 2:
        return None
    if not (steps := certifier.proof(relation(growths[0], claim.ops[0], growths[1]))):
        return None
    opening = "Use induction on {}. With no variables both sides are 0. From {} to {}, the sides grow by {} and by {}."
    return [
        Step(say(opening, size, size - 1, size, *growths)),
        *steps,
        Step(say("So it holds for every {}.", size), claim),
    ]


def _growth(side: Node, size: Name) -> Node | None:
    """What the last variable adds to it."""
    match side:
        case Add() | Neg():
            parts = [_growth(each, size) for each in side.children()]
            return side.map(lambda _: parts.pop(0) or ZERO) if all(parts) else None
        case Div(top, bottom) if not names(bottom):
            return (found := _growth(top, size)) and found / bottom
        case Reduction("sum", body, IndexRange(index, low, high)) if (low, high) == (ONE, size):
            return None if size in walk(body) else substitute(body, {Name(index): size})
        case Operator() if is_measure(side) and size not in walk(_without_spans(side, size)):
            groups = [each.members for each in sides_of(side)]
            if side.name in DIVERGENCES or not any(all(_is_block(each, size) for each in own) for own in groups):
                return None
            return _shortened(side, size, with_last=True) - _shortened(side, size, with_last=False)
    return ZERO if side == ZERO else None


def _is_block(part: Node, size: Name) -> bool:
    return isinstance(part, Reduction) and part.op == JOINT and [*part.span.children()] == [ONE, size]


def _shortened(measure: Operator, size: Name, with_last: bool) -> Operator:
    def split(members: Sequence[Node]) -> Iterator[Node]:
        for each in members:
            if isinstance(each, Reduction) and _is_block(each, size):
                yield replace(each, span=IndexRange(each.span.index, ONE, size - 1))
                yield from [substitute(each.body, {Name(each.span.index): size})] * with_last
            else:
                yield each

    groups, given = [tuple(split(side.members)) for side in sides_of(measure)], tuple(split(measure.given))
    return mutual(groups[0], groups[1], given) if groups[1:] else entropy(groups[0], given)


def _without_spans(root: Node, size: Name) -> Node:
    """With each list of variables up to that size left as one of its elements."""
    return rewrite(root, lambda part: part.body if isinstance(part, Reduction) and _is_block(part, size) else part)
