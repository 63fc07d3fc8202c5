"""P, E, Var and their kin: with brackets, with none as in `E X^2`, and decorated as in `E_θ[X]` and `F_X(1)`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from symbayes.syntax.reading import atoms, summaries
from symbayes.syntax.reading.drafts import DOTS, Gather, Superscript, bases
from symbayes.syntax.reading.events import EVENTS_ONLY, as_event, is_event, may_be_true
from symbayes.syntax.reading.tokens import OPENING, Token
from symbayes.syntax.tree import (
    Add,
    Div,
    Group,
    Logic,
    Mul,
    Neg,
    Node,
    Num,
    Operator,
    Pow,
    Rel,
    call,
    multiply,
    relation,
)
from symbayes.syntax.vocabulary import OPERATORS
from symbayes.syntax.walk import is_hat, walk

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

NAMES = frozenset({*OPERATORS, "SD", "Corr", *summaries.NAMES}) - {"Limit"}
OF_ONE_VARIABLE = frozenset({"E", "Var", "SD"})
OF_A_LAW = {"F": ("P", "<="), "f": ("pdf", "="), "p": ("P", "="), "P": ("P", "=")}  # F_X(x) is P(X <= x)


def operator(parser: Parser, token: Token, name: str) -> Node:
    """What follows the operator's name: a subscript, a power, and its arguments."""
    exponent, held = None, []
    while parser.token.kind in ("_", "^"):
        if parser.advance().kind == "_":
            held = _held_fixed(parser, token)
        elif not isinstance(exponent := atoms.argument(parser), Num):
            raise parser.error(f"type this power after the brackets, as in {token.text}(...)^k.", token)
    is_bracketed = parser.token.kind in OPENING
    args, given = _in_brackets(parser, token, name) if is_bracketed else ([_bare_operand(parser, token)], [])
    node = _built(parser, token, name, tuple(args), (*given, *held))
    return node if exponent is None else Pow(node, exponent)


def _built(parser: Parser, token: Token, name: str, args: tuple[Node, ...], given: tuple[Node, ...]) -> Node:
    if name in ("P", "pdf", "ML", "MAP"):
        return Operator(name, args, given)
    if name in summaries.NAMES:
        return summaries.written_out(parser, token, name, args, given)
    is_of_vector = name == "Cov" and parser.scope.shapes is not None and len(args) == 1
    count = 2 if name in ("Cov", "Corr") and not is_of_vector else 1
    if len(args) != count or DOTS in args:
        raise parser.error(f"{token.text} takes {count} argument{'s' * (count > 1)}, not {len(args)}.", token)
    variances = [Operator("Var", (parser.numeric(arg),), given) for arg in args]
    if name == "SD":
        return call("sqrt", variances[0])
    if name == "Corr":
        return Operator("Cov", args, given) / call("sqrt", multiply(variances))
    return Operator(name, args, given)


def _held_fixed(parser: Parser, token: Token) -> list[Node]:
    below = atoms.bracketed(parser) if parser.token.kind == "{" else atoms.script(parser)
    return _settings(parser, token, below.items if isinstance(below, Group) else (below,))


def _settings(parser: Parser, token: Token, parts: Iterable[Node]) -> list[Node]:
    """Of parameters that are held fixed, `θ` goes without saying and `θ = 1` is a condition."""
    settings: list[Node] = []
    for part in parts:
        if isinstance(part, Rel) and part.ops == ("=",):
            settings.append(part)
            part = part.terms[0]
        parser.pass_over("parameter", token, part)
    return settings


