"""Which events can happen together."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeAlias

from symbayes.proofs.terms import Key, conjuncts, key
from symbayes.syntax.chances import both
from symbayes.syntax.tree import OMEGA, Group, Logic, Node, Rel, equal, relation

Literal: TypeAlias = tuple[Node, bool]  # a simple event, and whether it happens; a comparison is always `a > b`


def negated(event: Node) -> Node:
    """Comparisons stay under their `not`, where the complement rule can see it."""
    return event.args[0] if isinstance(event, Logic) and event.op == "not" else Logic("not", (event,))


def threshold(event: Node, is_random: Callable[[Node], bool]) -> tuple[Node, Node, bool] | None:
    """The variable that an inequality compares with a constant, the constant, and whether the variable is above."""
    if not (isinstance(event, Rel) and event.ops in (("<",), ("<=",), (">",), (">=",))):
        return None
    first = is_random(event.terms[0])
    variable, level = event.terms if first else event.terms[::-1]
    return None if is_random(level) else (variable, level, (">" in event.ops[0]) == first)


def all_of(events: Iterable[Node]) -> Node:
    return both(conjuncts(events))


def any_of(events: Sequence[Node]) -> Node:
    return Logic("or", tuple(events)) if len(events) > 1 else events[0]


def simple_events(event: Node) -> Iterator[Node]:
    for part in conjuncts((event,)):
        if isinstance(part, Logic):
            yield from (each for arg in part.args for each in simple_events(arg))
        elif part != OMEGA:
            yield part


def can_happen(events: Sequence[Node], clash: Callable[[Literal, Literal], bool]) -> bool:
    """False only if no outcome lies in all the events. It tries each way in which they could all hold."""

    def search(pending: list[Literal], choices: list[list[Literal]], held: dict[Key, Literal]) -> bool:
        while pending:
            event, happens = pending.pop()
            event = _spelt_out(event)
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


def _spelt_out(event: Node) -> Node:
    """In `and`, `or`, `not` and `>` alone."""
    match event:
        case Logic("implies" | "iff" as op, args):
            pairs = [(args[k], args[k + 1]) for k in range(len(args) - 1)]
            pairs += [(second, first) for first, second in pairs if op == "iff"]
            return Logic("and", tuple(Logic("or", (negated(first), second)) for first, second in pairs))
        case Rel((member, Group("{}", items)), ("in",)):
            return Logic("or", tuple(equal(member, item) for item in items))
        case Rel((member, Group(brackets, (low, high))), ("in",)):
            return _spelt_out(Rel((low, member, high), tuple("<=" if each in "[]" else "<" for each in brackets)))
        case Rel((left, right), (op,)) if op in ("<", "<=", ">=", "=", "!="):
            above, below = relation(left, ">", right), relation(right, ">", left)
            differ = Logic("or", (above, below))
            return {"<": below, "<=": negated(above), ">=": negated(below), "!=": differ, "=": negated(differ)}[op]
        case Rel(_, ops) if len(ops) > 1:
            return Logic("and", tuple(event.links()))
    return event
