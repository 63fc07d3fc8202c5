"""The mean or variance of a statistic such as F or R², which has no linear form but has a named law."""

from collections.abc import Callable
from dataclasses import replace

from symbayes.algebra.arranging import from_sympy
from symbayes.algebra.array_formulas import shortest
from symbayes.algebra.bridge import to_sympy
from symbayes.algebra.factoring import factored
from symbayes.derivation.builder import integrating, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.model.problem import Find
from symbayes.solving.plates.moments import element_mean
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Indexed, Name, Node, Operator, Reduction, equal
from symbayes.syntax.walk import walk

_OF_RATIOS = (("F", 2), ("Beta", 2), ("StudentT", 1))  # with their numbers of arguments


def is_plain_moment(asked: Node) -> bool:
    return isinstance(asked, Operator) and asked.name in ("E", "Var") and not asked.given


def by_named_law(goal: Find, find_law: Callable[[Find], Solution]) -> Solution:
    """Raises NoAnswer."""
    assert isinstance(goal.asked, Operator)
    with integrating(goal.asked):
        found = find_law(replace(goal, asked=Operator("Law", goal.asked.args)))
    (law,), x = found.results, Name("_statistic")
    if not isinstance(law.formula, Call) or (law.formula.name, len(law.formula.args)) not in _OF_RATIOS:
        raise unsolved("symbayes found no named law for {}.", goal.asked.args[0])
    value, needs = element_mean(x, x, law.formula, goal.asked.name)
    if not any(isinstance(part, Reduction | Indexed) for part in walk(value)):
        value = shortest(value, from_sympy(factored(to_sympy(value))))
    conditions = tuple(dict.fromkeys((*law.conditions, *needs)))
    last = Step(say("Take that moment of {}.", law.formula), equal(goal.asked, value))
    result = Result(goal.name, Status.DETERMINED, goal.asked, value, conditions)
    return Solution(say("{}", goal.asked), (result,), under(conditions, (*found.steps, last)))
