"""Relations joined as a person would write them."""

from collections.abc import Iterable

from symbayes.syntax.tree import Node, Rel
from symbayes.syntax.walk import literal

_MIRRORED = {">": "<", ">=": "<="}


def chained(facts: Iterable[Node]) -> tuple[Node, ...]:
    """Drops repeats, and joins bounds on the same thing: `p >= 0` and `p <= 1` become `0 <= p <= 1`."""
    joined: list[Node] = []
    for fact in dict.fromkeys(facts):
        for place, earlier in enumerate(joined):
            if chain := _join(earlier, fact) or _join(fact, earlier):
                joined[place] = chain
                break
        else:
            joined.append(fact)
    return tuple(joined)


def _join(first: Node, second: Node) -> Rel | None:
    low, high = _ascending(first), _ascending(second)
    if low is None or high is None or low.terms[-1] != high.terms[0]:
        return None
    if literal(high.terms[0]) is not None:
        return None
    return Rel(low.terms + high.terms[1:], low.ops + high.ops)


def _ascending(fact: Node) -> Rel | None:
    if not isinstance(fact, Rel) or len(fact.ops) != 1:
        return None
    if fact.ops[0] in _MIRRORED:
        return Rel(fact.terms[::-1], (_MIRRORED[fact.ops[0]],))
    return fact if fact.ops[0] in _MIRRORED.values() else None
