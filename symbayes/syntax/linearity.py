"""Linearity on the tree, for steps that keep the order and the brackets that were written."""

from collections.abc import Callable

from symbayes.syntax.tree import ONE, Add, Div, Mul, Neg, Node, multiply


def linear_terms(node: Node, varies: Callable[[Node], object]) -> list[tuple[Node, Node]]:
    """Pairs (constant, core) whose products add up to `node`. A constant term has the core 1.

    Products of varying things are not multiplied out.
    """
    if not varies(node):
        return [(node, ONE)]
    match node:
        case Add(terms):
            return [pair for term in terms for pair in linear_terms(term, varies)]
        case Neg(operand):
            return [(-scale, core) for scale, core in linear_terms(operand, varies)]
        case Div(top, bottom) if not varies(bottom):
            return [(scale / bottom, core) for scale, core in linear_terms(top, varies)]
        case Div(top, bottom):
            return [(scale, core / bottom) for scale, core in linear_terms(top, varies)]
        case Mul(factors):
            constant = [each for each in factors if not varies(each)]
            moving = [each for each in factors if varies(each)]
            inner = linear_terms(moving[0], varies) if len(moving) == 1 else [(ONE, multiply(moving))]
            return [(multiply((*constant, scale)), core) for scale, core in inner]
    return [(ONE, node)]
