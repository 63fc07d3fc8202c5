"""`x[i] ~ Normal(mu, sigma^2)`, with the many ways to say that it is an independent sample."""

from itertools import pairwise

from symbayes.model.statements import facts
from symbayes.model.statements.record import Statement
from symbayes.syntax.reading import calls
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.tree import Call, Group, Node, Rel, relation

_BEFORE_OPERAND = frozenset({",", "and", "or", "given"})


def is_law(parser: Parser) -> bool:
    """`~` is also `not`, but never after an operand."""
    pairs = pairwise(parser.level())
    return any(sign.kind in ("~", "above") and _BEFORE_OPERAND.isdisjoint(before[:2]) for before, sign in pairs)


def law(parser: Parser) -> list[Statement]:
    at = parser.token.start
    variables = parser.items()
    if len(variables) == 1 and isinstance(variables[0], Group):
        variables = list(variables[0].items)
    if parser.take("|", "given"):
        parser.items()  # the family's arguments say the same
    parser.take_word("are")
    parser.take_word("iid")
    if parser.take("above"):
        while parser.token.kind not in ("~", "end"):
            parser.advance()
    parser.expect("~")
    parser.take("}")
    _take_iid(parser)
    family = _family(parser)
    _take_iid(parser)
    statement = Statement("law", at, (*variables, family), span=facts.span(parser))
    _take_iid(parser)
    return [statement, *facts.facts(parser)] if parser.take(",") or parser.take_word("with", "where") else [statement]


def _take_iid(parser: Parser) -> None:
    ahead = parser.token.kind in (",", "^", "_")
    if parser.peek(ahead).text.lower() in ("iid", "independent", "independently"):
        parser.at += ahead + 1


def _family(parser: Parser) -> Call:
    if [parser.peek(k).text for k in range(3)] == ["chi", "^", "2"]:
        parser.tokens[parser.at : parser.at + 3] = [parser.token._replace(text="chi2")]
    if parser.token.kind != "word":
        raise parser.expected("a family, as in Normal(mu, sigma^2)")
    family = calls.family(parser, parser.advance())
    if family.name in ("density", "pmf"):
        return Call(family.name, (parser.numeric(family.args[0]), *_support(family.args[1:])))
    return family


def _support(conditions: tuple[Node, ...]) -> tuple[Node, ...]:
    """`x = 0, 1, 2, ...` is one set."""
    match conditions:
        case (Rel((variable, first), ("=",)), *rest) if rest and not any(isinstance(each, Rel) for each in rest):
            return (relation(variable, "in", Group("{}", (first, *rest))),)
    return conditions
