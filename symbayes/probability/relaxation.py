"""Laws that a statement ties together, of which the means and variances may be all that a query needs."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from math import sqrt

from symbayes.derivation.builder import Builder, NoAnswer
from symbayes.derivation.context import Context
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.distributions.moments import operate
from symbayes.distributions.space import space_of
from symbayes.model.families.law import Law
from symbayes.model.problem import Find, Problem, Structure
from symbayes.probability.frechet import ERROR, atoms_of, correlation_range
from symbayes.syntax.chances import both, operators
from symbayes.syntax.decimals import decimal
from symbayes.syntax.evaluation import Environment, value
from symbayes.syntax.prose import Prose, say
from symbayes.syntax.tree import Name, Node, Operator, equal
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
    relaxed = replace(relaxed, facts=(*problem.facts, *facts, *ranges))
    found = solve(relaxed, goal)
    (result,) = found.results
    if result.status not in (Status.DETERMINED, Status.INCONSISTENT):
        return None

    def number(asked: Node) -> float | None:
        formula = solve(relaxed, Find(asked)).results[0].formula
        return None if formula is None or names(formula) else float(value(formula, Environment({})))

    tied = (pair for pair in combinations(laws, 2) if table.are_tied(*names(*(law.variable for law in pair))))
    if result.status == Status.DETERMINED and (
        clash := next(filter(None, (_clash(*pair, number) for pair in tied)), None)
    ):
        result = Result(result.name, Status.INCONSISTENT, result.subject, reason=clash)
        found = replace(found, steps=(Step(clash),))
    result = replace(result, conditions=(*work.conditions(), *result.conditions))
    first = Step(say("The laws give the means and variances."), both(facts), work.conditions(), steps=tuple(work.steps))
    return replace(found, results=(result,), steps=(first, *found.steps))


def _clash(first: Law, second: Law, number: Callable[[Node], float | None]) -> Prose | None:
    """Says so if the facts give the two a correlation that their laws do not allow. Normal laws allow any."""
    if first.written.name == second.written.name == "Normal":
        return None
    pair = first.variable, second.variable
    moments = [[number(Operator(name, (each,))) for name in ("E", "Var")] for each in pair]
    covariance = number(Operator("Cov", pair))
    (mean, variance), (other_mean, other_variance) = moments
    if not (covariance and variance and other_variance) or mean is None or other_mean is None:
        return None
    atoms, other_atoms = atoms_of(first, mean, variance), atoms_of(second, other_mean, other_variance)
    if not (atoms and other_atoms):
        return None
    low, high = correlation_range(atoms, other_atoms)
    if low - ERROR <= covariance / sqrt(variance * other_variance) <= high + ERROR:
        return None
    reason = "With these laws, the correlation of {} and {} lies between about {} and {}, however they are paired."
    return say(reason, *pair, decimal(low, 2), decimal(high, 2))
