"""Inside P(...), arithmetic notation means events: `A^c`, `Ā`, `AB`, `A - B`."""

from symbayes.syntax.reading.drafts import Gather, Subscript, Superscript
from symbayes.syntax.tree import (
    INFINITY,
    OMEGA,
    TWO,
    Add,
    Div,
    Group,
    Indexed,
    Logic,
    Mul,
    Name,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Rel,
)
from symbayes.syntax.vocabulary import NUMBER_SETS

EVENTS_ONLY = "P takes events, joined by and, or, not and one |, as in P(X = 1 or X in {2, 3} | A)."

_SIGNS = tuple(map(Name, ("U", "v", "Delta")))  # letters that, between two events, were meant as signs


def negation(node: Node) -> Node:
    return Logic("not", (node,))


def is_complement_mark(exponent: Node) -> bool:
    return exponent in (Name("c"), Name("C"))


def may_be_true(part: Node) -> bool:
    """Whether it is a relation or an event's name, or is made of those."""
    if isinstance(part, Logic):
        return all(map(may_be_true, part.args))
    if isinstance(part, Rel):
        return {"∝", "≈", "~"}.isdisjoint(part.ops)
    return isinstance(part, Name | Subscript | Indexed) or (isinstance(part, Gather) and part.op in ("all", "any"))


def as_event(node: Node) -> Node:
    match node:
        case Pow(base, exponent) if is_complement_mark(exponent):
            return negation(as_event(base))
        case Superscript(base, exponent) if is_complement_mark(exponent):
            return negation(Name(base))
        case Gather("mean", Name() | Subscript() | Indexed() | Logic() as body, None, None) if node.is_bar:
            return negation(as_event(body))
        case Mul(factors) if all(map(_is_event, events := tuple(map(as_event, factors)))):
            return node if any(letter in events[1:-1] for letter in _SIGNS) else _side_by_side(events)
        case Add((first, Neg(second))) if _is_event(as_event(first)) and _is_event(as_event(second)):
            return Logic("and", (as_event(first), negation(as_event(second))))
        case Name("empty"):
            return negation(OMEGA)
        case Logic() | Gather("all" | "any"):
            return node.map(as_event)
    return node


def _side_by_side(events: tuple[Node, ...]) -> Node:
    """`A B` and `A n B` are intersections, and `A u B` is a union."""
    for letter, op in (("u", "or"), ("n", "and")):
        if Name(letter) in events[1:-1]:
            at = events.index(Name(letter), 1)
            return Logic(op, (_side_by_side(events[:at]), _side_by_side(events[at + 1 :])))
    return Logic("and", events) if len(events) > 1 else events[0]


def is_event(node: Node) -> bool:
    """Whether it has the look of what P takes. `A/B`, `A^B`, `X = {1, 2}` and `2` have not."""
    if isinstance(node, Logic):
        return all(map(is_event, node.args))
    match node:
        case Rel((Name(), Div(Num()) | Mul((Num(), *_)), Num())):  # two events in `X = 1 / Y = 2`
            return False
    if isinstance(node, Rel):
        return "in" in node.ops or not any(isinstance(term, Group) and term.brackets != "()" for term in node.terms)
    if isinstance(node, Add):
        return not any(isinstance(term, Num) for term in node.terms)
    return node.exponent == TWO if isinstance(node, Pow) else not isinstance(node, Num | Div | Mul | Neg | Operator)


def is_statement(node: Node) -> bool:
    """Whether it can be true or false: a relation, or what may be an event."""
    if isinstance(node, Rel):
        return node.ops != ("in",) or not isinstance(node.terms[1], Name) or node.terms[1].id in NUMBER_SETS
    return node != INFINITY and (_is_event(as_event(node)) or (isinstance(node, Gather) and node.op in ("all", "any")))


def _is_event(node: Node) -> bool:
    return isinstance(node, Name | Subscript | Indexed | Logic)
