"""Entropy, mutual information, KL and cross-entropy: `H(X | Y)`, `I(X; Y | Z)`, `D_KL(X || Y)`, each with `base=2`."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from symbayes.syntax.information import DIVERGENCES, MEASURES, Side, grouped, members_of
from symbayes.syntax.reading.tokens import OPENING, Token
from symbayes.syntax.reading.usage import after_operand, decorated
from symbayes.syntax.tree import Name, Node, Operator, call, node
from symbayes.syntax.walk import literal

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

WORDS = {name.lower(): name for name in MEASURES} | {"mi": "MutualInformation", "d_kl": "KL", "relativeentropy": "KL"}
_EXAMPLES = {
    "Entropy": "H(X, Y | Z)",
    "MutualInformation": "I(X; Y | Z)",
    "KL": "KL(X || Y)",
    "CrossEntropy": "CrossEntropy(X, Y)",
}


def measure(parser: Parser, token: Token) -> Node | None:
    """What follows the word just taken, unless that is an ordinary name here."""
    word, opening = decorated(parser.tokens, parser.at - 1)
    is_raised = any(each.kind == "^" for each in parser.tokens[parser.at : opening])
    if is_raised or parser.tokens[opening].kind not in "([" or not (name := _named(parser, word, opening)):
        return None
    parser.at = opening
    _mark_separators(parser)
    with parser.brackets(stop_words=frozenset()):
        sides = [_side(parser)]
        while parser.take(";", "∥"):
            sides.append(_side(parser))
        base = _base(parser) if parser.take("base") else node(2) if word == "H2" else parser.scope.base
    if not (found := _built(name, sides)):
        raise parser.error(f"type this as in {_EXAMPLES[name]}.", token)
    return found / call("log", base) if base else found


def _named(parser: Parser, word: str, opening: int) -> str | None:
    """I and D are measures only with their own signs inside, and H only where nothing else is so named."""
    inside = [parser.tokens[at] for at in _places(parser, opening)]
    if word == "I" and any(each.kind == ";" for each in inside):
        return "MutualInformation"
    if word == "D" and any(_is_double_bar(*pair) for pair in pairwise(inside)) and inside[0].kind != "|":
        return "KL"
    if word in parser.usage:
        return None
    return "Entropy" if word in ("H", "H2") and parser.tokens[opening].kind == "(" else WORDS.get(word.lower())


def _places(parser: Parser, opening: int) -> list[int]:
    """Of the tokens inside a bracket, without those in inner brackets."""
    found, at, end = [], opening + 1, after_operand(parser.tokens, opening) - 1
    while at < end:
        found.append(at)
        at = after_operand(parser.tokens, at) if parser.tokens[at].kind in OPENING else at + 1
    return found


def _is_double_bar(token: Token, after: Token) -> bool:
    return token.kind == "∥" or token.text == "\\|" or (token.kind == after.kind == "|" and not after.spaced)


def _mark_separators(parser: Parser) -> None:
    """Gives `||`, `, base =` and each side's own bar a kind of their own, so that no bar opens an absolute value."""
    tokens = parser.tokens
    for at in reversed(_places(parser, parser.at)):
        if [each.text for each in tokens[at : at + 3]] == [",", "base", "="]:
            tokens[at : at + 3] = [tokens[at]._replace(kind="base")]
        elif tokens[at].kind == "|" and _is_double_bar(tokens[at], tokens[at + 1]):
            tokens[at : at + 1 + (tokens[at].text == "|")] = [tokens[at]._replace(kind="∥")]
    bars: list[list[int]] = [[]]
    for at in _places(parser, parser.at):
        bars[-1] += [at] * (tokens[at].kind == "|")
        bars += [[]] * (tokens[at].kind in (";", "∥"))
    for (at,) in (each for each in bars if len(each) == 1):
        tokens[at] = tokens[at]._replace(kind="given")


def _side(parser: Parser) -> Side:
    members = parser.items()
    return Side(tuple(members), members_of(*parser.items()) if parser.take("|", "given") else ())


def _base(parser: Parser) -> Node | None:
    first, base = parser.token, parser.sum()
    if base != Name("e") and (literal(base) or 0) <= 1:
        raise parser.error("the base is a number above 1, as in base=2.", first)
    return None if base == Name("e") else base


def _built(name: str, sides: list[Side]) -> Operator | None:
    if name == "Entropy":
        return None if sides[1:] else Operator(name, members_of(*sides[0].members), sides[0].given)
    if not sides[1:]:  # with a comma between them, both have what is given
        sides = [Side((each,), sides[0].given) for each in sides[0].members]
    if len(sides) != 2:
        return None
    first, second = (Side(members_of(*side.members), side.given) for side in sides)
    if name in DIVERGENCES:
        return Operator(name, (first.node, second.node)) if len(first.members) == len(second.members) else None
    arguments = grouped(first.members), grouped(second.members)
    return Operator(name, arguments, second.given) if first.given in ((), second.given) else None
