"""An interval for one unknown, carried over to a function of it."""

import sympy

from symbayes.algebra.bridge import Expr, opaque, to_sympy
from symbayes.algebra.derivatives import jumps
from symbayes.algebra.factoring import factored
from symbayes.algebra.intervals import Range, as_symbol, inside
from symbayes.algebra.roots import domain_of
from symbayes.algebra.signs import Facts, holds, sign
from symbayes.derivation.builder import Builder, unsolved
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Choice, Node


def is_unbroken(function: Expr, x: Expr, facts: Facts) -> bool:
    """Whether it is defined, with no jump or pole, on the whole range of x."""
    needs = (fact for fact in domain_of(function) if fact.expr.has(x))
    return not jumps(function, x) and all(sign(f.expr, facts).side if f.op == "!=" else holds(f, facts) for f in needs)


def direction(function: Expr, x: Expr, facts: Facts) -> int:
    """1 if it rises with x, -1 if it falls, and 0 if neither was shown."""
    if not is_unbroken(function, x, facts):
        return 0
    return sign(function.diff(x), facts).side or sign(factored(function.diff(x)), facts).side


def carried_over(
    work: Builder, target: Node, unknown: Node, where: Range, ends: tuple[Node, Node], facts: Facts
) -> tuple[Node, Node]:
    """`where` is the unknown's range."""
    x, function = as_symbol(unknown, to_sympy(target))
    if not (way := direction(function, x, inside(x, where, facts))):
        raise unsolved("{} was not shown to be monotone in {}.", target, unknown)

    def image(end: Node, side: int) -> Node:
        if isinstance(end, Choice) and to_sympy(end.otherwise) in (where.low, where.high):
            edge = sympy.limit(function, x, to_sympy(end.otherwise), "+" if side < 0 else "-")
            return Choice(image(end.then, side), end.condition, work.context.tree(edge))
        return work.context.tree(function.xreplace({x: to_sympy(end) if not work.search else opaque(end)}))

    work.step(say("{} is monotone in {}, so it carries the ends over.", target, unknown))
    low, high = (image(ends[0], -1), image(ends[1], 1))[::way]
    return low, high
