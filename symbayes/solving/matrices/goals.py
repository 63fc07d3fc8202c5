"""Hands each goal about vectors and matrices to its engines."""

from collections.abc import Callable, Iterator
from functools import partial

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.notebook import Notebook
from symbayes.derivation.result import Solution
from symbayes.matrices.claims import prove
from symbayes.matrices.context import Context
from symbayes.matrices.estimates import estimate
from symbayes.matrices.gaussians.claims import is_about_laws, prove_of_laws
from symbayes.matrices.gaussians.questions import conditional_of, is_conditional, normal_moment_of
from symbayes.matrices.gradients import simplified
from symbayes.matrices.likelihood import likelihood_of
from symbayes.matrices.questions import has_moment, moment_of
from symbayes.model.problem import Estimate, Find, Goal, Problem, Prove
from symbayes.solving.dispatch import unsolved_goal
from symbayes.solving.matrices.classes import by_class, has_parts
from symbayes.solving.matrices.mixtures import by_em
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Call, Group, Node, Num
from symbayes.syntax.walk import walk

Engine = Callable[[], Solution]


def solve_goal(problem: Problem, goal: Goal, notebook: Notebook) -> Solution:
    """An engine takes every law, likelihood and fact into account, or raises NoAnswer. The first reason is given."""
    assert problem.matrices is not None
    for other in problem.matrices.others:
        reason = say("symbayes cannot take a statement of the kind `{}` into account beside vectors.", other.kind)
        return unsolved_goal(goal, reason)
    failures = []
    for engine in _engines(notebook.once(Context, partial(Context, problem)), goal):
        try:
            return _with_data(problem, goal, engine())
        except NoAnswer as failure:
            failures.append(failure)
    first = next(iter(failures), unsolved("symbayes has no method for this goal with vectors or matrices."))
    return unsolved_goal(goal, first.reason, first.status)


def _with_data(problem: Problem, goal: Goal, solution: Solution) -> Solution:
    if any(isinstance(part, Num) for each in solution.results if each.formula for part in _entries(each.formula)):
        from symbayes.solving.matrices.exact import with_numbers_worked  # which takes NumPy

        solution = with_numbers_worked(solution)
    if not problem.data:
        return solution
    from symbayes.solving.matrices.numbers import with_data  # which takes SciPy

    return with_data(problem, goal, solution)


def _entries(formula: Node) -> Iterator[Node]:
    return (each for part in walk(formula) if isinstance(part, Group) for each in part.items)


def _estimate(context: Context, goal: Estimate) -> Solution:
    if goal.method == "EM":
        return by_em(context, goal)
    return (by_class if has_parts(context, goal) else estimate)(context, goal)


def _engines(context: Context, goal: Goal) -> Iterator[Engine]:
    if isinstance(goal, Prove) and is_about_laws(goal.claim):
        yield partial(prove_of_laws, context, goal)
    if isinstance(goal, Prove):
        yield partial(prove, context, goal)
    if isinstance(goal, Estimate):
        yield partial(_estimate, context, goal)
    if isinstance(goal, Find) and isinstance(goal.asked, Call) and goal.asked.name in ("Likelihood", "LogLikelihood"):
        yield partial(likelihood_of, context, goal)
    if isinstance(goal, Find) and is_conditional(goal.asked):
        yield partial(conditional_of, context, goal)
    if isinstance(goal, Find) and has_moment(goal.asked):
        yield partial(moment_of, context, goal)
        yield partial(normal_moment_of, context, goal)
    if isinstance(goal, Find):
        yield partial(simplified, context, goal)
