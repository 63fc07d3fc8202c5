"""`minimize F over a, b subject to a + b = 1`, and the same with `maximize`."""

from dataclasses import replace

from symbayes.model.statements import facts
from symbayes.model.statements.record import Statement
from symbayes.syntax.reading.drafts import Gather, Subscript
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.reading.tokens import RELATIONS
from symbayes.syntax.tree import Indexed, Name, Node
from symbayes.syntax.walk import items_in

SENSES = {"minimize": "minimize", "minimise": "minimize", "maximize": "maximize", "maximise": "maximize"}
_OVER = ("over", "wrt", "w.r.t.", "w.r.t", "with respect to")
_SUBJECT_TO = ("subject to", "such that", "s.t.", "s.t")
_WHERE = ("where", "given", "with")
WORDS = frozenset(phrase.split()[0] for phrase in (*_OVER, *_SUBJECT_TO, *_WHERE))


def objective(parser: Parser, sense: str) -> list[Statement]:
    """The goal, whose nodes are the objective and then the variables, and its constraints as ordinary facts."""
    first = parser.token
    parser.stop_words |= WORDS
    formula = parser.numeric(parser.choice())
    typed = parser.since(first)
    if not _take(parser, _OVER):
        raise parser.expected(f"over and the variables, as in {sense} (x - a)^2 over x")
    start, variables = parser.at, _variables(parser)
    constraints: list[Statement] = []
    if parser.infix() in (*RELATIONS, "in"):  # over a, b > 0
        parser.at = start
        constraints += facts.facts(parser)
    if _take(parser, _SUBJECT_TO):
        constraints += (replace(each, typed="constraint") for each in facts.facts(parser))
    if _take(parser, _WHERE):
        constraints += facts.facts(parser)
    return [Statement(sense, first.start, (formula, *variables), typed=typed), *constraints]


def _variables(parser: Parser) -> list[Node]:
    found: list[Node] = []
    while not found or (not _ahead(parser, (*_SUBJECT_TO, *_WHERE)) and parser.take(",", "and")):
        parser.take("and")
        first, item = parser.token, parser.sum()
        for each in items_in(item):
            if not isinstance(each, Name | Subscript | Indexed | Gather):
                raise parser.error("expected the name of a variable. A constraint comes after subject to.", first)
            if each in found:
                raise parser.error("name each variable once.", first)
            found.append(each)
    return found


def _ahead(parser: Parser, phrases: tuple[str, ...]) -> int:
    """How many tokens one of the `phrases` takes up here, with any comma before it, or 0 if none comes next."""
    comma = int(parser.token.kind == ",")
    for words in map(str.split, phrases):
        if [parser.peek(comma + ahead).text.lower() for ahead in range(len(words))] == words:
            return comma + len(words)
    return 0


def _take(parser: Parser, phrases: tuple[str, ...]) -> bool:
    count = _ahead(parser, phrases)
    parser.at += count
    return count > 0
