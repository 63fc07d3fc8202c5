"""Inside P(...), arithmetic notation means events: `A^c`, `Ā`, `AB`, `A - B`."""

from symbayes.syntax.reading.drafts import Gather, Subscript
from symbayes.syntax.tree import OMEGA, Add, Indexed, Logic, Mul, Name, Neg, Node, Pow


def negation(node: Node) -> Node:
    return Logic("not", (node,))


def is_complement_mark(exponent: Node) -> bool:
    return exponent in (Name("c"), Name("C"))


def as_event(node: Node) -> Node:
    match node:
        case Pow(base, exponent) if is_complement_mark(exponent):
            return negation(as_event(base))
        case Gather("mean", body, None, None) if isinstance(body, Name | Subscript | Indexed | Logic):
            return negation(as_event(body))
        case Mul(factors) if all(map(_is_event, events := tuple(map(as_event, factors)))):
            return Logic("and", events)
        case Add((first, Neg(second))) if _is_event(as_event(first)) and _is_event(as_event(second)):
            return Logic("and", (as_event(first), negation(as_event(second))))
        case Name("empty"):
            return negation(OMEGA)
        case Logic() | Gather("all" | "any"):
            return node.map(as_event)
    return node


def _is_event(node: Node) -> bool:
    return isinstance(node, Name | Subscript | Indexed | Logic)
