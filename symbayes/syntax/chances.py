"""Taking events apart and putting them together."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeAlias

from symbayes.syntax.tree import OMEGA, Logic, Node, Operator, Rel

Events: TypeAlias = tuple[Node, ...]  # that all happen


def operators(formula: Node) -> Iterator[Operator]:
    """The outermost ones."""
    if isinstance(formula, Operator):
        yield formula
    else:
        for part in formula.children():
            yield from operators(part)


def conjuncts(*events: Node) -> Events:
    found: dict[Node, None] = {}
    for event in events:
        if isinstance(event, Logic) and event.op == "and":
            found |= dict.fromkeys(conjuncts(*event.args))
        elif event != OMEGA:
            found[event] = None
    return tuple(found)


def clauses(events: Iterable[Node]) -> Events:
    """The conjuncts, with a chain such as `a < X <= b` as its two comparisons."""
    return tuple(link for each in conjuncts(*events) for link in (each.links() if isinstance(each, Rel) else (each,)))


def both(events: Sequence[Node]) -> Node:
    return Logic("and", tuple(events)) if len(events) > 1 else events[0] if events else OMEGA


def negated(event: Node) -> Node:
    opposites = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
    match event:
        case Logic("not", (inside,)):
            return inside
        case Rel(terms, (op,)) if op in opposites:
            return Rel(terms, (opposites[op],))
    return Logic("not", (event,))


def chance(events: Sequence[Node], given: Sequence[Node] = ()) -> Operator:
    return Operator("P", tuple(events) or (OMEGA,), tuple(given))
