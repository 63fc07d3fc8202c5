"""Finding and replacing the parts of a formula."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from symbayes.syntax.tree import Call, Node, Operator, Reduction, equal
from symbayes.syntax.walk import outermost, substitute, walk

N = TypeVar("N", bound=Node)


def kind_of(node: Node) -> str:
    """`E`, `sum`, `log`, or the type of any other node."""
    if isinstance(node, Operator | Call):
        return node.name
    return node.op if isinstance(node, Reduction) else type(node).__name__


def contains(root: Node, *kinds: str) -> bool:
    return any(kind_of(part) in kinds for part in walk(root))


def subtrees(of_type: type[N], *roots: Node) -> Iterator[N]:
    return (part for root in roots for part in walk(root) if isinstance(part, of_type))


def at_values(formula: Node, values: Mapping[Node, Node]) -> Node:
    """The formula where some variables have these values. Inside an operator or a sum they take others too.

    So only a bar is changed there: `E[X | Y]` becomes `E[X | Y = y]`.
    """

    def conditioned(part: Node) -> Node:
        if not isinstance(part, Operator):
            return part
        return replace(part, given=tuple(equal(each, values[each]) if each in values else each for each in part.given))

    return substitute(formula, {**{part: conditioned(part) for part in outermost(formula)}, **values})


def node_count(root: Node) -> int:
    return len(list(walk(root)))
