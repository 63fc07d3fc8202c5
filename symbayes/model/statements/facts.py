"""Relations and adjectives, with or without `assume`: `0 < p < 1`, `a, b > 0`, `A, B independent given C`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from symbayes.errors import TextError
from symbayes.model.statements.record import KEYWORDS, Statement
from symbayes.syntax.matrices import PROPERTIES
from symbayes.syntax.reading import big_operators, calls
from symbayes.syntax.reading.drafts import Gather, NestedRange, Subscript
from symbayes.syntax.reading.events import as_event
from symbayes.syntax.reading.missing import VECTORS
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.tree import ONE, Indexed, IndexRange, Logic, Name, Node, Rel, call, relation

_PROPERTIES: dict[str, Callable[[Node], Node]] = {
    "integer": lambda x: call("integer", x),
    "positive": lambda x: relation(x, ">", 0),
    "nonnegative": lambda x: relation(x, ">=", 0),
    **{name: partial(call, name) for name in PROPERTIES},
}
_OF_EVENTS = ("exclusive", "partition", "exhaustive")
_ADJECTIVES = {
    **{word: word for word in (*_PROPERTIES, *_OF_EVENTS, "independent", "uncorrelated", "iid")},
    **{word: word for word in ("constant", "random", "unknown", "real", "continuous", "discrete")},
    "disjoint": "exclusive",
    "integers": "integer",
    "constants": "constant",
    "known": "constant",
    **dict.fromkeys(("hidden", "latent", "unobserved"), "hidden"),
}
_FILLERS = ("is", "are", "be", "form", "an", "mutually", "conditionally", "pairwise", "jointly", "absolutely", "both")
_NOUNS = ("variable", "variables", "matrix", "matrices", "vector", "vectors")
WORDS = frozenset({*_ADJECTIVES, *_FILLERS, "has", "have", "non"})


def facts(parser: Parser) -> list[Statement]:
    """Bare names wait for the relation or adjective that follows them."""
    found: list[Statement] = []
    waiting: list[Node] = []
    start = parser.token
    while True:
        if clause := _clause(parser, waiting, start.start):
            found += clause
            waiting.clear()
        if over := span(parser):
            found = [replace(each, span=each.span or over) for each in found]
        if not parser.take(",", "and"):
            break
        start = start if waiting else parser.token
    if waiting and (parser.peek(-2).kind, parser.peek(-1).kind) == (",", "number"):
        raise parser.error("type decimals with a point, as in 0.5.", parser.peek(-2))
    if waiting and parser.token.kind != "end":
        raise parser.expected("a relation such as = or >")
    if waiting:
        raise parser.error(f"expected a relation, a law with ~, or a keyword: {', '.join(KEYWORDS)}.", start)
    return found


def span(parser: Parser) -> IndexRange | None:
    """A trailing `for j in 1..m`, `, j = 1, ..., m` or `, 1 <= j <= m`."""
    if parser.token.kind == "end":
        return None
    is_chain = parser.token.kind == "," and parser.peek(2).kind == parser.peek(4).kind == "<="
    if is_chain and parser.peek().text == "1" and parser.peek(3).text in ("i", "j"):
        parser.at += 5
        return IndexRange(parser.peek(-2).text, ONE, parser.numeric(parser.sum()))
    has_dots = parser.peek(3).text in ("0", "1") and any(token.kind == "..." for token in parser.level())
    is_listed = (parser.peek().text in ("i", "j") or has_dots) and parser.peek(2).text in ("=", "in")
    if not (parser.take("for") or (is_listed and parser.take(","))):
        return None
    if parser.peek(2).kind == "end" and parser.take_word("all", "each", "every"):
        parser.advance()
        return None
    return _ranges(parser)


def _ranges(parser: Parser) -> IndexRange:
    first, found = parser.token, big_operators.span_clause(parser)
    if not isinstance(found, IndexRange):
        raise parser.error("expected a range, as in for j in 1..m.", first)
    letter = parser.peek().text
    is_index = letter in ("i", "j", "k", "t") or any(
        (each.text, before.kind) in ((letter, "["), (letter, ",")) and after.kind in ("]", ",")
        for before, each, after in zip(parser.tokens, parser.tokens[1 : parser.at], parser.tokens[2:], strict=False)
    )
    if parser.take("for") or (is_index and parser.peek(2).text == "in" and parser.take(",")):
        return NestedRange(found.index, found.low, found.high, _ranges(parser))
    return found


def _clause(parser: Parser, waiting: list[Node], at: int) -> list[Statement]:
    """What the next item says. One that says nothing yet joins `waiting`."""
    if parser.token.text.lower() in _ADJECTIVES and parser.peek().kind == "(":
        adjective = _ADJECTIVES[parser.advance().text.lower()]
        return _described(parser, adjective, [*waiting, *calls.arguments(parser)], at)
    item = _named_event(parser) or parser.statement()
    members = [*waiting, *(item.args if isinstance(item, Logic) and item.op == "and" else (item,))]
    if parser.take("⊥"):
        parser.take("⊥")
        return _described(parser, "independent", [*_one(parser, members), parser.sum()], at)
    if adjective := _adjective(parser):
        found = _described(parser, adjective, members, at)
        while _another_adjective(parser):
            found += _described(parser, _adjective(parser), members, at)
        return found
    is_complement = isinstance(item, Logic) and item.op == "not" and _is_name(item.args[0])
    is_listed = is_complement and any(token.text.lower() in _ADJECTIVES for token in parser.level())
    if is_listed or not isinstance(item, Rel | Logic) or (len(members) > 1 and all(map(_is_name, members))):
        waiting.append(item)
        return []
    if not waiting:
        return [Statement("fact", at, (item,))]
    if not (isinstance(item, Rel) and len(item.ops) == 1 and all(map(_is_name, waiting))):
        raise TextError("this is not a relation.", parser.text, at)
    return [Statement("fact", at, (Rel((name, item.terms[1]), item.ops),)) for name in (*waiting, item.terms[0])]


def _named_event(parser: Parser) -> Node | None:
    """In `Works = A or B` and `Big = X > 4`, the first `=` takes in all that follows."""
    start, name = parser.at, parser.token.text
    if parser.token.kind != "word" or not name[0].isupper() or parser.peek().kind != "=":
        return None
    parser.at += 2
    event = parser.choice()
    # Not so in `X = Y = 3`, `X = 1 or X = 2` or `A = B and C = D`.
    parts = event.args if isinstance(event, Logic) else (event,)
    has_equation = any(isinstance(part, Rel) and "=" in part.ops for part in parts)
    is_chain = has_equation and (isinstance(event, Rel) or not isinstance(parts[0], Rel | Logic))
    if isinstance(event, Logic | Rel) and not is_chain:
        return relation(Name(name), "=", as_event(event))
    parser.at = start
    return None


def _one(parser: Parser, members: list[Node]) -> list[Node]:
    """`A, B independent of C` says nothing of whether A is independent of B."""
    if len(members) > 1:
        raise parser.two_readings("A, B, C independent", "A, C independent; B, C independent", parser.peek(-1))
    return members


def _is_name(node: Node) -> bool:
    return isinstance(node, Name | Subscript | Indexed)


def _another_adjective(parser: Parser) -> bool:
    """Passes on to the next one, in `X is a continuous random variable` or `X, Y are positive and independent`."""
    if parser.token.kind == "-" and parser.peek().text == "valued":
        parser.at += 2
    parser.take_word(*_NOUNS)
    skipped = int(parser.token.kind == "," or parser.token.text.lower() == "and")
    is_next = parser.peek(skipped).text.lower() in WORDS and parser.peek(skipped + 1).kind not in ("(", "=")
    parser.at += skipped * is_next
    return is_next


def _adjective(parser: Parser) -> str:
    if parser.take_word("has", "have"):
        parser.take_word("a")
        parser.take_word("joint")
        is_named = parser.take_word("density", "densities", "pdf")
        if not is_named or (parser.token.text.lower() not in ("", ",", "and") and parser.token.kind != "end"):
            raise parser.error("type a law as X ~ density(2*x, 0 < x < 1), or only that X has a density.")
        return "continuous"
    fillers = []
    while parser.token.kind == "word" and (filler := parser.take_word(*_FILLERS, "a")):
        fillers.append(filler)
    if [parser.peek(k).text for k in range(3)] == ["non", "-", "negative"]:
        parser.at += 3
        return "nonnegative"
    word = parser.take_word(*_ADJECTIVES)
    if word is None:
        if fillers:
            raise parser.expected(f"one of {', '.join(dict.fromkeys(_ADJECTIVES.values()))}")
        return ""
    if {_ADJECTIVES[word], _ADJECTIVES.get(parser.peek().text.lower())} == {"exhaustive", "exclusive"}:
        parser.expect("," if parser.token.kind == "," else "and")
        parser.advance()
        return "partition"
    return "pairwise independent" if word == "independent" and "pairwise" in fillers else _ADJECTIVES[word]


def _described(parser: Parser, adjective: str, members: list[Node], at: int) -> list[Statement]:
    if adjective in PROPERTIES and parser.scope.shapes is None:
        raise TextError(VECTORS, parser.text, at)
    if adjective in _PROPERTIES:
        return [Statement("fact", at, (_PROPERTIES[adjective](parser.numeric(member)),)) for member in members]
    if adjective == "iid":
        raise TextError("give their common law, as in X[i] ~ any(mean=mu, var=sigma^2).", parser.text, at)
    if adjective in ("continuous", "discrete") and not all(
        _is_name(each) or isinstance(each, Gather) for each in members
    ):
        raise TextError(f"only a variable can be {adjective}, as in assume X {adjective}.", parser.text, at)
    if adjective == "unknown":
        return [Statement("estimate", at, tuple(map(parser.numeric, members)))]
    if adjective == "independent" and parser.take_word("of"):
        members = [*_one(parser, members), parser.sum()]
    given = tuple(map(as_event, parser.items())) if parser.take("given", "|") else ()
    return [Statement(adjective, at, tuple(map(as_event, members) if adjective in _OF_EVENTS else members), given)]
