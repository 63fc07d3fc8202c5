"""Relations joined as a person would write them."""

from collections.abc import Iterable

from symbayes.syntax.chances import both, conjuncts
from symbayes.syntax.tree import Choice, Name, Node, Rel
from symbayes.syntax.walk import literal

_MIRRORED = {">": "<", ">=": "<="}


def chained(facts: Iterable[Node]) -> tuple[Node, ...]:
    """Drops repeats, and joins bounds on the same thing: `p >= 0` and `p <= 1` become `0 <= p <= 1`."""
    joined: list[Node] = []
    for fact in dict.fromkeys(facts):
        for place, earlier in enumerate(joined if _ascending(fact) else ()):
            if chain := _join(earlier, fact) or _join(fact, earlier):
                joined[place] = chain
                break
        else:
            joined.append(fact)
    return tuple(joined)


def in_chains(condition: Node) -> Node:
    return both(chained(conjuncts(condition)))


def flattened(choice: Choice) -> Choice:
    """Cases of one variable within a range of it, side by side: `(a if t <= 1 else b) if 0 < t < 4 else 0`."""
    match choice.then, in_chains(choice.condition):
        case Choice(first, Rel((point, edge), ("<" | "<=" as op,)), rest), Rel((low, own, high), (above, below)) if (
            point == own and _is_between(low, edge, high)
        ):
            later = Choice(rest, Rel((edge, point, high), ("<=" if op == "<" else "<", below)), choice.otherwise)
            return Choice(first, Rel((low, point, edge), (above, op)), flattened(later))
    return choice


def after(earlier: Node, condition: Node) -> Node:
    """The condition of a case with what the one before it has ruled out: `y < 4` after `y < 1` is `1 <= y < 4`."""
    match earlier, condition:
        case Rel((Name() as point, low), ("<" | "<=" as op,)), Rel((own, high), ("<" | "<=" as below,)) if point == own:
            return Rel((low, point, high), ("<=" if op == "<" else "<", below))
    return condition


def _is_between(*numbers: Node) -> bool:
    low, middle, high = map(literal, numbers)
    return low is not None and middle is not None and high is not None and low < middle < high


def _join(first: Node, second: Node) -> Rel | None:
    low, high = _ascending(first), _ascending(second)
    if low is None or high is None or low.terms[-1] != high.terms[0]:
        return None
    if literal(high.terms[0]) is not None:
        return None
    return Rel(low.terms + high.terms[1:], low.ops + high.ops)


def _ascending(fact: Node) -> Rel | None:
    if not isinstance(fact, Rel):
        return None
    if len(fact.ops) > 1:  # 0 < x < y may go on to 1
        return fact if {*fact.ops} <= {*_MIRRORED.values()} and literal(fact.terms[0]) is not None else None
    if fact.ops[0] in _MIRRORED:
        return Rel(fact.terms[::-1], (_MIRRORED[fact.ops[0]],))
    return fact if fact.ops[0] in _MIRRORED.values() else None
