"""Derivatives in Leibniz's notation: `dℓ/dθ`, `∂²ℓ/∂θ²`, `\\frac{d}{d\\theta} f`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symbayes.syntax.reading import atoms
from symbayes.syntax.reading.drafts import Subscript
from symbayes.syntax.tree import TWO, Derivative, Name, Node, Pow

if TYPE_CHECKING:
    from symbayes.syntax.reading.parser import Parser


def derivative(parser: Parser) -> Node:
    first = parser.token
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
    bracket = parser.advance() if parser.token.kind in "({" else None
    variables: list[Node] = []
    while len(variables) <= is_second and parser.take("∂"):
        variables.append(parser.postfixed(atoms.atom(parser, is_exponent=True)))
    if bracket:
        parser.close(bracket)
    if is_second and len(variables) == 1 and isinstance(square := variables[0], Pow) and square.exponent == TWO:
        variables = [square.base, square.base]
    if len(variables) != 1 + is_second or not all(map(_is_variable, variables)):
        raise parser.error("expected a derivative such as dL/dtheta or d^2L/dtheta^2.", first)
    node = parser.numeric(operand or parser.term())
    if is_second and variables[0] == variables[1]:
        return Derivative(node, variables[0], 2)
    for variable in variables:
        node = Derivative(node, variable)
    return node


def _is_variable(node: Node) -> bool:
    return isinstance(node.base if isinstance(node, Pow) and node.exponent == TWO else node, Name | Subscript)
