"""Values that stand for events: with `Light in {red, green}`, `P(Hit | red)` is `P(Hit | Light = red)`."""

from collections import Counter
from collections.abc import Callable, Mapping, Set

from symbayes.errors import SymbayesError
from symbayes.syntax.tree import Logic, Name, Node, Operator, Rel, equal
from symbayes.syntax.walk import rewrite

TRUTH = {"true": True, "True": True, "false": False, "False": False}


def values_as_events(ranges: Mapping[str, tuple[Node, ...]], variables: Set[str]) -> Callable[[Node], Node]:
    pairs = [(value, name) for name, values in ranges.items() for value in values if isinstance(value, Name)]
    owners = {value: name for value, name in pairs if value.id not in ranges and value.id not in variables}
    times = Counter(value for value, _ in pairs)

    def event(node: Node) -> Node:
        if isinstance(node, Logic):
            return node.map(event)
        if not isinstance(node, Name) or node not in owners:
            return node
        if times[node] > 1:
            raise SymbayesError(
                f"{node.id} is a value of several variables. Say which, as in {owners[node]} = {node.id}."
            )
        return equal(Name(owners[node]), node)

    def change(node: Node) -> Node:
        if not isinstance(node, Operator):
            return node
        args = tuple(map(event, node.args)) if node.name == "P" else node.args
        return Operator(node.name, args, tuple(map(event, node.given)))

    return lambda root: rewrite(root, change)


def truth_values_as_events(listed: Set[str]) -> Callable[[Node], Node]:
    """Reads `Rain = true` as `Rain`, unless the values of Rain are `listed`."""

    def change(node: Node) -> Node:
        match node:
            case Rel((Name(name) as event, Name(word)), (("=" | "!=") as op,)) if word in TRUTH and name not in listed:
                return event if TRUTH[word] == (op == "=") else Logic("not", (event,))
        return node

    return lambda root: rewrite(root, change)
