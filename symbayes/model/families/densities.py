"""A law's density and support, and sums and integrals against it, by evaluation alone."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise

from symbayes.model.families.law import Law
from symbayes.syntax.evaluation import MP, Environment, Number, Undefined, Unevaluable, holds, real, value
from symbayes.syntax.evaluation.calculus import integral, series
from symbayes.syntax.evaluation.evaluator import at, kinks
from symbayes.syntax.evaluation.functions import FUNCTIONS, ranked
from symbayes.syntax.evaluation.numbers import ZERO, product, total
from symbayes.syntax.relations import closed
from symbayes.syntax.tree import INFINITY, Choice, IndexRange, Logic, Name, Node, Reduction, Rel, node
from symbayes.syntax.walk import mentions, names, substitute


def on_support(law: Law) -> Node:
    """The density, and zero outside the support, whose end points count as inside."""
    if law.density is None:
        raise Unevaluable("a law with no density")
    bounds = (*map(closed, law.support), *law.wholeness)
    return Choice(law.density, Logic("and", bounds), node(0)) if bounds else law.density


def total_of(law: Law) -> Node | None:
    """The sum or integral of the density of one variable, where its support is a plain interval."""
    variable, ends = law.variable, {"<": INFINITY, ">": -INFINITY}
    for fact in law.support:
        if not (isinstance(fact, Rel) and variable in fact.terms and fact.ops[0][0] in ends):
            return None
        is_left = fact.terms[0] == variable
        ends["<" if (fact.ops[0][0] == "<") == is_left else ">"] = fact.terms[is_left]
    if law.density is None or law.variables[1:] or len(law.support) > 2:
        return None
    body = substitute(law.density, {variable: Name("the point")})
    return Reduction("sum" if law.discrete else "integral", body, IndexRange("the point", ends[">"], ends["<"]))


def pieces(variable: Node, support: Sequence[Node], env: Environment) -> list[tuple[Number, Number]]:
    """The intervals of `variable` on which `support` holds, as far as its ends solve linear equations."""
    relations = [fact for fact in support if isinstance(fact, Rel) and mentions(fact, names(variable))]
    ends = [-MP.inf, *ranked([ZERO, *kinks(variable, relations, env)]), MP.inf]
    found: list[tuple[Number, Number]] = []
    for low, high in pairwise(ends):
        inside = high - 1 if low == -MP.inf else low + 1 if high == MP.inf else (real(low) + real(high)) / 2
        if real(low) < real(high) and _allows(relations, variable, inside, env):
            found.append((found.pop()[0] if found and found[-1][1] == low else low, high))
    return found or [(end, end) for end in ends[1:-1] if _allows(relations, variable, end, env)][:1]


def summed(term: Callable[[Number], Number], low: Number, high: Number) -> Number:
    """Over the integers from `low` to `high`, either of which may be infinite."""
    if low == -MP.inf:
        top = Fraction(-1) if high == MP.inf else FUNCTIONS["floor"](high)
        return total((series(lambda k: term(-k), -int(top)), series(term, 0) if high == MP.inf else ZERO))
    first = int(FUNCTIONS["ceil"](low))
    if high == MP.inf:
        return series(term, first)
    return total(term(Fraction(k)) for k in range(first, int(FUNCTIONS["floor"](high)) + 1))


def against(
    density: Node,
    variable: Node,
    support: Sequence[Node],
    function: Callable[[Environment], Number],
    env: Environment,
    *,
    discrete: bool = False,
    rough: Sequence[Node] = (),
) -> Number:
    """The sum or integral over `variable` of `function` times `density`. `rough` are formulas with kinks in it."""

    def term(point: Number) -> Number:
        there = at(variable, point, env)
        weight = value(density, there)
        return product((weight, function(there))) if weight else ZERO

    intervals = pieces(variable, support, env)
    if not intervals:
        raise Unevaluable("a support with no interior")
    if discrete:
        return total(summed(term, low, high) for low, high in intervals)
    breaks = kinks(variable, (density, *rough), env)
    return total(integral(term, low, high, breaks) for low, high in intervals)


def _allows(relations: Sequence[Node], variable: Node, point: Number, env: Environment) -> bool:
    try:
        there = at(variable, point, env)
    except Undefined:
        return False
    return all(holds(relation, there) for relation in relations)