def _in_brackets(parser: Parser, token: Token, name: str) -> tuple[list[Node], list[Node]]:
    is_round = parser.token.kind == "("
    with parser.brackets(stop_words=frozenset()):
        if name == "P" and parser.token.kind in ("+", "-") and parser.peek().kind in ("|", ")"):
            raise parser.error("give this event a name, such as Pos.")
        args, bar = parser.items(), parser.token
        has_bar = parser.take("|", "given", ";")
        parser.take_word("that")
        given = parser.items() if has_bar else []
    if name == "P" and parser.scope.closed and not has_bar and isinstance(slashed := args[-1], Div):  # P(A/B)
        args[-1], *given = slashed.children()
    if bar.kind == ";" and not parser.scope.closed:
        given = _settings(parser, bar, given)
    if name == "E" and is_round and parser.token.kind == "^" and isinstance(args[0], Add):
        if not parser.scope.closed:
            raise parser.two_readings("E[(...)^2]", "E[...]^2", token)
        if parser.turns("type E[(X - c)^2] or (E[X - c])^2"):
            args[0] = parser.power(args[0])
    if name in ("P", "ML", "MAP"):
        return [_event(parser, token, arg) for arg in args], [_event(parser, token, each) for each in given]
    args, given = summaries.with_point(name, args, given)
    variables = {name.rstrip("0123456789") for name in bases(*args)} if given else set()
    return args, [each if variables & bases(each) else _event(parser, token, each, False) for each in given]


def _event(parser: Parser, token: Token, typed: Node, is_needed: bool = True) -> Node:
    event = as_event(typed)
    if event != typed:
        parser.pass_over("event", token, typed)
    is_compound = isinstance(event, Rel | Logic) or (is_needed and isinstance(event, Add | Mul | Div | Neg))
    if parser.scope.closed and is_compound and not may_be_true(event):
        raise parser.error(EVENTS_ONLY, token)
    if not (parser.scope.closed or is_event(event)):
        if isinstance(event, Rel | Logic | Num):
            raise parser.error(EVENTS_ONLY, token)
        if is_needed:
            parser.pass_over("table", token, event)
    return event


def _bare_operand(parser: Parser, token: Token) -> Node:
    """`E X Y` takes the whole product, as far as the next function or operator."""
    first, factors = parser.token, [parser.numeric(parser.factor())]
    while parser.starts_factor() and not parser.starts_operator():
        factors.append(parser.numeric(parser.juxtaposed_factor()))
    operand, typed = multiply(factors), parser.since(first)
    is_statistic = any(isinstance(part, Gather | Superscript) or is_hat(part) for part in walk(operand))
    if token.text == "E" and not (is_statistic or "_" in typed or "[" in typed or typed != typed.lower()):
        raise parser.two_readings(f"E[{typed}]", f"E*{typed}", token)
    if parser.token.kind in ("*", "/") and parser.peek().kind != "number" and not parser.starts_operator(1):
        sign = parser.token.kind
        raise parser.two_readings(f"{token.text}[{typed}]{sign}...", f"{token.text}[{typed}{sign}...]")
    return operand


def of_a_law(parser: Parser, token: Token) -> Node:
    """`F_X(1)`, `p_X(k)` and `f_{X|Y}(x|y)`, from the subscript on."""
    name, op = OF_A_LAW[token.text]
    parser.advance()
    variables = _either_side(parser) if parser.token.kind == "{" else ([atoms.script(parser)], [])
    if parser.token.kind == "^":
        raise parser.error("type a quantile as quantile(Normal(0, 1), q), and a power after the brackets.")
    values = _either_side(parser)
    parser.pass_over("point", token, *values[0], *values[1])
    if (name, op) == ("P", "="):
        parser.pass_over("mass", token, *variables[0])
    if list(map(len, variables)) != list(map(len, values)):
        raise parser.error("give one value for each variable, as in f_{X|Y}(x|y).", token)
    args, given = (
        tuple(relation(variable, sign, parser.numeric(value)) for variable, value in zip(*side, strict=True))
        for sign, *side in zip((op, "="), variables, values, strict=True)
    )
    return Operator(name, args, given)


def _either_side(parser: Parser) -> tuple[list[Node], list[Node]]:
    with parser.brackets():
        items = parser.items()
        return items, parser.items() if parser.take("|", "given") else []
