"""Polynomials in the elements of arrays."""

from symbayes.algebra.arranging import NotExpressible
from symbayes.algebra.deltas import delta
from symbayes.model.plates.indices import put
from symbayes.syntax.tree import ONE, ZERO, Add, Div, Indexed, Mul, Name, Neg, Node, Pow, Reduction, add, multiply
from symbayes.syntax.walk import literal, mentions, names, rewrite, without_aliases


def slope_in_element(formula: Node, member: Node) -> Node:
    """The derivative of a polynomial in one element. Its sums must not use that element's letters."""
    match formula:
        case _ if not mentions(formula, names(member)[:1]):
            return ZERO
        case Name():
            return ONE
        case Indexed() if isinstance(member, Indexed):
            return multiply(map(delta, formula.indices, member.indices))
        case Add() | Neg():
            return formula.map(lambda each: slope_in_element(each, member))
        case Mul(parts):
            places = (at for at, each in enumerate(parts) if mentions(each, names(member)[:1]))
            return add(multiply((*parts[:at], slope_in_element(parts[at], member), *parts[at + 1 :])) for at in places)
        case Div(top, bottom) if not mentions(bottom, names(member)[:1]):
            return slope_in_element(top, member) / bottom
        case Pow(base, power) if literal(power) in (1, 2):
            return (2 * base if literal(power) == 2 else ONE) * slope_in_element(base, member)
        case Reduction("sum" | "mean" as op, body, span):
            return Reduction(op, slope_in_element(body, member), span)
    raise NotExpressible("It is no polynomial in the element.")


def at_indices(formula: Node, member: Node, other: Node) -> Node:
    """With the indices of `other` for the letters of `member`."""
    return put(formula, dict(zip(names(member)[1:], getattr(other, "indices", ()), strict=True)))


def with_members(formula: Node, values: dict[Node, Node]) -> Node:
    """With each value put in for its member, such as `a[k]`, at whatever indices that stands."""
    members = {names(each)[0]: each for each in values}

    def valued(part: Node) -> Node:
        member = members.get(names(part)[0]) if isinstance(part, Name | Indexed) else None
        return at_indices(values[member], member, part) if member else part

    return rewrite(without_aliases(formula), valued)
