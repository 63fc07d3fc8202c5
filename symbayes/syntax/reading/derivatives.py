"""Derivatives in Leibniz's notation, `dℓ/dθ`, `∂²ℓ/∂θ²` and `\\frac{d}{d\\theta} f`, and as `diff(f, x)`."""

from __future__ import annotations

from itertools import combinations_with_replacement, groupby
from typing import TYPE_CHECKING

from symbayes.syntax.reading import atoms
from symbayes.syntax.reading.drafts import Subscript
from symbayes.syntax.reading.tokens import OPENING, Token
from symbayes.syntax.reading.usage import after_operand
from symbayes.syntax.tree import ONE, TWO, Call, Derivative, Group, Mul, Name, Node, Pow, node
from symbayes.syntax.walk import literal, names, without_hats

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser


def starts_here(parser: Parser) -> bool:
    """Whether the `∂`, fraction or bracket at hand opens a derivative. A bracket does if it holds only `d/dx`."""
    ahead = int(parser.token.kind == "(")
    if parser.peek(ahead).kind == "frac":
        ahead += 1 + (parser.peek(ahead + 1).kind == "{")
    if parser.peek(ahead).kind != "∂" or parser.token.kind != "(":
        return parser.peek(ahead).kind == "∂"
    inside = parser.tokens[parser.at : after_operand(parser.tokens, parser.at)]
    return sum(token.kind in ("word", "∂") for token in inside) == 2 * sum(token.kind == "∂" for token in inside) - 1


def derivative(parser: Parser) -> Node:
    first = parser.token
    enclosing = parser.advance() if first.kind == "(" else None
    is_fraction = parser.take("frac")
    braced = is_fraction and parser.take("{")
    parser.expect("∂")
    is_second = parser.take("^")
    if is_second and atoms.argument(parser) != TWO:
        raise parser.error("only first and second derivatives are read.", first)
    is_bare = parser.token.kind in ("/", "}") or (is_fraction and not braced)
    operand = None if is_bare else parser.term(divide=False)
    if braced or not is_fraction:
        parser.expect("}" if braced else "/", "dL/dtheta")
    bracket = parser.advance() if parser.token.kind in ("(", "{") else None
    variables: list[Node] = []
    while len(variables) <= is_second and parser.take("∂"):
        variables.append(parser.postfixed(atoms.atom(parser, is_exponent=True)))
    for opening in filter(None, (bracket, enclosing)):
        parser.close(opening)
    if is_second and len(variables) == 1 and isinstance(square := variables[0], Pow) and square.exponent == TWO:
        variables = [square.base, square.base]
    if len(variables) != 1 + is_second or not all(map(_is_variable, variables)):
        raise parser.error("expected a derivative such as dL/dtheta or d^2L/dtheta^2.", first)
    return _in_turn(parser.numeric(operand or _operand(parser)), variables)


def _operand(parser: Parser) -> Node:
    """The product that follows. In `d/dx (f) g` the derivative may as well end with the bracket."""
    first, end = parser.token, after_operand(parser.tokens, parser.at)
    operand = parser.term()
    is_followed = first.kind in OPENING and parser.at > end and parser.tokens[end].kind not in ("^", "(")
    has_another = isinstance(operand, Mul) and any(isinstance(factor, Derivative) for factor in operand.factors)
    if (is_followed or has_another) and not parser.scope.closed:
        raise parser.error("say how far this derivative reaches, as in diff(f*g, x) or diff(f, x)*g.", first)
    return operand


def called(parser: Parser, token: Token, args: list[Node]) -> Node:
    """`diff(f, x)`, `diff(f, x, y)` or `diff(f, x, 2)`."""
    of, *variables = args
    if len(variables) == 2 and variables[1] in (ONE, TWO, node(3), node(4)):
        variables = variables[:1] * int(literal(variables[1]) or 0)
    if not variables or not all(map(_is_variable, variables)):
        raise parser.error(f"expected a formula and a name, as in {token.text}(x^2, x).", token)
    return _in_turn(parser.numeric(of), variables)


def of_several(parser: Parser, token: Token, function: str, args: list[Node]) -> Node:
    """`Gradient(f, x, y)` or `Hessian(f, (x, y))`. Of names alone they are the log-likelihood's, as `Score` is."""
    defined = {
        tokens[at - 1].text
        for tokens in parser.usage.statements
        for at, each in enumerate(tokens)
        if each.kind == "=" and (at == 1 or tokens[at - 2].text == "let")
    }
    if (
        all(_is_variable(without_hats(arg)) for arg in args)
        and len(set(names(*args))) == len(args)
        and defined.isdisjoint(names(args[0]))
    ):
        return Call("Score" if function == "Gradient" else "LogLikelihoodHessian", tuple(args))
    of, variables = (
        parser.numeric(args[0]),
        [each for arg in args[1:] for each in (arg.items if isinstance(arg, Group) else (arg,))],
    )
    if not variables or not all(map(_is_variable, variables)):
        raise parser.error(f"expected a formula and its variables, as in {token.text}(x^2*y, x, y).", token)
    if not variables[1:]:
        return Derivative(of, variables[0], 1 if function == "Gradient" else 2)
    if function == "Gradient":
        return Group("()", tuple(Derivative(of, each) for each in variables))
    return Group("()", tuple(_in_turn(of, [*pair]) for pair in combinations_with_replacement(variables, 2)))


def _in_turn(of: Node, variables: list[Node]) -> Node:
    for variable, run in groupby(variables):
        of = Derivative(of, variable, len(list(run)))
    return of


def _is_variable(part: Node) -> bool:
    return isinstance(part.base if isinstance(part, Pow) and part.exponent == TWO else part, Name | Subscript)
