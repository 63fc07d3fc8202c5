"""Laws that a statement ties together, of which the means and variances may be all that a query needs."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

from symbayes.derivation.builder import Builder, NoAnswer
from symbayes.derivation.context import Context
from symbayes.derivation.result import Solution, Status
from symbayes.derivation.step import Step
from symbayes.distributions.moments import operate
from symbayes.distributions.space import space_of
from symbayes.model.problem import Find, Problem, Structure
from symbayes.syntax.chances import both, operators
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Name, Operator, equal
from symbayes.syntax.walk import names


def by_two_moments(problem: Problem, goal: Find, solve: Callable[[Problem, Find], Solution]) -> Solution | None:
    """Solves with only the mean and variance of each law. What those settle the laws settle; nothing else counts."""
    table, laws = problem.symbols, problem.symbols.laws
    is_of_moments = all(each.name != "P" for root in (goal.asked, *problem.facts) for each in operators(root))
    are_plain = all(isinstance(law.subject, Name) and not table.parents(law.names[0]) for law in laws)
    if not (table.ties and is_of_moments and are_plain):
        return None
    work = Builder(Context(problem))
    moments = [Operator(name, law.variables) for law in laws for name in ("E", "Var")]
    try:
        facts = [equal(each, operate(work, each, space_of(work.context))) for each in moments]
    except NoAnswer:
        return None
    pairs = combinations((law.variable for law in laws), 2)
    untied = (Structure("independent", pair) for pair in pairs if not table.are_tied(*names(*pair)))
    ranges = (each for law in laws for each in law.ranges if not table.random_in(each))
    relaxed = replace(problem, laws=(), structures=(*problem.structures, *untied))
    found = solve(replace(relaxed, facts=(*problem.facts, *facts, *ranges)), goal)
    (result,) = found.results
    if result.status not in (Status.DETERMINED, Status.INCONSISTENT):
        return None
    result = replace(result, conditions=(*work.conditions(), *result.conditions))
    first = Step(say("The laws give the means and variances."), both(facts), work.conditions(), steps=tuple(work.steps))
    return replace(found, results=(result,), steps=(first, *found.steps))
