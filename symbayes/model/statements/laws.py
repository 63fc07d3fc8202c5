"""`x[i] ~ Normal(mu, sigma^2)`, with the many ways to say that it is an independent sample."""

from itertools import pairwise

from symbayes.model.families.law import TYPED
from symbayes.model.families.tables import is_table
from symbayes.model.statements import clauses, facts
from symbayes.model.statements.record import Statement
from symbayes.syntax.reading import atoms, calls
from symbayes.syntax.reading.cursor import Cursor
from symbayes.syntax.reading.drafts import Gather, Subscript, bases
from symbayes.syntax.reading.missing import cannot, missing
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.reading.tokens import Token
from symbayes.syntax.tree import TWO, Call, Group, Indexed, Logic, Name, Node, Num, Operator, Rel, relation
from symbayes.syntax.walk import is_hat, substitute, walk

_BEFORE_OPERAND = frozenset({",", "and", "or", "given"})
_INDEPENDENT = ("iid", "ind", "indep", "independent", "independently")


def is_law(parser: Cursor) -> bool:
    """`~` is also `not`, but never after an operand."""
    pairs = pairwise(parser.level())
    return any(sign.kind in ("~", "above") and _BEFORE_OPERAND.isdisjoint(before[:2]) for before, sign in pairs)


def law(parser: Parser) -> list[Statement]:
    first, at = parser.token, parser.token.start
    variables = parser.items()
    if len(variables) == 1 and isinstance(variables[0], Group):
        variables = list(variables[0].items)
    bar = parser.token
    given = parser.items() if parser.take("|", "given") else []
    parser.take_word("are")
    is_sample = _take_iid(parser)
    if parser.take("above"):
        parser.expect("{")
        is_sample = _take_iid(parser)
        if not parser.take("}"):
            raise parser.expected("iid above the ~")
        parser.take("{")
    parser.expect("~")
    parser.take("}")
    is_sample |= _take_iid(parser)
    written = _given(parser, bar, family(parser), given)
    assert isinstance(written, Call)
    is_sample |= _take_iid(parser)
    collected = clauses.clauses(parser)
    if (_take_iid(parser) or is_sample) and len(variables) == 1 and isinstance(variables[0], Name):
        variables = [Indexed(variables[0].id, Name("i"))]
    span = facts.span(parser)
    _take_iid(parser)
    if written.name not in (*TYPED, "any") and any(_rests_on(written, each) for each in variables):
        raise parser.error("no law can rest on the variable itself. Use another name, or an earlier index.", first)
    statement = Statement("law", at, (*variables, written), (*collected, *clauses.clauses(parser)), span)
    if parser.peek(2).kind == "word" and (message := missing(parser.peek().text)) and parser.take(","):
        raise parser.error(message)
    return [statement, *facts.facts(parser)] if parser.take(",") or parser.take_word("with", "where") else [statement]


def _rests_on(part: Node, variable: Node) -> bool:
    """On its value, or on its whole sample. The y in sigma_y or in hat(y) is part of another name."""
    whole = Name(variable.base) if isinstance(variable, Indexed) else None
    if part in (variable, whole):
        return True
    is_apart = isinstance(part, Subscript | Operator) or is_hat(part) or (isinstance(part, Gather) and not whole)
    return not is_apart and any(_rests_on(child, variable) for child in part.children())


def _take_iid(parser: Parser) -> bool:
    """Whether `iid` came next. `independent` and its kin are taken too, but go without saying."""
    ahead = parser.token.kind in (",", "^", "_")
    word = parser.peek(ahead).text.lower()
    if word in _INDEPENDENT:
        parser.at += ahead + 1
    return word == "iid"


def _given(parser: Parser, bar: Token, family: Node, given: list[Node]) -> Node:
    """In `Y | X ~ Normal(X, 1)` the family says it all. In `Y | X = x ~ Normal(x, 1)`, x stands for X."""
    for condition in (each for each in given if isinstance(each, Rel | Logic)):
        match condition:
            case Rel((variable, value), ("=",)) if not isinstance(value, Num) and value in walk(family):
                family = substitute(family, {value: variable})
            case _:
                raise parser.error(cannot("give a law case by case", "Y ~ Normal(a if Z = 1 else b, 1)"), bar)
    if given and bases(family).isdisjoint(bases(*given)):
        raise parser.error(
            "this law does not depend on what follows the bar. Leave that out, or find Posterior(...).", bar
        )
    return family


def family(parser: Parser) -> Call:
    """Also `χ²(k)`, and `χ²_k`, `t_k` and `F_{a, b}` with no brackets."""
    if parser.take_word("chi"):
        below = atoms.script(parser) if parser.take("_") else None
        if not (parser.take("^") and atoms.argument(parser) == TWO):
            raise parser.expected("a family such as ChiSquared(k)")
        return Call("ChiSquared", (below,) if below else _degrees(parser))
    if parser.token.text == "t" and parser.take_word("t"):
        return Call("StudentT", _degrees(parser))
    if (parser.token.text, parser.peek().kind, parser.peek(2).kind) == ("F", "_", "{"):
        parser.at += 2
        return Call("F", tuple(calls.arguments(parser)))
    if parser.token.kind != "word":
        raise parser.expected("a family, as in Normal(mu, sigma^2)")
    family = calls.family(parser, parser.advance())
    if family.name in TYPED and not is_table(family):
        return Call(family.name, (parser.numeric(family.args[0]), *_support(family.args[1:])))
    for arg in family.args:
        if isinstance(arg, Rel | Logic):
            raise parser.error("an argument's name is one word, as in Normal(mu, var=4).", parser.peek(-1))
    return family


def _degrees(parser: Parser) -> tuple[Node, ...]:
    if parser.take("_"):
        return (atoms.script(parser),)
    if parser.token.kind != "(":
        raise parser.expected("the degrees of freedom in brackets")
    return tuple(calls.arguments(parser, keywords=True))


def _support(conditions: tuple[Node, ...]) -> tuple[Node, ...]:
    """`x = 0, 1, 2, ...` is one set."""
    match conditions:
        case (Rel((variable, first), ("=",)), *rest) if rest and not any(isinstance(each, Rel) for each in rest):
            return (relation(variable, "in", Group("{}", (first, *rest))),)
    return conditions
