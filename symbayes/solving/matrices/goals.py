"""Hands each goal about vectors and matrices to its engines."""

from collections.abc import Callable, Iterator
from functools import partial

from symbayes.algebra.matrices.impossible import is_impossible
from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.notebook import Notebook
from symbayes.derivation.result import Solution
from symbayes.inference.testing.studentised import is_test
from symbayes.matrices.claims import prove
from symbayes.matrices.context import Context
from symbayes.matrices.estimates import estimate
from symbayes.matrices.gaussians.claims import is_about_laws, prove_of_laws
from symbayes.matrices.gaussians.questions import conditional_of, is_conditional, normal_moment_of
from symbayes.matrices.gaussians.testing import tested
from symbayes.matrices.gradients import simplified
from symbayes.matrices.likelihood import is_likelihood, likelihood_of
from symbayes.matrices.questions import has_moment, moment_of
from symbayes.model.problem import Estimate, Find, Goal, Problem, Prove
from symbayes.solving.dispatch import unsolved_goal
from symbayes.solving.matrices.classes import by_class, has_parts
from symbayes.solving.matrices.mixtures import by_em
from symbayes.syntax.prose import say
from symbayes.syntax.tree import Group, Node, Num
from symbayes.syntax.walk import names, walk

Engine = Callable[[], Solution]


def solve_goal(problem: Problem, goal: Goal, notebook: Notebook) -> Solution:
    """An engine takes every law, likelihood and fact into account, or raises NoAnswer. The first reason is given."""
    assert problem.matrices is not None
    for other in problem.matrices.others:
        reason = say("symbayes cannot take a statement of the kind `{}` into account beside vectors.", other.kind)
        return unsolved_goal(goal, reason)
    failures = []
    context = notebook.once(Context, partial(Context, problem))
    for engine in _engines(context, goal):
        try:
            return _with_data(problem, goal, _attainable(context, engine()))
        except NoAnswer as failure:
            failures.append(failure)
    first = next(iter(failures), unsolved("symbayes has no method for this goal with vectors or matrices."))
    return unsolved_goal(goal, first.reason, first.status)


def _attainable(context: Context, solution: Solution) -> Solution:
    """A formula whose conditions cannot hold is no answer. Its first guard may say what is so instead."""
    conditions = [*dict.fromkeys(each for result in solution.results for each in result.conditions)]
    for condition in (each for each in conditions if is_impossible(context.algebra, each)):
        for guard in (each for each in solution.guards if each.condition == condition == conditions[0]):
            raise NoAnswer(guard.status, guard.reason)
        raise unsolved("The result would need that {}, which cannot hold here.", condition)
    return solution


def _with_data(problem: Problem, goal: Goal, solution: Solution) -> Solution:
    entries = (part for each in solution.results if each.formula for part in _entries(each.formula))
    conditions = (condition for each in solution.results for condition in each.conditions)
    if any(isinstance(part, Num) for part in entries) or not all(map(names, conditions)):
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
    if isinstance(goal, Find) and is_test(goal.asked):
        yield partial(tested, context, goal)
        return
    if isinstance(goal, Find) and is_likelihood(goal.asked) and not has_moment(goal.asked):
        yield partial(likelihood_of, context, goal)
    if isinstance(goal, Find) and is_conditional(goal.asked):
        yield partial(conditional_of, context, goal)
    if isinstance(goal, Find) and has_moment(goal.asked):
        yield partial(moment_of, context, goal)
        yield partial(normal_moment_of, context, goal)
        from symbayes.solving.plates.ratios import by_named_law, is_plain_moment  # which takes the scalar calculus

        if is_plain_moment(goal.asked):
            yield partial(by_named_law, goal, partial(conditional_of, context))
    if isinstance(goal, Find):
        yield partial(simplified, context, goal)
