"""Laws that a statement ties together, of which the means and variances may be all that a query needs."""

from dataclasses import replace
from itertools import combinations

from symbayes.derivation.builder import Builder, NoAnswer
from symbayes.derivation.context import Context
from symbayes.derivation.result import Solution, Status
from symbayes.derivation.step import Step, under
from symbayes.distributions.moments import operate
from symbayes.distributions.space import space_of
from symbayes.model.problem import Find, Problem, Structure
from symbayes.probability.answering import solve
from symbayes.syntax.chances import operators
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Operator, equal
from symbayes.syntax.walk import names


def by_two_moments(problem: Problem, goal: Find) -> Solution | None:
    """Keeps only the mean and variance of each law. What those settle, the laws settle too; nothing else counts."""
    table, laws = problem.symbols, problem.symbols.laws
    is_of_moments = all(each.name != "P" for root in (goal.asked, *problem.facts) for each in operators(root))
    if not (table.ties and is_of_moments) or any(
        law.span or law.variables[1:] or table.parents(law.names[0]) for law in laws
    ):
        return None
    work, steps, facts = Builder(Context(problem)), [], []
    space = space_of(work.context)
    for asked in (Operator(name, law.variables) for law in laws for name in ("E", "Var")):
        try:
            facts.append(equal(asked, operate(own := work.branch(), asked, space)))
        except NoAnswer:
            return None
        work.merge(own, space.facts, steps=False)
        steps.append(Step(say("By its law:"), facts[-1], steps=tuple(own.steps)))
    pairs = combinations((law.variable for law in laws), 2)
    untied = (Structure("independent", pair) for pair in pairs if not table.are_tied(*names(*pair)))
    ranges = (each for law in laws for each in law.ranges if not table.random_in(each))
    relaxed = replace(
        problem, laws=(), facts=(*problem.facts, *facts, *ranges), structures=(*problem.structures, *untied)
    )
    found = solve(relaxed, goal)
    (result,) = found.results
    if result.status not in (Status.DETERMINED, Status.INCONSISTENT):
        return None
    result = replace(result, conditions=(*work.conditions(), *result.conditions))
    return replace(found, results=(result,), steps=(*under(work.conditions(), steps), *found.steps))
