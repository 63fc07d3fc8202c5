"""Arithmetic on trees that leaves no needless number or sign, where the nodes' own operators keep all as written."""

from fractions import Fraction

from symbayes.syntax.tree import Add, IndexRange, Neg, Node, add, multiply, node
from symbayes.syntax.walk import literal


def plus(formula: Node, shift: int | Fraction) -> Node:
    """With the numbers among its terms added up."""
    terms = formula.terms if isinstance(formula, Add) else (formula,)
    number = shift + sum(literal(term) or 0 for term in terms)
    return add((*(term for term in terms if literal(term) is None), node(number)))


def count_of(span: IndexRange) -> Node:
    """How many indices a range has: n for 1..n, and T - 1 for 2..T."""
    low = literal(span.low)
    return span.high - span.low + 1 if low is None else plus(span.high, 1 - low)


def times(*factors: Node) -> Node:
    """With the factors' minus signs in front."""
    product = multiply(-each if isinstance(each, Neg) else each for each in factors)
    return -product if sum(isinstance(each, Neg) for each in factors) % 2 else product
