"""`vary a in 2..5, b in {1, 2} where a > b` and `vary x given lambda = 4, n = 6`."""

from collections.abc import Iterator

from symbayes.model.statements.record import Statement
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.reading.tokens import CLOSING, Token
from symbayes.syntax.tree import Call, Group, Node
from symbayes.syntax.walk import items_in

RANGE, PROGRESSION, SAMPLE = "range", "progression", "sample"  # the calls that stand for what a name is drawn from
SHOWN, GIVEN, WHERE = "shown", "given", "where"  # the kinds of clause
_WORDS = frozenset({"from", "between", "to", "step", "steps", "by", "given", "where"})
_BRACKETS = ("{", "\\{", "[")
_EXAMPLES = "vary a in 2..5, vary p in {0.1, 0.5} or vary x given lambda = 4, n = 6"


def variations(parser: Parser) -> list[Statement]:
    parser.stop_words |= _WORDS
    for at, token in enumerate(parser.tokens):
        if token.kind == "..." and parser.tokens[at - 1].kind != ",":
            parser.tokens[at] = token._replace(kind="..")
    found = list(_clauses(parser, SHOWN))
    if parser.take("given", "|"):
        found += _clauses(parser, GIVEN)
    if parser.take_word("to"):
        places = parser.numeric(parser.factor())
        if not parser.take_word("decimals", "decimal", "dp"):
            raise parser.expected("decimals, as in to 2 decimals")
        parser.take_word("places", "place")
        found = [_rounded(each, places) for each in found]
    if parser.take_word("where") or parser.take("if"):
        found += (Statement("vary", parser.token.start, (each,), typed=WHERE) for each in parser.items())
    return found


def _rounded(clause: Statement, places: Node) -> Statement:
    is_sampled = clause.nodes[1] == Call(SAMPLE, ())
    return (
        Statement("vary", clause.at, (clause.nodes[0], Call(SAMPLE, (places,))), typed=SHOWN) if is_sampled else clause
    )


def _clauses(parser: Parser, kind: str) -> Iterator[Statement]:
    """Bare names wait for the values that follow them. Those that get none are drawn from their laws."""
    waiting: list[tuple[int, Node]] = []
    while True:
        if parser.token.kind in ("end", "number") or parser.token.text.lower() in _WORDS:
            raise parser.expected(f"a name, as in {_EXAMPLES}")
        at, target = parser.token.start, parser.sum()
        waiting += ((at, each) for each in items_in(target))
        is_equation = parser.token.kind == "="
        if parser.take_word("between"):
            low = parser.numeric(parser.sum())
            parser.expect("and", "between 2 and 5")
            values: Node | None = Call(RANGE, (low, parser.numeric(parser.sum()), *_step(parser)))
        else:
            has_values = parser.take("in", "=") or parser.take_word("from")
            values = _values(parser, is_fixed=is_equation and kind == GIVEN) if has_values else None
        if values:
            yield from (Statement("vary", at, (target, values), typed=kind) for at, target in waiting)
            waiting = []
        if not parser.take(",", "and"):
            break
    if waiting and (kind == GIVEN or parser.token.kind == "~"):
        raise parser.expected(f"values, as in {_EXAMPLES}")
    yield from (Statement("vary", at, (target, Call(SAMPLE, ())), typed=kind) for at, target in waiting)


def _values(parser: Parser, is_fixed: bool) -> Node:
    """A range, a set or, for a name that `is_fixed`, also one value or a list in square brackets."""
    first = parser.token
    opening = parser.advance() if first.kind in _BRACKETS else None
    if opening and parser.token.kind in CLOSING:
        raise parser.error("there are no values here to choose from.", opening)
    items: list[Node | None] = [parser.numeric(parser.sum())]
    is_range = parser.token.kind in ("..", ":") or parser.token.text.lower() == "to"
    if is_range and not _is_rounding(parser):
        parser.advance()
        ends = (*filter(None, items), parser.numeric(parser.sum()))
        if opening:
            parser.close(opening)
        return Call(RANGE, (*ends, *_step(parser)))
    while parser.token.kind == "," and (opening or parser.peek().kind in ("number", "-", "...")):
        parser.advance()
        items.append(None if parser.take("...", "..") else parser.numeric(parser.sum()))
    if opening:
        parser.close(opening)
    return _listed(parser, items, first, is_fixed)


def _is_rounding(parser: Parser) -> bool:
    return parser.peek(2).text.lower() in ("decimals", "decimal", "dp")


def _step(parser: Parser) -> tuple[Node, ...]:
    if parser.peek().text.lower() in ("step", "steps"):
        parser.take("in", ",") or parser.take_word("with")
    if not parser.take_word("step", "steps", "by"):
        return ()
    parser.take("=") or parser.take_word("of")
    return (parser.numeric(parser.sum()),)


def _listed(parser: Parser, items: list[Node | None], first: Token, is_fixed: bool) -> Node:
    values = tuple(filter(None, items))
    if None in items:
        if items.count(None) > 1 or items[-2] is not None:
            raise parser.error("dots stand before the last value, as in {10, 20, ..., 90}.", first)
        return Call(PROGRESSION if values[2:] else RANGE, values)
    if first.kind == "[" and is_fixed:
        return Group("[]", values)
    if first.kind == "[" and len(values) == 2:
        raise parser.two_readings("a range, as 2..5 is,", "two values, as {2, 5} is", first)
    if first.kind not in _BRACKETS and (values[1:] or not is_fixed):
        advice = "type a range such as 0.5..2.5, or values in braces such as {1, 2, 5}. Decimals take a point."
        raise parser.error(advice, first)
    return Group("{}", values)
