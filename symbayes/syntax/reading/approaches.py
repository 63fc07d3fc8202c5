"""`Limit(T)`, `plim T` and `\\lim_{n \\to \\infty} T`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbayes.syntax.reading.tokens import OPENING, Token
from symbayes.syntax.tree import Node, Operator

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

BARE = ("lim", "plim")  # the spellings that need no brackets


def starts_limit(parser: Parser, word: str) -> bool:
    """`limit` may also be a name."""
    has_operand = parser.token.kind == "_" or parser.starts_factor()
    return word not in parser.usage.known and (parser.token.kind in OPENING or (word in BARE and has_operand))


def limit(parser: Parser, token: Token) -> Node:
    """What follows the word."""
    if has_subscript := parser.take("_"):
        if parser.token.kind not in OPENING:
            raise parser.expected("{n -> oo}")
        with parser.brackets():
            take_approach(parser)
    if parser.token.kind in OPENING and not (token.text in BARE and (has_subscript or parser.token.spaced)):
        with parser.brackets(stop_words=frozenset({"as"})):
            formula = parser.numeric(parser.choice())
            if parser.take(",") or parser.take_word("as"):
                take_approach(parser)
        if token.text in BARE and parser.token.kind == "^":
            raise parser.two_readings("Limit((...)^k)", "Limit(...)^k", token)
        return Operator("Limit", (formula,))
    outer, parser.stop_words = parser.stop_words, parser.stop_words | {"as"}
    formula = parser.numeric(parser.term())
    if parser.token.kind in ("+", "-") and parser.peek().text not in BARE:
        raise parser.two_readings("Limit(a + b)", "Limit(a) + b", token)
    if parser.take_word("as"):
        take_approach(parser)
    parser.stop_words = outer
    return Operator("Limit", (formula,))


def take_approach(parser: Parser) -> None:
    """`n -> oo`, which goes without saying."""
    first = parser.token
    if first.text == "n" and parser.advance() and parser.take("implies"):
        parser.take("+")
        if parser.take_word("oo", "inf", "infty", "infinity"):
            return
    raise parser.error("a limit is taken as n -> oo. Call what grows n.", first)
