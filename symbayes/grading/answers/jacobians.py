"""The usual slips in a change of variables, made on the problem at hand."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import sympy

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.algebra.roots import roots
from symbayes.algebra.signs import Facts
from symbayes.grading.answers.key import Key
from symbayes.model.families.densities import on_support
from symbayes.syntax.tree import Node, add, call, multiply
from symbayes.syntax.walk import mentions, names, substitute, without_aliases


@lru_cache(maxsize=64)
def jacobian_slips(key: Key) -> tuple[tuple[str, Node], ...]:
    """Each mistake with the density that it leads to, where there are as many new variables as old ones."""
    equations = [[without_aliases(key.problem.defined(side)) for side in each.terms] for each in key.events]
    used = names(*(formula for formula, _ in equations))
    laws = [law for law in key.problem.symbols.laws if not {*law.names}.isdisjoint(used)]
    old = [variable for law in laws for variable in law.variables]
    if len(old) != len(equations) or any(law.span or law.discrete or law.density is None for law in laws):
        return ()
    joint = multiply(map(on_support, laws))
    if mentions(joint, key.outcomes - {*used}):
        return ()
    sides = [(to_sympy(formula), to_sympy(point)) for formula, point in equations]
    terms = []
    for inverse in _inverses(sides, list(map(to_sympy, old)), key.reference(key.truth).facts):
        slopes = sympy.Matrix([inverse[to_sympy(each)] for each in old]).jacobian([point for _, point in sides])
        there = substitute(joint, {each: from_sympy(inverse[to_sympy(each)], key.problem.order) for each in old})
        terms.append((there, call("abs", from_sympy(slopes.det(), key.problem.order))))
    return (
        *(("one-branch", density * jacobian) for density, jacobian in terms if terms[1:]),
        ("no-jacobian", add(density for density, _ in terms)),
        ("inverted-jacobian", add(density / jacobian for density, jacobian in terms)),
    ) * bool(terms)


def _inverses(equations: Sequence[tuple[Expr, Expr]], old: Sequence[Expr], facts: Facts) -> Iterator[dict[Expr, Expr]]:
    """The old variables in the new, one equation at a time."""
    if not equations:
        yield {}
        return
    (formula, point), *rest = equations
    for x in (each for each in old if formula.has(each)):
        if found := roots(formula, point, x, facts):
            for root in found:
                later = [(sympy.cancel(each.xreplace({x: root})), value) for each, value in rest]
                for others in _inverses(later, [each for each in old if each != x], facts):
                    yield {x: root.xreplace(others), **others}
            return
