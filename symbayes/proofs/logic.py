"""Events as propositions: building them, and whether several can happen together."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import combinations, pairwise
from typing import TypeAlias

from symbayes.proofs.polynomials import Predicate, key
from symbayes.syntax.chances import both, clauses
from symbayes.syntax.relations import without_membership
from symbayes.syntax.tree import OMEGA, Logic, Node, Rel, relation

Literal: TypeAlias = tuple[Node, bool]  # a simple event, and whether it happens; a comparison is always `a > b`


def complement_of(event: Node) -> Node:
    """Unlike `negated`, it leaves a comparison under its `not`, where the complement rule can see it."""
    return event.args[0] if isinstance(event, Logic) and event.op == "not" else Logic("not", (event,))


def all_of(events: Iterable[Node]) -> Node:
    return both(clauses(events))


def any_of(events: Sequence[Node]) -> Node:
    return Logic("or", tuple(events)) if len(events) > 1 else events[0]


def never_two(events: Sequence[Node]) -> list[Node]:
    """That the events are exclusive."""
    return [Logic("not", (Logic("and", pair),)) for pair in combinations(events, 2)]


def simple_events(*events: Node) -> Iterator[Node]:
    for part in clauses(events):
        yield from simple_events(*part.args) if isinstance(part, Logic) else (part,)


def threshold(event: Node, is_random: Predicate) -> tuple[Node, Node, bool] | None:
    """The variable that an inequality compares with a constant, the constant, and whether the variable is above."""
    if not (isinstance(event, Rel) and event.ops in (("<",), ("<=",), (">",), (">=",))):
        return None
    first = is_random(event.terms[0])
    variable, level = event.terms if first else event.terms[::-1]
    return None if is_random(level) else (variable, level, (">" in event.ops[0]) == first)


def can_happen(events: Sequence[Node], clash: Callable[[Literal, Literal], bool]) -> bool:
    """False only if no outcome lies in all the events. It tries each way in which they could all hold."""

    def search(pending: list[Literal], choices: list[list[Literal]], held: dict[Hashable, Literal]) -> bool:
        while pending:
            event, happens = pending.pop()
            event = _spelt_out(without_membership(event))
            if isinstance(event, Logic):
                parts = [(arg, happens != (event.op == "not")) for arg in event.args]
                if event.op == "not" or (event.op == "and") == happens:
                    pending += parts
                else:
                    choices = [*choices, parts]
            elif (own := key(event)) in held:
                if held[own][1] != happens:
                    return False
            elif any(clash((event, happens), other) for other in held.values()):
                return False
            else:
                held = {**held, own: (event, happens)}
        return not choices or any(search([option], choices[1:], held) for option in choices[0])

    return search([(event, True) for event in reversed(events)], [], {key(OMEGA): (OMEGA, True)})


def implications(statement: Logic) -> list[tuple[Node, Node]]:
    """The premise and the conclusion of each arrow in a chain of `implies` or `iff`."""
    return [*pairwise(statement.args), *pairwise(statement.args[::-1] if statement.op == "iff" else ())]


def _spelt_out(event: Node) -> Node:
    """In `and`, `or`, `not` and `>` alone."""
    match event:
        case Logic("implies" | "iff"):
            return Logic("and", tuple(any_of((complement_of(first), then)) for first, then in implications(event)))
        case Rel((left, right), (op,)) if op in ("<", "<=", ">=", "=", "!="):
            above, below = relation(left, ">", right), relation(right, ">", left)
            found = {"<": below, "<=": above, ">=": below}.get(op, any_of((above, below)))
            return found if op in ("<", "!=") else complement_of(found)
        case Rel(_, ops) if len(ops) > 1:
            return all_of([event])
    return event
