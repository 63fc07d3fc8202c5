"""`evaluate`: the results of a problem as numbers."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from symbayes.derivation.result import Result, Solution
from symbayes.errors import SymbayesError, did_you_mean, nearest
from symbayes.model.data import checked, declared_name
from symbayes.model.problem import Estimate, Plot, Problem, Prove
from symbayes.numeric.settling import settle
from symbayes.numeric.tasks import NO_ESTIMATE, is_computable, missing, parts_of, task_of, with_given_statistics
from symbayes.syntax.evaluation import MP, real
from symbayes.syntax.printing import prose_text
from symbayes.syntax.tree import Group, Name
from symbayes.syntax.vocabulary import GREEK

_SPELT = str.maketrans({letter: name for name, letter in GREEK.items()} | {"²": "^2"})


def evaluate(problem: Problem, solutions: Sequence[Solution], data: Any = None) -> dict[str, Any]:
    """A result that is a function of an unknown, a new observation or a point is left out unless that is given."""
    laws = (result.law for solution in solutions for result in solution.results if result.law)
    values = gathered(problem, data, (name for law in laws for name in law.names))
    found: dict[str, Any] = {}
    lacking: list[str] = []
    for goal, solution in zip(problem.goals, solutions, strict=True):
        if isinstance(goal, Prove | Plot):
            continue
        for result in solution.results:
            if not is_computable(result) and result.status not in NO_ESTIMATE:
                raise SymbayesError(f"{result.name} has no value: it is {result.status}. {prose_text(result.reason)}")
        view, solution = problem.for_goal(goal), with_given_statistics(solution, values)
        view.refuse_other_values(values)
        task, unknown = task_of(view, goal, solution), view.model.unknown_names if view.model else ()
        if absent := missing(view, task, solution, values):
            lacking += absent
            free = any(name in unknown or name.endswith("_new") for name in absent)
            free |= any(result.law for result in solution.results)
            if free or (isinstance(goal, Estimate) and not values.keys().isdisjoint(unknown)):
                continue
            raise _missing(absent)
        numbers = settle(view, goal, solution, task, values, exactly=False).numbers
        found |= {result.name: _answer(result, numbers) for result in solution.results}
    if not found:
        raise _missing(lacking) if lacking else SymbayesError("This problem has no result that is a number.")
    return found


def _missing(names: list[str]) -> SymbayesError:
    return SymbayesError(f"The data have no value for {', '.join(dict.fromkeys(names))}, which the results need.")


def _answer(result: Result, numbers: Mapping[str, Any]) -> Any:
    if result.best:
        return result.best
    if result.name in numbers:
        return _float(numbers[result.name])
    parts = {name: _float(numbers[name]) for name in parts_of(result)}
    return tuple(parts.values()) if result.bounds or isinstance(result.formula, Group) else parts or None


def _float(number: Any) -> float:
    if 0 < abs(number) < sys.float_info.min or sys.float_info.max < abs(number) < math.inf:
        size = "small" if abs(number) < 1 else "large"
        raise SymbayesError(f"A result is about {MP.nstr(real(number), 6)}, which is too {size} for floating point.")
    return float(number) + 0.0  # and not -0.0


def gathered(problem: Problem, data: Any, points: Iterable[str] = ()) -> dict[str, Any]:
    """`data` under the problem's own names, over the problem's own data, with each sample's size."""
    scope = replace(problem.scope, points=problem.scope.points.union(points := tuple(points)))
    known = (*scope.names, *(f"{name}_new" for name in scope.names), *points)
    given: dict[str, Any] = {}
    foreign = []
    for key, each in _items(data):
        typed = str(key).strip().translate(_SPELT)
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
    return checked({name: each for name, each in problem.data.items() if name not in stale} | given, scope)


def _items(data: Any) -> list[tuple[Any, Any]]:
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
