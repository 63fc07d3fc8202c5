"""A formula by cases: in braces or, in an answer, as `2y for 0 < y < 1, 0 otherwise`."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from symbayes.errors import TextError
from symbayes.syntax.chances import both, negated
from symbayes.syntax.tree import UNSTATED, Choice, Logic, Name, Neg, Node, Num, Rel
from symbayes.syntax.walk import mentions, walk

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

_COMPARING = frozenset({"<", "<=", ">", ">=", "in"})


def labelled_cases(parser: Parser) -> Node:
    """In `f(y) = a = b for y > 0` the cases belong to each formula of the chain, but not to its label."""
    first = parser.relation()
    whole = rows(parser, first.terms[-1] if isinstance(first, Rel) else first)
    if not isinstance(whole, Choice):
        raise parser.expected("a range, as in for 0 < y < 1")
    if not isinstance(first, Rel):
        return whole
    label, *rest = first.terms
    return Rel((label, *(Choice(each, whole.condition, whole.otherwise) for each in rest)), first.ops)


def braced(parser: Parser, closing: str) -> Node:
    """`{a if x > 0; b otherwise}`, or the same in LaTeX. Only an answer may leave the rest unsaid."""
    parser.advance()
    whole = rows(parser, parser.sum())
    if UNSTATED in walk(whole) and (parser.scope.is_working or not parser.scope.closed):
        raise parser.expected("another case, the last of them with `otherwise`")
    parser.take(";")
    parser.expect(closing)
    return whole


def rows(parser: Parser, value: Node) -> Node:
    """The cases that start with `value`, which has been read. Where none of them holds, the formula is UNSTATED."""
    value, start = parser.numeric(value), parser.at
    parser.take(",", ";")
    if parser.take("else"):
        return value
    is_marked = parser.take("if", "for")
    condition = _condition(parser, is_marked or parser.token.apart)
    if condition is None:
        parser.at = start
        return value
    parser.take(",", ";")
    parser.take("and")
    if parser.token.kind in ("end", "end cases", "}"):
        return Choice(value, condition, UNSTATED)
    is_rest = parser.take("else")
    parser.take(",", ":")
    parser.descend()
    otherwise = rows(parser, parser.sum())
    parser.depth -= 1
    if not (is_rest or isinstance(otherwise, Choice) or parser.peek(-1).text.lower() in ("else", "otherwise")):
        raise parser.expected("a range, or `otherwise`")
    if isinstance(otherwise, Choice) and (otherwise.condition, otherwise.otherwise) == (negated(condition), UNSTATED):
        otherwise = otherwise.then
    return Choice(value, condition, otherwise)


def _condition(parser: Parser, is_marked: bool) -> Node | None:
    """Relations joined by commas, `and` and `or`. Unless it `is_marked` as a condition, `a = b` is not one."""
    options: list[list[Node]] = [[]]
    end = parser.at
    while clause := _clause(parser, is_marked or any(options)):
        options[-1] = _with_clause(parser, options[-1], clause)
        end = parser.at
        if parser.take("or"):
            options.append([])
        elif not parser.take(",", "and"):
            break
    parser.at = end
    events = tuple(both(each) for each in options if each)
    return Logic("or", events) if events[1:] else next(iter(events), None)


def _with_clause(parser: Parser, clauses: list[Node], clause: Node) -> list[Node]:
    """`0 < x, y < 1` most likely bounds both names on both sides."""
    match clauses[-1:], clause:
        case [Rel((Num() | Neg() as low, Name() as x), ("<" | "<=" as above,))], Rel(
            (Name() as y, high), ("<" | "<=" as below,)
        ) if x != y and not mentions(high, (x.id,)) and not parser.turns("give each variable its own range"):
            return [*clauses[:-1], *(Rel((low, each, high), (above, below)) for each in (x, y))]
    return [*clauses, clause]


def _clause(parser: Parser, may_be_equation: bool) -> Node | None:
    depth = parser.depth
    with suppress(TextError):
        found = parser.negated()
        if isinstance(found, Logic) or (isinstance(found, Rel) and (may_be_equation or {*found.ops} <= _COMPARING)):
            return parser.condition(found)
    parser.depth = depth
    return None
