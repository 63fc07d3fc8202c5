"""`T -> mu`, `T converges to Normal(0, 1)`, `plim T = mu` and `hat(theta) consistent`."""

from itertools import takewhile

from symbayes.model.statements import laws
from symbayes.model.statements.record import Statement
from symbayes.syntax.reading.approaches import take_approach
from symbayes.syntax.reading.calls import function_named
from symbayes.syntax.reading.cursor import Cursor
from symbayes.syntax.reading.events import is_statement
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.reading.tokens import RELATIONS
from symbayes.syntax.tree import Node, Operator, tends
from symbayes.syntax.walk import is_hat

_ARROWS = frozenset(
    {"->", "→", "⟶", r"\to", r"\rightarrow", r"\longrightarrow", r"\xrightarrow", r"\rightsquigarrow", "⇝"}
)
_OF_STATEMENTS = frozenset({*RELATIONS, "and", "or", "not", "~", "in", "iff", "implies", "subset", "∖"})
_VERBS = ("converges", "tends", "consistent")
_IN_LAW, _IN_PROBABILITY = ("d", "l", "distribution", "law"), ("p", "probability")


def claim(parser: Parser) -> Statement | None:
    """Nothing, and no token taken, where an arrow joins events or statements."""
    first, start, outer = parser.token, parser.at, parser.stop_words
    level = list(parser.level())
    is_marked = any(each.text.lower() in _VERBS or each.kind in ("above", "tends") for each in level)
    is_equation = function_named(first.text) == "Limit" and any(each.kind in ("=", "~") for each in level)
    before = list(takewhile(lambda each: each.text not in _ARROWS, level))
    is_arrow = before != level and not any(
        each.kind in _OF_STATEMENTS or each.text in _OF_STATEMENTS for each in before
    )
    if not (is_marked or is_equation or is_arrow):
        return None
    asides = list(parser.asides)
    parser.stop_words = outer | {*_VERBS, "is", "as", "almost"}
    formula = parser.sum()
    found = _equation(parser, formula) or _consistency(parser, formula) or _convergence(parser, formula, is_marked)
    parser.stop_words = outer
    if found is None:
        parser.at, parser.asides = start, asides
        return None
    return Statement("prove", first.start, (found,), typed=parser.since(first))


def _equation(parser: Parser, formula: Node) -> Node | None:
    is_limit = isinstance(formula, Operator) and formula.name == "Limit" and not formula.given
    return tends(next(formula.children()), _target(parser)) if is_limit and parser.take("=", "~") else None


def _consistency(parser: Parser, formula: Node) -> Node | None:
    if "consistent" not in (parser.peek(ahead).text.lower() for ahead in range(3)):
        return None
    while parser.take_word("is", "a", "consistent", "estimator"):
        pass
    if parser.take("for") or parser.take_word("for", "of"):
        return tends(parser.numeric(formula), parser.numeric(parser.sum()))
    if not is_hat(formula):
        raise parser.expected("what it estimates, as in T consistent for theta")
    return tends(formula, next(formula.children()))


def _convergence(parser: Parser, formula: Node, is_marked: bool) -> Node | None:
    arrow, mode = parser.token, ""
    if parser.take_word("converges", "tends"):
        mode = _in_words(parser)
        if not parser.take_word("to"):
            raise parser.expected("to, as in mean(x) converges to mu")
    elif parser.take("above"):
        mode = _letter(parser)
        is_braced = parser.take("{")
        if parser.advance().text not in _ARROWS or (is_braced and not parser.take("}")):
            raise parser.error("expected an arrow, as in \\overset{d}{\\to}.", arrow)
    elif arrow.text in _ARROWS:
        parser.advance()
        if arrow.text == r"\xrightarrow" or parser.take("^", "_"):
            mode = _letter(parser)
    else:
        return None
    is_family = _starts_family(parser)
    is_plain, first = not (is_marked or mode or is_family), parser.token
    if is_plain and (first.kind in ("not", "~", "!") or first.text == "not"):
        return None
    target = _target(parser) if not is_plain else parser.sum()
    is_of_events = is_statement(formula) and is_statement(target) and not _is_in_a_law(first.text, parser)
    if is_plain and (is_of_events or (parser.infix() in _OF_STATEMENTS - {"in"})):
        return None
    mode = mode or _in_words(parser)
    if parser.take_word("as"):
        take_approach(parser)
    mode = mode or _in_words(parser)
    if is_family and mode in _IN_PROBABILITY:
        raise parser.error("a limit in probability is a number. A law is a limit in distribution.", arrow)
    return tends(parser.numeric(formula), parser.numeric(target))


def _is_in_a_law(word: str, parser: Parser) -> bool:
    """Then it is a number, and no event."""
    stated = (tokens for tokens in parser.usage.statements if laws.is_law(Cursor(parser.text, tokens)))
    return any(token.text == word or word[0].islower() for tokens in stated for token in tokens)


def _letter(parser: Parser) -> str:
    is_braced, token = parser.take("{"), parser.advance()
    if token.text.lower() not in (*_IN_LAW, *_IN_PROBABILITY) or (is_braced and not parser.take("}")):
        raise parser.error("symbayes takes limits in probability (p) and in distribution (d).", token)
    return token.text.lower()


def _in_words(parser: Parser) -> str:
    return _letter(parser) if parser.take("in") or parser.token.text.lower() == "almost" else ""


def _starts_family(parser: Parser) -> bool:
    word, after = parser.token.text, parser.peek().kind
    is_function = word in ("exp", "beta", "gamma", "binomial", "f")
    return (
        (parser.starts_family() and not is_function)
        or (word == "chi" and after in ("^", "_"))
        or (word, after) == ("t", "(")
    )


def _target(parser: Parser) -> Node:
    return laws.family(parser) if _starts_family(parser) else parser.numeric(parser.sum())
