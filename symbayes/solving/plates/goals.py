"""Hands each goal about a plate model to its engines."""

from collections.abc import Callable, Iterator
from functools import partial

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Solution
from symbayes.model.plates.indices import put
from symbayes.model.problem import Estimate, Find, Goal, Problem, Prove
from symbayes.solving.dispatch import unsolved_goal
from symbayes.solving.plates.claims import prove
from symbayes.solving.plates.dirichlet import by_conjugacy, vector_in
from symbayes.solving.plates.em import by_em
from symbayes.solving.plates.estimates import estimate
from symbayes.solving.plates.moments import find_moments, is_about_sampling
from symbayes.solving.plates.numbers import with_data
from symbayes.solving.plates.posteriors import evidence, of_one_group
from symbayes.syntax.prose import listed, say
from symbayes.syntax.relations import is_plainly
from symbayes.syntax.tree import Call, Name, equal, node
from symbayes.syntax.walk import mentions

Engine = Callable[[], Solution]


def solve_goal(problem: Problem, goal: Goal) -> Solution:
    """An engine takes every law, likelihood and fact into account, or raises NoAnswer. The first reason is given."""
    assert problem.plates is not None
    for other in problem.plates.others:
        reason = say("symbayes cannot take a statement of the kind `{}` into account beside indices.", other.kind)
        return unsolved_goal(goal, reason)
    failures = []
    for engine in _engines(problem, goal):
        try:
            solution = _at_stated_sizes(problem, engine())
            return with_data(problem, solution) if problem.data != problem.plates.stated_sizes else solution
        except NoAnswer as failure:
            failures.append(failure)
    first = next(iter(failures), unsolved("symbayes has no method for this goal in a model with several indices."))
    return unsolved_goal(goal, first.reason, first.status)


def _at_stated_sizes(problem: Problem, solution: Solution) -> Solution:
    """A formula that needs 3 <= K is no answer beside `assume K = 2`."""
    assert problem.plates is not None
    sizes = {name: node(number) for name, number in problem.plates.stated_sizes.items()}
    for need in (each for result in solution.results for each in result.conditions):
        if mentions(need, sizes) and is_plainly(put(need, sizes)) is False:
            stated = (equal(Name(name), number) for name, number in sizes.items() if mentions(need, [name]))
            raise unsolved("That needs {}, and the problem has {}.", need, listed(stated))
    return solution


def _engines(problem: Problem, goal: Goal) -> Iterator[Engine]:
    if isinstance(goal, Estimate):
        yield partial(by_em if goal.method == "EM" else estimate, problem, goal)
    if isinstance(goal, Prove):
        yield partial(prove, problem, goal)
    if isinstance(goal, Find) and is_about_sampling(goal.asked, problem):
        yield partial(find_moments, problem, goal)
    if isinstance(goal, Find):
        if vector := vector_in(problem, goal.asked):
            yield partial(by_conjugacy, problem, goal, vector)
        else:
            is_evidence = isinstance(goal.asked, Call) and goal.asked.name == "Evidence"
            yield partial(evidence if is_evidence else of_one_group, problem, goal)
