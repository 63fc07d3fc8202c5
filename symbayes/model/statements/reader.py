"""Tells which kind of statement a piece of text is."""

from dataclasses import dataclass, field, replace

from symbayes.errors import TextError, nearest
from symbayes.model.data import read_values
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.statements import facts, goals, laws
from symbayes.model.statements.record import KEYWORDS, Statement
from symbayes.syntax.reading.ellipsis import without_dots
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.tree import Group, Node

_OPENINGS = {
    **{word: word for word in KEYWORDS},
    **dict.fromkeys(("suppose", "given", "let", "where", "prior"), "assume"),
    **dict.fromkeys(("compute", "calculate", "what"), "find"),
    **dict.fromkeys(("show", "verify"), "prove"),
    **dict.fromkeys(("observe", "observed"), "data"),
}
_SCOPE = Scope(families=SPELLINGS)
_STOP_WORDS = facts.WORDS | {"by", "with", "where", "of", "the", "then"}


@dataclass(slots=True)
class Reading:
    statements: list[Statement] = field(default_factory=list)
    applied: dict[str, int] = field(default_factory=dict)  # as in Parser, for the whole problem
    unapplied: set[str] = field(default_factory=set)

    def add(self, text: str, start: int, end: int) -> None:
        parser = Parser(text, _SCOPE, start, end)
        parser.stop_words = _STOP_WORDS
        statements = _statements(parser) if parser.token.kind != "end" else []
        if any(token.kind in ("...", "..") for token in parser.tokens):
            statements = [_folded(statement, text) for statement in statements]
        self.statements += statements
        self.applied = {name: token.start for name, token in parser.applied.items()} | self.applied
        self.unapplied |= parser.unapplied


def _folded(statement: Statement, text: str) -> Statement:
    def folded(nodes: tuple[Node, ...]) -> tuple[Node, ...]:
        return tuple(without_dots(Group("()", nodes), text, statement.at).children())

    return replace(statement, nodes=folded(statement.nodes), given=folded(statement.given))


def _statements(parser: Parser) -> list[Statement]:
    first, second = parser.token, parser.peek()
    keyword = _keyword(parser)
    try:
        statements = _body(parser, keyword)
        parser.take("?")
        if parser.token.kind != "end":
            raise parser.expected("a comma, a sign such as + or =, or the end of the statement")
    except TextError:
        is_word = not keyword and first.kind == "word" and len(first.text) > 2 and second.kind not in "~|=[_"
        if is_word and (meant := nearest(first.text, (*KEYWORDS, "title"), 0.7)):
            raise parser.error(f"{first.text} is not a keyword. Did you mean {meant}?", first) from None
        raise
    return statements


def _keyword(parser: Parser) -> str:
    if [token.kind for token in parser.tokens[-3:-1]] == ["=", "?"]:
        del parser.tokens[-3:-1]
        return _keyword(parser) or "find"
    word = parser.token.text.lower() if parser.token.kind == "word" else ""
    if word == "log" and "likelihood" in (parser.peek().text.lower(), parser.peek(2).text.lower()):
        parser.advance()
        parser.take("-", "_")
        word = "loglikelihood"
    is_name = parser.peek().kind in ("~", "=") or parser.peek().text == "in"
    if word not in _OPENINGS or (is_name and not word.endswith("likelihood")):
        return ""
    parser.advance()
    if not parser.take(":", "=") and _OPENINGS[word] in ("prove", "find", "assume"):
        parser.take_word("that", "is")
    return _OPENINGS[word]


def _body(parser: Parser, keyword: str) -> list[Statement]:
    at = parser.token.start
    if keyword in ("estimate", "find", "prove", "plot"):
        return goals.goals(parser, keyword)
    if keyword == "data":
        return [Statement("data", start, nodes) for start, nodes in read_values(parser)]
    if keyword == "load":
        if parser.token.kind != "text":
            raise parser.expected('a file in quotes, as in load "asia.bif"')
        return [Statement("load", at, typed=parser.advance().text)]
    label = parser.token.text if any(token.kind == "=" for token in parser.level()) else ""
    is_applied = not keyword and parser.peek().kind == "("
    if is_applied and label in ("f", "p"):
        raise parser.error(
            "type a law as x[i] ~ density(2*x, 0 < x < 1) or x[i] ~ pmf(...), and a probability as P(...)."
        )
    is_labelled = label in ("L", "l", "ell")
    if keyword.endswith("likelihood") or (is_labelled and is_applied):
        while is_labelled and parser.advance().kind != "=":
            pass
        kind = keyword or ("likelihood" if label == "L" else "loglikelihood")
        return [Statement(kind, at, (parser.numeric(parser.choice()),))]
    if parser.peek().kind == "end" and parser.take_word("network"):
        return [Statement("network", at)]
    return laws.law(parser) if laws.is_law(parser) else facts.facts(parser)
