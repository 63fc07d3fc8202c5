"""The arguments of tests and decisions: `Test(mu = mu0 vs mu > mu0, 5%)`, `BayesEstimate(p, loss=...)`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbayes.syntax.tree import Keyword, Logic, Node, Rel
from symbayes.syntax.vocabulary import OF_HYPOTHESES

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

_AGAINST = ("vs", "versus", "against")
_LABELS = ("h0", "h1", "ha")
KEYWORDS = {
    "BayesEstimate": ("loss",),
    "Test": ("level", "alpha", "size"),
    "Power": ("level", "alpha", "size"),
    "SampleSize": ("level", "alpha", "size", "power"),
}


def arguments(parser: Parser, question: str) -> tuple[Node, ...]:
    """A pair of hypotheses is `Logic("vs", ...)`, and comes first."""
    with parser.brackets(parser.stop_words | {*_AGAINST}):
        args = [_hypotheses(parser, question) if question in OF_HYPOTHESES else parser.numeric(parser.choice())]
        while parser.take(","):
            word = parser.token.text.lower()
            if word in KEYWORDS.get(question, ()) and parser.peek().kind == "=":
                parser.at += 2
                value = parser.numeric(parser.choice())
                args.append(Keyword(word, value) if word in ("loss", "power") else value)
                continue
            start, argument = parser.token, parser.choice()
            if isinstance(argument, Rel | Logic):
                raise parser.error("join the parts of a hypothesis with and, and put vs between the two.", start)
            args.append(parser.numeric(argument))
    return tuple(args)


def _hypotheses(parser: Parser, question: str) -> Node:
    null = _hypothesis(parser, question)
    return Logic("vs", (null, _hypothesis(parser, question))) if parser.take_word(*_AGAINST) else null


def _hypothesis(parser: Parser, question: str) -> Node:
    """It may be labelled, as in `H0: mu = 0`."""
    for length in (1, 3):
        label = "".join(parser.peek(k).text for k in range(length)).lower().replace("_", "")
        if label in _LABELS and parser.peek(length).kind == ":":
            parser.at += length + 1
    start, typed = parser.token, parser.choice()
    if not isinstance(typed, Rel | Logic):
        example = "mu = 0" if question in ("LikelihoodRatio", "BayesFactor") else "mu = 0 vs mu > 0"
        raise parser.error(f"{question} takes a hypothesis first, as in {question}({example}).", start)
    return typed
