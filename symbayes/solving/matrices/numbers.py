"""Results about vectors and matrices, on data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from symbayes.derivation.result import Result, Solution, Status
from symbayes.errors import NoEstimate, SymbayesError
from symbayes.model.problem import Estimate, Find, Goal, Problem
from symbayes.numeric.evaluation import missing_data
from symbayes.numeric.matrices.arrays import Arrays
from symbayes.numeric.matrices.evaluation import compiled, gathered
from symbayes.numeric.matrices.function import MatrixCode
from symbayes.numeric.matrices.iteration import MixtureCode, prepared
from symbayes.numeric.matrices.tasks import Task, is_law, task_of
from symbayes.numeric.refusals import Inexpressible, NoValue
from symbayes.numeric.tasks import COMPUTABLE
from symbayes.solving.dispatch import Solved
from symbayes.solving.plates.numbers import shown
from symbayes.solving.plates.tables import table_of
from symbayes.syntax.tree import ONE, IndexRange, Keyword, Node
from symbayes.syntax.walk import names, without_keyword

_MOST_SHOWN = 8  # rows or columns of a matrix in a formula


def tasks(solved: Solved) -> Iterator[tuple[Goal, Task]]:
    for goal, solution in zip(solved.problem.goals, solved.solutions, strict=True):
        if solution.mixture:
            continue
        if isinstance(goal, Estimate | Find) and (task := task_of(solved.problem, goal, solution)).outputs:
            yield goal, task


@lru_cache(maxsize=16)
def needs(solved: Solved) -> tuple[str, ...]:
    """The data that the results are computed from, other than unknowns and points."""
    own = [task for _, task in tasks(solved)]
    free = {name for task in own for name in (*task.unknowns, *task.points)}
    mixed = (name for each in solved.solutions if each.mixture for name in MixtureCode(each.mixture).required)
    required = dict.fromkeys((*MatrixCode(solved.problem, own).required, *mixed))
    return tuple(name for name in required if name not in free and not name.endswith("_new"))


def evaluate(solved: Solved, data: Any) -> dict[str, Any]:
    """A result that is a function of an unknown, a new observation or a point is left out unless that is given."""
    values, found = gathered(solved.problem, data, needs(solved)), dict[str, Any]()
    for mixture in (each.mixture for each in solved.solutions if each.mixture):
        found |= prepared(mixture, data).evaluate()
    for function in _functions(solved, frozenset(values)):
        found |= function(values)
    return found


@lru_cache(maxsize=16)
def _functions(solved: Solved, given: frozenset[str]) -> list[Callable[[Mapping[str, Any]], dict[str, Any]]]:
    """Kept, since a filter evaluates the same results again and again."""
    problem, every, found, lacking = solved.problem, [*tasks(solved)], [], list[str]()
    unknowns = {name for _, task in every for name in task.unknowns}
    for goal, task in every:
        if absent := [name for name in MatrixCode(problem, [task]).required if name not in given]:
            lacking += absent
            is_free = any(name in unknowns or name.endswith("_new") for name in absent) or task.points
            if is_free or (isinstance(goal, Estimate) and not unknowns.isdisjoint(given)):
                continue
            raise missing_data(absent)
        found.append(compiled(problem, task, given))
    if not found and not any(each.mixture for each in solved.solutions):
        raise missing_data(lacking) if lacking else SymbayesError("This problem has no result that is a number.")
    return found


def with_data(problem: Problem, goal: Goal, solution: Solution) -> Solution:
    """With each result's value on the problem's own data, if those are all that it needs."""
    is_computable = isinstance(goal, Estimate | Find) and all(each.status in COMPUTABLE for each in solution.results)
    if not (is_computable or solution.mixture):
        return solution
    try:
        return replace(
            solution, results=tuple(_by_em(solution) if solution.mixture else _valued(problem, goal, solution))
        )
    except Inexpressible:
        return solution
    except (NoEstimate, NoValue) as refusal:
        status, why = (refusal.status, refusal.reason) if isinstance(refusal, NoEstimate) else ("undefined", refusal)
        reason = (f"That is the formula, but not on these data. {why}",)
        results = (replace(each, status=Status(status), reason=reason) for each in solution.results)
        return replace(solution, results=tuple(results))


def _valued(problem: Problem, goal: Goal, solution: Solution) -> Iterator[Result]:
    """A law gets numbers for its arguments."""
    task, arrays = task_of(problem, goal, solution), Arrays(problem)
    laws = {each.name: [*each.formula.children()] for each in solution.results if is_law(each) and each.formula}
    outputs = {name: each for name, each in task.outputs.items() if name not in laws}
    for name, own in laws.items():
        outputs |= {f"{name} {place}": without_keyword(each) for place, each in enumerate(own)}
    task = replace(task, outputs=outputs)
    values = gathered(problem, None, ())
    if not MatrixCode(problem, [task], values).has_its_data:
        yield from solution.results
        return
    found = {name: _tidied(each) for name, each in compiled(problem, task, values)(values).items()}
    for result in solution.results:
        if result.name in laws and result.formula:
            numbers = iter(shown(found[f"{result.name} {place}"]) for place in range(len(laws[result.name])))
            yield replace(result, number=result.formula.map(partial(_with_next, numbers)))
        elif result.name in found:
            spans = arrays.free_spans(outputs[result.name], task.subjects[result.name])
            yield _with_value(result, found[result.name], spans)
        else:
            yield result


def _with_next(numbers: Iterator[Node], argument: Node) -> Node:
    return Keyword(argument.name, next(numbers)) if isinstance(argument, Keyword) else next(numbers)


def _by_em(solution: Solution) -> Iterator[Result]:
    mixture = solution.mixture
    assert mixture is not None
    values, arrays = gathered(mixture.problem, None, ()), Arrays(mixture.problem)
    if not {*values, *arrays.carried(values)} >= {*MixtureCode(mixture).required, *names(mixture.classes)}:
        yield from solution.results
        return
    found = prepared(mixture, None).evaluate()
    for result, target in zip(solution.results, mixture.goal.targets, strict=True):
        yield _with_value(result, _tidied(found[result.name]), arrays.free_spans(target))


def _with_value(result: Result, value: Any, spans: Sequence[IndexRange]) -> Result:
    if not spans and max(np.shape(value), default=0) > _MOST_SHOWN:
        spans = [IndexRange(letter, ONE, ONE) for letter in ("row", "column")[: np.ndim(value)]]
    return replace(result, number=shown(value), numbers=table_of(result.subject, spans, value) if spans else None)


def _tidied(value: Any) -> Any:
    """Without the last digits, so that 2.4999999999999996 shows as 2.5."""
    if isinstance(value, Mapping):
        return {word: _tidied(each) for word, each in value.items()}
    return np.char.mod("%.13g", value).astype(float)[()]
