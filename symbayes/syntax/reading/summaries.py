"""Summaries of a law. All but the quantiles and the mode are short for formulas in E and Var, and are written out."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from symbayes.syntax.matrices import transpose
from symbayes.syntax.reading import atoms
from symbayes.syntax.reading.tokens import Token
from symbayes.syntax.reading.usage import decorated
from symbayes.syntax.tree import ONE, Logic, Node, Operator, Pow, Rel, call, node
from symbayes.syntax.walk import literal

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser

_AT_A_POINT = {"MGF": "t", "PGF": "s", "CGF": "t", "Quantile": "0.9"}  # with an example of the point
_LETTERS = {"M": "MGF", "G": "PGF", "K": "CGF"}
NAMES = frozenset({*_AT_A_POINT, "Skewness", "Kurtosis", "IQR"})


def meant(parser: Parser, function: str) -> str:
    """A median is a sample's or a variable's, and a quantile a family's or a variable's, in either letter case.

    Where the brackets do not tell a sample from a variable, the resolver does.
    """
    if function in ("median", "Median"):
        kinds = [each.kind for each in parser.level(1)]
        is_conditional = kinds.count("|") % 2 or "given" in kinds
        is_of_variable = parser.peek().text == "hat" or (function == "Median" and not parser.peek().text.islower())
        return "Median" if is_conditional or is_of_variable else "median"
    if function in ("quantile", "Quantile"):
        first, is_call = parser.peek().text, parser.peek(2).kind in ("(", "{", "\\{")
        return "quantile" if is_call and first.lower() in parser.scope.families and first != "exp" else "Quantile"
    return function


def subscripted(parser: Parser, token: Token) -> Node | None:
    """`M_X(t)`, `G_X(s)` and `K_{X + Y}(t)`, from the subscript on."""
    if token.text not in _LETTERS or parser.token.kind != "_":
        return None
    name, end = decorated(parser.tokens, parser.at - 1)
    variable, after = name[2:].lstrip("{"), parser.tokens[end]
    if (
        after.kind != "("
        or after.apart
        or not variable[:1].isupper()
        or name in parser.usage
        or name in parser.scope.names
    ):
        return None
    parser.advance()
    of = atoms.bracketed(parser) if parser.token.kind == "{" else atoms.script(parser)
    return written_out(parser, token, _LETTERS[token.text], (of, atoms.bracketed(parser)), ())


def with_point(name: str, args: list[Node], given: list[Node]) -> tuple[list[Node], list[Node]]:
    """The point may come last, as in `MGF(X | Y, t)`."""
    is_last = name in _AT_A_POINT and len(args) == 1 and given[1:] and not isinstance(given[-1], Rel | Logic)
    return ([*args, given[-1]], given[:-1]) if is_last else (args, given)


def written_out(parser: Parser, token: Token, name: str, args: tuple[Node, ...], given: tuple[Node, ...]) -> Node:
    has_point = name in _AT_A_POINT
    if len(args) != 1 + has_point:
        example = f"{name}(X, {_AT_A_POINT[name]})" if has_point else f"{name}(X)"
        raise parser.error(
            f"{token.text} takes {'2 arguments' if has_point else '1 argument'}, as in {example}.", token
        )
    of, point = parser.numeric(args[0]), parser.numeric(args[-1])
    operator = partial(Operator, given=given)
    match name:
        case "MGF" | "CGF":
            weights = point if parser.scope.shapes is None else transpose(point)
            generating = operator("E", (call("exp", weights * of),))
            return generating if name == "MGF" else call("log", generating)
        case "PGF":
            return operator("E", (Pow(point, of),))
        case "IQR":
            return operator("Quantile", (of, node(3) / 4)) - operator("Quantile", (of, ONE / 4))
        case "Quantile":
            if (level := literal(point)) is not None and not 0 < level < 1:
                raise parser.error("a quantile's level lies strictly between 0 and 1, as in 0.9 or 90%.", token)
            return operator(name, (of, point))
    order, power = (3, node(3) / 2) if name == "Skewness" else (4, node(2))
    return operator("E", ((of - operator("E", (of,))) ** order,)) / Pow(operator("Var", (of,)), power)
