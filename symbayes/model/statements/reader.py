"""Tells which kind of statement a piece of text is."""

from dataclasses import replace
from functools import cached_property

from symbayes.errors import TextError, nearest
from symbayes.model.data import read_values
from symbayes.model.families.catalogue import SPELLINGS
from symbayes.model.statements import clauses, facts, goals, graphs, laws, objectives, variations
from symbayes.model.statements.record import KEYWORDS, Statement
from symbayes.syntax.matrices import MATRIX_FAMILIES
from symbayes.syntax.reading.drafts import Aside
from symbayes.syntax.reading.ellipsis import without_dots
from symbayes.syntax.reading.lexer import tokenise
from symbayes.syntax.reading.matrix_notation import speaks_of_matrices, with_matrix_signs
from symbayes.syntax.reading.missing import missing
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.reading.scope import Scope
from symbayes.syntax.reading.tokens import Token
from symbayes.syntax.reading.usage import Usage
from symbayes.syntax.tree import Group, Node

_OPENINGS = {
    **{word: word for word in KEYWORDS},
    **objectives.SENSES,
    **dict.fromkeys(("suppose", "given", "let", "where", "prior"), "assume"),
    **dict.fromkeys(("compute", "calculate", "what"), "find"),
    **dict.fromkeys(("show", "verify"), "prove"),
    **dict.fromkeys(("observe", "observed"), "data"),
}
_SCOPE = Scope(families=SPELLINGS)
_OF_MATRICES = Scope(families=SPELLINGS | MATRIX_FAMILIES, shapes={})
_STOP_WORDS = facts.WORDS | clauses.WORDS | {"by", "with", "where", "of", "the", "then"}
_NO_FACTORS = {*_OPENINGS, *_STOP_WORDS, *objectives.WORDS, "that"}


class Reading:
    """A problem's statements. All are tokenised before any is parsed, as each shows which words are variables."""

    def __init__(self) -> None:
        self.text = ""
        self.tokens: list[list[Token]] = []
        self.asides: list[Aside] = []

    def add(self, text: str, start: int, end: int) -> None:
        self.text, tokens = text, tokenise(text, start, end, is_problem=True)
        if tokens[0].kind != "end":
            self.tokens.append(tokens)

    @cached_property
    def has_matrices(self) -> bool:
        return speaks_of_matrices(self.tokens)

    @cached_property
    def statements(self) -> list[Statement]:
        pieces = with_matrix_signs(self.tokens, (), self.text) if self.has_matrices else self.tokens
        found, usage = [], Usage(pieces, (), _NO_FACTORS)
        for tokens in pieces:
            parser = Parser(self.text, _OF_MATRICES if self.has_matrices else _SCOPE, tokens.copy(), usage)
            parser.stop_words = _STOP_WORDS
            has_dots = any(token.kind in ("...", "..") for token in tokens) and tokens[0].text.lower() != "vary"
            found += [_folded(statement, self.text) if has_dots else statement for statement in _statements(parser)]
            self.asides += parser.asides
        return found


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
        if not keyword and second.kind not in "~|=[_" and (message := missing(first.text)):
            raise parser.error(message, first) from None
        if is_word and first.text.lower() == "text":
            raise parser.error('text goes in double quotes, as in text "A coin is tossed $n$ times."', first) from None
        if is_word and (meant := nearest(first.text, (*KEYWORDS, "title", "text"), 0.7)):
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
    if keyword in objectives.SENSES:
        return objectives.objective(parser, keyword)
    if keyword == "data":
        return [Statement("data", start, nodes) for start, nodes in read_values(parser)]
    if keyword == "vary":
        return variations.variations(parser)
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
    if graphs.is_graph(parser):
        return graphs.graph(parser)
    return laws.law(parser) if laws.is_law(parser) else facts.facts(parser)
