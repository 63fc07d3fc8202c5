"""Hands each goal about a plate model to its engines."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from symbayes.derivation.builder import NoAnswer, unsolved
from symbayes.derivation.result import Result, Solution, Status
from symbayes.derivation.step import Step
from symbayes.inference.testing.studentised import is_test
from symbayes.model.plates.indices import put
from symbayes.model.problem import Estimate, Find, Goal, Problem, Prove
from symbayes.solving.dispatch import unsolved_goal
from symbayes.solving.plates.claims import prove
from symbayes.solving.plates.contrasts import by_contrast
from symbayes.solving.plates.dirichlet import by_conjugacy, vector_in
from symbayes.solving.plates.em import by_em
from symbayes.solving.plates.estimates import estimate
from symbayes.solving.plates.laws import find_law
from symbayes.solving.plates.likelihood import find_log_likelihood, is_of_all_groups
from symbayes.solving.plates.measures import find_measure
from symbayes.solving.plates.moments import find_moments, is_about_sampling
from symbayes.solving.plates.numbers import with_data
from symbayes.solving.plates.posteriors import evidence, of_one_group
from symbayes.solving.plates.ratios import by_named_law, is_plain_moment
from symbayes.syntax.information import is_measure
from symbayes.syntax.prose import listed, say
from symbayes.syntax.relations import is_plainly
from symbayes.syntax.tree import Call, Name, Node, Operator, Reduction, Rel, equal, node
from symbayes.syntax.vocabulary import QUESTIONS
from symbayes.syntax.walk import mentions, substitute, walk

Engine = Callable[[], Solution]


def solve_goal(problem: Problem, goal: Goal) -> Solution:
    """An engine takes every law, likelihood and fact into account, or raises NoAnswer. The first reason is given."""
    assert problem.plates is not None
    for other in problem.plates.others:
        reason = say("symbayes cannot take a statement of the kind `{}` into account beside indices.", other.kind)
        return unsolved_goal(goal, reason)
    try:
        solution = _first(problem, goal)
        return with_data(problem, solution) if problem.data != problem.plates.stated_sizes else solution
    except NoAnswer as failure:
        return unsolved_goal(goal, failure.reason, failure.status)


def _at_stated_sizes(problem: Problem, solution: Solution) -> Solution:
    """A formula that needs 3 <= K is no answer beside `assume K = 2`."""
    assert problem.plates is not None
    sizes = {name: node(number) for name, number in problem.plates.stated_sizes.items()}
    for need in (each for result in solution.results for each in result.conditions):
        if mentions(need, sizes) and is_plainly(put(need, sizes)) is False:
            stated = (equal(Name(name), number) for name, number in sizes.items() if mentions(need, [name]))
            raise unsolved("That needs {}, and the problem has {}.", need, listed(stated))
    return solution


def _is_question(part: Node) -> bool:
    return isinstance(part, Operator) or (isinstance(part, Call) and part.name in QUESTIONS)


def _questions_in(formula: Node) -> list[Node]:
    """Those that stand inside no other question, and no sum."""
    if _is_question(formula):
        return [formula]
    inside = () if isinstance(formula, Reduction) else formula.children()
    return [each for part in inside for each in _questions_in(part)]


def _by_parts(problem: Problem, goal: Find) -> Solution:
    """A formula in questions, such as log(Evidence(x)), from the answer to each."""
    parts = {each: _first(problem, replace(goal, asked=each)) for each in dict.fromkeys(_questions_in(goal.asked))}
    values, conditions = {}, list[Node]()
    for part, solution in parts.items():
        (result,) = solution.results
        is_law = result.law or (isinstance(result.statement, Rel) and result.statement.ops == ("~",))
        if result.status != Status.DETERMINED or result.formula is None or is_law:
            raise unsolved("{} is not one number in closed form, so it cannot stand in a formula.", part)
        values[part] = result.formula
        conditions += result.conditions
    formula = substitute(goal.asked, values)
    for left in filter(_is_question, walk(formula)):
        raise unsolved("Beside indices, symbayes cannot work out {} under a sum.", left)
    steps = (
        *(step for each in parts.values() for step in each.steps),
        Step(say("Put that in."), equal(goal.asked, formula)),
    )
    result = Result(goal.name, Status.DETERMINED, goal.asked, formula, tuple(dict.fromkeys(conditions)))
    return Solution(say("{}", goal.asked), (result,), steps)


def _first(problem: Problem, goal: Goal) -> Solution:
    """Of the first engine that answers. Raises the first reason if none does."""
    failures = []
    for engine in _engines(problem, goal):
        try:
            return _at_stated_sizes(problem, engine())
        except NoAnswer as failure:
            failures.append(failure)
    raise next(iter(failures), unsolved("symbayes has no method for this goal in a model with several indices."))


def _engines(problem: Problem, goal: Goal) -> Iterator[Engine]:
    if isinstance(goal, Estimate):
        yield partial(by_em if goal.method == "EM" else estimate, problem, goal)
    if isinstance(goal, Prove):
        yield partial(prove, problem, goal)
    if not isinstance(goal, Find):
        return
    asked = goal.asked
    if is_measure(asked):
        yield partial(find_measure, problem, goal)
    if isinstance(asked, Operator) and asked.name == "Law" and not asked.given:
        yield partial(find_law, problem, goal)
    if is_of_all_groups(asked, problem):
        yield partial(find_log_likelihood, problem, goal)
    if is_about_sampling(asked, problem):
        yield partial(find_moments, problem, goal)
    if vector := vector_in(problem, asked):
        yield partial(by_conjugacy, problem, goal, vector)
    else:
        yield partial(evidence if isinstance(asked, Call) and asked.name == "Evidence" else of_one_group, problem, goal)
    if is_plain_moment(asked) and is_about_sampling(asked, problem):
        yield partial(by_named_law, goal, partial(find_law, problem))
    if is_test(asked):
        yield partial(by_contrast, problem, goal)
    if _questions_in(asked) not in ([], [asked]):
        yield partial(_by_parts, problem, goal)
