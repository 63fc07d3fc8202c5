"""Rows that say nothing, such as one with no exposure and no events.

A derivation may ask for `t[i] > 0` only to take its logarithm. `evaluate` derives again where that fails, which
exported code and an accumulator cannot do, so they are given the weaker condition under which the same formula holds.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from symbayes.algebra.bridge import Expr, to_sympy
from symbayes.model.problem import Problem
from symbayes.numeric.tasks import Task, exposed
from symbayes.syntax.tree import ZERO, Indexed, Mul, Node, Reduction, Rel, relation
from symbayes.syntax.walk import mentions, names, outermost, substitute, substitute_everywhere, without_aliases


def allowing_idle_rows(problem: Problem, task: Task) -> Task:
    """A row may break `u > 0` if its likelihood is then 1, and it adds nothing to any sum of the result."""
    model = problem.model
    if model is None or task.search or model.likelihoods or len(model.observations) != 1:
        return task
    (law,) = model.observations
    if not (law.discrete and law.span and law.density and law.variables[1:] == ()):
        return task
    (count,), span, density = law.variables, law.span, law.density
    formulas = [*map(without_aliases, task.formulas)]
    sums = [part for formula in formulas for part in outermost(formula, (Reduction,)) if isinstance(part, Reduction)]
    rest = (substitute(formula, dict.fromkeys(sums, ZERO)) for formula in formulas)
    if any(each.op != "sum" or each.span != span for each in sums) or any(mentions(each, names(span)) for each in rest):
        return task

    def is_idle(factor: Node) -> bool:
        row = {factor: ZERO, count: ZERO}
        terms = (each.body for each in sums)
        return isinstance(factor, Indexed) and _at(density, row) == 1 and all(_at(each, row) == 0 for each in terms)

    def weakened(condition: Node) -> Iterator[Node]:
        match without_aliases(condition):
            case Rel((u, zero), (">",)) if zero == ZERO and all(
                map(is_idle, u.factors if isinstance(u, Mul) else (u,))
            ):
                yield relation(u, ">=", 0)
                if exposed(u, count) not in task.facts:
                    yield exposed(u, count)
                yield relation(Reduction("sum", u, span), ">", 0)
            case _:
                yield condition

    return replace(task, conditions=tuple(each for condition in task.conditions for each in weakened(condition)))


def _at(formula: Node, row: Mapping[Node, Node]) -> Expr:
    return to_sympy(substitute_everywhere(without_aliases(formula), row))
