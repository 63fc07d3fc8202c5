"""`evaluate`: the results of a problem as numbers."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from symbayes.derivation.result import Result, Solution
from symbayes.errors import SymbayesError, did_you_mean, nearest
from symbayes.model.data import checked, declared_name, is_summary, summaries_of
from symbayes.model.problem import Estimate, Goal, Plot, Problem, Prove
from symbayes.numeric.exact import as_fraction
from symbayes.numeric.settling import settle
from symbayes.numeric.summaries import Summaries
from symbayes.numeric.tasks import NO_ESTIMATE, Task, is_computable, missing, parts_of, task_of, with_given_statistics
from symbayes.syntax.evaluation import MP, real
from symbayes.syntax.printing import prose_text
from symbayes.syntax.reading import read
from symbayes.syntax.tree import Call, Group, Logic, Name, Node, Rel, node
from symbayes.syntax.vocabulary import GREEK
from symbayes.syntax.walk import mentions, names

SPELT = str.maketrans({letter: name for name, letter in GREEK.items()} | {"²": "^2"})


class Asked(NamedTuple):
    """A goal whose results are numbers, as the names that are given leave it."""

    view: Problem
    goal: Goal
    solution: Solution
    task: Task
    absent: list[str]  # the names that it needs and lacks
    is_free: bool  # it is a function of some of those, and so is left out


def evaluate(problem: Problem, solutions: Sequence[Solution], data: Any = None) -> dict[str, Any]:
    """A result that is a function of an unknown, a new observation or a point is left out unless that is given."""
    values = gathered(problem, data, points_of(solutions))
    if (stated := _summaries(problem, data)) is not problem.summaries:
        problem = replace(problem, data=dict(problem.data), summaries=stated)
    summaries = Summaries(problem, values)
    summaries.check(values)
    found: dict[str, Any] = {}
    lacking: list[str] = []
    for view, goal, solution, task, absent, is_free in asked(problem, solutions, values, summaries):
        lacking += absent
        if absent and not is_free:
            raise SymbayesError(remark) if (remark := summaries.lacking(*task.formulas)) else missing_data(absent)
        if not absent:
            found |= answers(solution, settle(view, goal, solution, task, values).numbers)
    if not found:
        raise missing_data(lacking) if lacking else SymbayesError("This problem has no result that is a number.")
    return found


def points_of(solutions: Sequence[Solution]) -> list[str]:
    """The variables of the results that are laws."""
    return [name for solution in solutions for each in solution.results if each.law for name in each.law.names]


def asked(
    problem: Problem, solutions: Sequence[Solution], values: Mapping[str, Any], summaries: Summaries
) -> Iterator[Asked]:
    for goal, solution in zip(problem.goals, solutions, strict=True):
        if isinstance(goal, Prove | Plot):
            continue
        for result in solution.results:
            if not is_computable(result) and result.status not in NO_ESTIMATE:
                raise SymbayesError(f"{result.name} has no value: it is {result.status}. {prose_text(result.reason)}")
        view, solution = problem.for_goal(goal), summaries.in_solution(with_given_statistics(solution, values))
        view.refuse_other_values(values)
        task, unknown = task_of(view, goal, solution), view.model.unknown_names if view.model else ()
        absent = missing(view, task, solution, values)
        free = any(name in unknown or name.endswith("_new") for name in absent)
        free |= any(result.law for result in solution.results)
        free |= isinstance(goal, Estimate) and not values.keys().isdisjoint(unknown)
        yield Asked(view, goal, solution, task, absent, bool(absent) and free)


def answers(solution: Solution, numbers: Mapping[str, Any]) -> dict[str, Any]:
    return {result.name: _answer(result, numbers) for result in solution.results}


def _summaries(problem: Problem, data: Any) -> Mapping[Node, Fraction]:
    """Those among the data, such as `"sum(x)"`. They replace all that the problem has for the same sample."""
    given = ((_statistic(problem, key), str(key), each) for key, each in items_of(data))
    typed = {each: node(as_fraction(_one(problem, key, number, False))) for each, key, number in given if each}
    if not typed:
        return problem.summaries
    samples = problem.scope.samples.keys() & names(*typed)
    kept = {each: number for each, number in problem.summaries.items() if not mentions(each, samples)}
    return kept | summaries_of(typed, problem.scope, [str(key) for key, _ in items_of(data)])


def _statistic(problem: Problem, key: Any) -> Node | None:
    if "(" in str(key):
        with suppress(SymbayesError):
            return typed if is_summary(typed := read(str(key), problem.scope), problem.scope) else None
    return None


def missing_data(absent: list[str]) -> SymbayesError:
    return SymbayesError(f"The data have no value for {', '.join(dict.fromkeys(absent))}, which the results need.")


def _answer(result: Result, numbers: Mapping[str, Any]) -> Any:
    if result.best:
        return result.best
    if isinstance(result.subject, Call) and result.subject.name == "PValue":  # which says as much when it is 0
        return float(numbers[result.name]) + 0.0
    if result.name in numbers:
        return (bool if isinstance(result.formula, Rel | Logic) else _float)(numbers[result.name])
    parts = {name: _float(numbers[name]) for name in parts_of(result)}
    return tuple(parts.values()) if result.bounds or isinstance(result.formula, Group) else parts or None


def _float(number: Any) -> float:
    if 0 < abs(number) < sys.float_info.min or sys.float_info.max < abs(number) < math.inf:
        size = "small" if abs(number) < 1 else "large"
        raise SymbayesError(f"A result is about {MP.nstr(real(number), 6)}, which is too {size} for floating point.")
    return float(number) + 0.0  # and not -0.0


def gathered(problem: Problem, data: Any, points: Iterable[str] = ()) -> dict[str, Any]:
    """`data` under the problem's own names, over the problem's own data, with each sample's size."""
    points = tuple(points)
    scope = replace(problem.scope, points=problem.scope.points.union(points)) if points else problem.scope
    known = (*scope.names, *(f"{name}_new" for name in scope.names), *points)
    given: dict[str, Any] = {}
    foreign, summarised = [], set[str]()
    for key, each in items_of(data):
        if statistic := _statistic(problem, key):
            summarised.update(name for name in names(statistic) if name in scope.samples)
            continue
        typed = str(key).strip().translate(SPELT)
        name = declared_name(typed.removesuffix("^2"), known)
        if name not in known:
            foreign.append(typed)
        elif name in given and typed != name:
            continue
        else:
            each = each.item() if getattr(each, "ndim", None) == 0 else each
            given[name] = each if name in scope.samples else _one(problem, name, each, squared=typed.endswith("^2"))
    # A data frame has other columns, but a misspelt key must not leave the problem's own number in force.
    for typed in foreign:
        if not given or (isinstance(data, Mapping) and nearest(typed, problem.data.keys() - given.keys(), 0.75)):
            hint = did_you_mean(typed, scope.names) or f" Its names are {', '.join(scope.names)}."
            raise SymbayesError(f"Data are given for {typed}, which is not in the problem.{hint}")
    stale = {span.high.id for name, span in scope.samples.items() if name in given and isinstance(span.high, Name)}
    stale |= summarised.intersection(problem.model.observed if problem.model else ())
    return checked({name: each for name, each in problem.data.items() if name not in stale} | given, scope)


def items_of(data: Any) -> list[tuple[Any, Any]]:
    if data is None:
        return []
    keys = data.keys() if hasattr(data, "keys") else getattr(getattr(data, "dtype", None), "names", None)
    keys = getattr(data, "columns", None) if keys is None else keys
    if keys is None:
        raise SymbayesError('Give the data by name, as in {"x": [4.1, 5.0, 6.2]}, or as a data frame.')
    return [(key, data[key]) for key in keys]


def _one(problem: Problem, name: str, given: Any, squared: bool) -> Any:
    """A constant may fill a data frame's column."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        cells = list(given)
        repeated = problem.model and name not in problem.model.observed
        if not cells or (len(cells) > 1 and not repeated) or any(cell != cells[0] for cell in cells[1:]):
            raise SymbayesError(f"{name} is one number, but the data have {len(cells)}. For a sample, write {name}[i].")
        given = cells[0]
    try:
        number = float(given)
    except (TypeError, ValueError, OverflowError):
        raise SymbayesError(f"{name} must be a real number, not {given!r}.") from None
    if not abs(number) < float("inf") or (squared and number < 0):
        raise SymbayesError(f"{name}{'^2' * squared} cannot be {number}.")
    return number**0.5 if squared else number if isinstance(given, str) else given
