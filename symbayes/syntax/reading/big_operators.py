"""Sums and their kin, as `sum(f for i in 1..n)` or as `Σ_{i=1}^n f`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbayes.syntax.chances import both
from symbayes.syntax.reading import atoms
from symbayes.syntax.reading.drafts import DOTS, INDICES, Gather
from symbayes.syntax.reading.events import as_event
from symbayes.syntax.reading.tokens import Token
from symbayes.syntax.reading.usage import is_symbol
from symbayes.syntax.tree import (
    DEFAULT_SPAN,
    ONE,
    TWO,
    ZERO,
    Add,
    Call,
    Choice,
    Group,
    IndexRange,
    Mul,
    Name,
    Neg,
    Node,
    Rel,
    Values,
    multiply,
)
from symbayes.syntax.walk import names, walk

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

OPS = {"Σ": "sum", "Π": "prod", "∫": "integral", "⋃": "any", "⋂": "all"}
_STARTS = ([ZERO, ONE], [ONE, TWO])


def aggregate(parser: Parser, token: Token, op: str) -> Node:
    with parser.brackets():
        args, spans = [parser.choice()], []
        while parser.token.kind == "," and not (parser.peek(2).kind == "=" and parser.peek().kind == "word"):
            parser.advance()
            args.append(parser.choice())
        while parser.take("for", ","):
            spans.append(span_clause(parser))
    if op == "sum" and parser.token.kind == "^" and isinstance(args[0], Add) and not (spans or parser.scope.closed):
        raise parser.two_readings("sum((...)^2)", "(sum(...))^2", token)
    if parser.scope.closed and len(args) == 1 and not spans and _is_square_inside(parser, op, args[0]):
        args = [parser.power(args[0])]
    if len(args) == 1 and isinstance(args[0], Group):
        args = list(args[0].items)
    args = [as_event(arg) if op in ("all", "any") else parser.numeric(arg) for arg in args]
    if len(args) > 1:
        if spans or not (op in ("min", "max") or DOTS in args):
            raise parser.error(f"{token.text} takes one term, as in {token.text}(x[i]).", token)
        return Call(op, tuple(args))
    if op == "integral" and not spans:
        raise parser.error("say what to integrate over, as in integral(x^2 for x in 0..1).", token)
    node = args[0]
    for span in reversed(spans):
        node = Gather(op, node, span.index, span, token.start)
    return node if spans else Gather(op, node, at=token.start)


def _is_square_inside(parser: Parser, op: str, body: Node) -> bool:
    """A student's `sum(x - c)^2` is a sum of squares, as `Σ(x - c)²` is, and `sum(x)^2` is the square of a sum."""
    exponent = parser.peek(1 + (parser.peek().kind == "{"))
    if op not in ("sum", "mean") or parser.token.kind != "^" or exponent.text != "2":
        return False
    is_deviation = op == "sum" and isinstance(body, Add) and any(isinstance(term, Neg) for term in body.terms)
    return is_deviation != parser.turns(f"type {op}((...)^2) or ({op}(...))^2")


def span_clause(parser: Parser) -> IndexRange | Values:
    """What follows `for`: `j in 1..m`, `j = 1, ..., m` or `y in Y`."""
    parser.take_word("all", "each")
    if parser.token.kind != "word":
        raise parser.expected("an index, as in for j in 1..m")
    index = parser.advance().text
    if not parser.take("in", "="):
        raise parser.expected(f"in, as in for {index} in 1..m")
    first = parser.token
    items = [parser.range()]
    if isinstance(items[0], Group):
        items = list(items[0].items)
    elif parser.take_word("to") or parser.take(":"):
        items += [DOTS, parser.sum()]
    elif any(token.kind == "..." for token in parser.level()) and parser.token.kind == ",":
        while DOTS not in items[-2:-1] and parser.take(","):
            items.append(parser.sum())
    if len(items) == 1 and isinstance(items[0], Name):
        return Values(index, items[0])
    if DOTS not in items[-2:-1] or items[0] == DOTS or (len(items) == 4 and items[:2] not in _STARTS) or len(items) > 5:
        raise parser.error(f"expected a range such as 1..m after {index}.", first)
    return IndexRange(index, parser.numeric(items[0]), parser.numeric(items[-1]))


def big_operator(parser: Parser, op: str, is_exponent: bool) -> Node:
    """The operator reaches to the next + or − outside brackets, but in an exponent it takes one factor."""
    at = parser.peek(-1)
    below = above = None
    while parser.token.kind in ("_", "^"):
        if parser.advance().kind == "^":
            above = atoms.script(parser)
        elif parser.scope.axes and parser.token.kind == "{" and parser.peek(2).kind in (":", "|") and op == "sum":
            index, chosen = _such_that(parser)
            return Gather(op, Choice(parser.numeric(parser.term(True)), chosen, ZERO), index, at=at.start)
        else:
            below = atoms.bracketed(parser) if parser.token.kind in "({" else atoms.script(parser)
    if op == "integral":
        return _integral(parser, at, below, above)
    if op in ("all", "any"):
        return _gathered(parser, op, as_event(parser.factor()), below, above, at)
    divide = op != "prod" or not _is_divided_as_a_whole(parser)
    body = parser.numeric(_in_exponent(parser) if is_exponent else parser.term(divide))
    if op == "prod" and isinstance(body, Mul) and (end := _end_of_product(parser, body, below)):
        return Mul((_gathered(parser, op, multiply(body.factors[:end]), below, above, at), *body.factors[end:]))
    return _gathered(parser, op, body, below, above, at)


