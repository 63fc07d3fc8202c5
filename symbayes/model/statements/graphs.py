"""A network's arrows: `network A -> C, B -> C -> D`."""

from symbayes.model.statements import facts
from symbayes.model.statements.record import Statement
from symbayes.syntax.reading.drafts import Subscript
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.tree import Group, Indexed, Name, Node
from symbayes.syntax.walk import CONSTANTS

_EXAMPLE = "as in network A -> C, B -> C"


def is_graph(parser: Parser) -> bool:
    after = parser.peek()
    return parser.token.text.lower() == "network" and after.kind in ("end", "word", ":", "{") and after.text != "in"


def graph(parser: Parser) -> list[Statement]:
    """Each node of the statement is a pair of a parent and its child, or one variable that has no arrow."""
    at = parser.advance().start
    parser.take(":")
    drawn: list[Node] = []
    while parser.token.kind != "end" and (not drawn or parser.take(",")):
        drawn += _chain(parser)
    span = facts.span(parser)
    if parser.token.kind != "end":
        raise parser.expected(f"an arrow or a comma, {_EXAMPLE}")
    return [Statement("network", at, tuple(drawn), span=span)]


def _chain(parser: Parser) -> list[Node]:
    here = _variables(parser)
    arrows: list[Node] = []
    while parser.take("implies"):
        there = _variables(parser)
        arrows += (Group("()", (parent, child)) for parent in here for child in there)
        here = there
    return arrows or here


def _variables(parser: Parser) -> list[Node]:
    """One, or several in braces."""
    opening = parser.token
    if not parser.take("{"):
        return [_variable(parser)]
    found = [_variable(parser)]
    while parser.take(","):
        found.append(_variable(parser))
    parser.close(opening)
    return found


def _variable(parser: Parser) -> Node:
    first = parser.token
    if first.kind == "word":
        found = parser.sum() if parser.peek().kind in ("[", "_") else Name(parser.advance().text)
        if isinstance(found, Name | Subscript | Indexed) and first.text not in CONSTANTS:
            return found
    raise parser.error(f"expected the name of a variable, {_EXAMPLE}.", first)
