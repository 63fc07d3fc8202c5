"""An answer that gives a value to each of several variables, such as the likeliest path of a chain."""

from symbayes.syntax.chances import conjuncts
from symbayes.syntax.tree import Group, Logic, Name, Node, Operator, Rel, Text, equal
from symbayes.syntax.walk import literal, names


def events_of(answer: Node, asked: Operator, are_events: set[str]) -> list[Node] | None:
    """One for each variable, in their order. The answer lists events in any order, or bare values in that order."""
    variables = names(*asked.args)
    items = conjuncts(*(answer.items if isinstance(answer, Group) else (answer,)))
    items = answer.items if isinstance(answer, Group) and len(answer.items) == len(variables) else items
    if len(items) != len(variables):
        return None
    found: dict[str, Node] = {}
    for own, item in zip(variables, items, strict=True):
        value: Node
        match item:
            case Name(name) | Logic("not", (Name(name),)) if name in are_events:
                found[name] = item
                continue
            case Rel((Name(name), value), ("=",)):
                pass
            case Name() | Text():
                name, value = own, item
            case _ if literal(item) is not None:
                name, value = own, item
            case _:
                return None
        if name not in are_events:
            found[name] = equal(Name(name), value)
        elif (truth := literal(value)) in (0, 1):
            found[name] = Name(name) if truth else Logic("not", (Name(name),))
    return [found[name] for name in variables] if found.keys() == {*variables} else None