def _such_that(parser: Parser) -> tuple[str, Node]:
    """`{i: g_i = k}`"""
    opening, index, _ = parser.advance(), parser.advance(), parser.advance()
    chosen = parser.condition(as_event(both(parser.items())))
    parser.close(opening)
    return index.text, chosen


def _is_divided_as_a_whole(parser: Parser) -> bool:
    """In `Π x_i / Π y_i` and `Π x_i / θ^n`, the divisor is about the whole sample, and comes after the product."""
    texts = [token.kind if token.kind in OPS else token.text for token in parser.level()]
    divisor = texts[texts.index("/") + 1 :][:3] if "/" in texts else []
    is_size = divisor[:1] == ["n"] and divisor[1:2] not in (["_"], ["]"])
    return is_size or divisor[:1] in (["Π"], ["Σ"]) or divisor[1:] == ["^", "n"]


def _in_exponent(parser: Parser) -> Node:
    """`θ^Σx_i y_i` has two readings, and `θ^Σx_i (1 - θ)^n` has one."""
    body = parser.factor()
    if parser.starts_factor() and parser.peek().kind in ("_", "[") and parser.token.kind == "word":
        raise parser.error("put brackets round this exponent, as in a^(Σ x_i y_i).")
    return body


def _end_of_product(parser: Parser, body: Mul, below: Node | None) -> int | None:
    """In `Π x_i θ^n`, a factor about the whole sample comes after the product, if no element follows it."""
    samples = {name.lower() for name in parser.scope.samples}
    indices = {*INDICES, *(names(below) if below else ())[:1]}

    def has_element(part: Node) -> bool:
        if isinstance(part, Name):
            return part.id.lower() in samples or part.id in indices
        return not isinstance(part, Gather) and any(map(has_element, part.children()))

    last = max((k for k, factor in enumerate(body.factors) if has_element(factor)), default=len(body.factors))
    rest = (part for factor in body.factors[last + 1 :] for part in walk(factor))
    return last + 1 if any(isinstance(part, Gather) or part == DEFAULT_SPAN.high for part in rest) else None


def _gathered(parser: Parser, op: str, body: Node, below: Node | None, above: Node | None, at: Token) -> Node:
    match below:
        case Rel((low, first, second, high), ("<=", "<", "<=")) if low == ONE and high == DEFAULT_SPAN.high:
            below = Rel((first, second), ("<",))
    match below:
        case None if above is None:
            return Gather(op, body, at=at.start)
        case Name(index):
            return Gather(op, body, index, None if above is None else IndexRange(index, ONE, above), at.start)
        case Rel((Name(index), low), ("=",)) if above is not None:
            return Gather(op, body, index, IndexRange(index, parser.numeric(low), above), at.start)
        case Rel((Name(index), low), ("=",)) if low == ONE:
            return Gather(op, body, index, at=at.start)
        case Rel((low, Name(index), high), ("<=", "<=")) | Rel((Name(index), Group(_, (low, *_, high))), ("=" | "in",)):
            return Gather(op, body, index, IndexRange(index, parser.numeric(low), parser.numeric(high)), at.start)
        case Rel((Name(index), Name() as variable), ("in",)):
            return Gather(op, body, index, Values(index, variable), at.start)
        case Rel((Name(index), Name(held)), ("<" | ">" | "<=" | "!=",)) if op == "sum" and held in parser.scope.held:
            return Gather(op, Choice(body, below, ZERO), index, at=at.start)
        case Rel((Name(outer), Name(inner)), ("<" | ">" | "<=" | "!=",)) if op == "sum":
            pairs = Gather(op, Choice(body, below, ZERO), inner, at=at.start)
            return Gather(op, pairs, outer, at=at.start)
        case Group(_, (Name(outer), Name(inner))):
            return Gather(op, Gather(op, body, inner, at=at.start), outer, at=at.start)
    if below in (None, ONE) and above is not None:
        return Gather(op, body, "i", IndexRange("i", ONE, above), at.start)
    raise parser.error("expected limits such as _{i=1}^n.", at)


def _integral(parser: Parser, at: Token, low: Node | None, high: Node | None) -> Node:
    """`∫_a^b f dx`, or over a variable's whole range `∫ p(x, y) dy`."""
    marks = [token for token in parser.level() if token.kind == "∂" or (token.kind == "word" and token.text[0] == "d")]
    marks = [token for token in marks if token.text in ("d", "∂", "\\partial") or is_symbol(token.text[1:])]
    if not marks or (low is None) != (high is None):
        raise parser.error("expected an integral such as \\int_0^1 x^2 dx.", at)
    place = parser.tokens.index(marks[0], parser.at)
    parser.tokens[place] = marks[0]._replace(apart=True)
    body = parser.numeric(parser.sum())
    if parser.at != place:
        raise parser.expected("the d of the integral")
    mark = parser.advance()
    index = mark.text[1:] or parser.advance().text
    if not index.isalnum() or index[0].isdigit() or (parser.token.kind == "(" and not parser.token.spaced):
        raise parser.error("expected the variable of the integral, as in dx.", mark)
    if low is None or high is None:
        return Gather("integral", body, index, at=at.start)
    return Gather("integral", body, index, IndexRange(index, parser.numeric(low), high), at.start)
