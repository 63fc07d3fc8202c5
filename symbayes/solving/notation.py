"""Puts back the notation that engines do not see: the bars of a count |T|, and x̄ for a sample of stated size."""

from typing import TypeVar

from symbayes.model.problem import Problem
from symbayes.syntax.records import with_formulas
from symbayes.syntax.tree import Alias, Indexed, Name, Node, Reduction, call
from symbayes.syntax.walk import literal, substitute

T = TypeVar("T")


def in_users_notation(record: T, problem: Problem) -> T:
    scope = problem.scope
    usual: dict[Node, Node] = {Name(name): Alias(call("abs", Name(name)), Name(name)) for name in scope.counts}
    for name, span in () if problem.plates or problem.matrices else scope.samples.items():
        if literal(span.high) is not None and f"{name}bar" not in scope.names:
            mean = Reduction("mean", Indexed(name, Name(span.index)), span)
            usual[mean] = Alias(Name(f"{name}bar"), mean)
    return with_formulas(record, lambda formula: substitute(formula, usual)) if usual else record
