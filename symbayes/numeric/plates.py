"""The results of a plate model as numbers."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from symbayes.derivation.stages import Ordinary, Recipe
from symbayes.errors import NoEstimate, SymbayesError, did_you_mean
from symbayes.model.data import checked, declared_name
from symbayes.model.problem import Problem
from symbayes.numeric.embedded import groups
from symbayes.numeric.embedded.checks import ConditionError, DataError
from symbayes.numeric.evaluation import SPELT, items_of
from symbayes.numeric.numpy_code import executed
from symbayes.numeric.plate_code import PlateCode, arguments_of
from symbayes.numeric.refusals import ConditionFails, NoValue
from symbayes.numeric.running import run
from symbayes.numeric.settling import settle
from symbayes.numeric.tasks import task_of


def evaluate(problem: Problem, recipe: Recipe, data: Any) -> dict[str, Any]:
    code, given = PlateCode(problem, recipe), gathered(problem, data)
    source = code.definition("estimate", "Any", "_tuple")
    if absent := [name for name in code.required if name not in given]:
        raise SymbayesError(f"The data have no value for {', '.join(absent)}, which the results need.")
    functions = {name: _as_function(each) for name, each in code.functions.items()}
    function = executed(source, vars(groups) | functions)["estimate"]
    try:
        found = function(**{code.name(name): given[name] for name in (*code.required, *code.optional) if name in given})
    except groups.GroupError as error:
        raise NoEstimate(error.status, _sentence(error)) from None
    except (DataError, ConditionError) as error:
        raise (NoValue if isinstance(error, ConditionError) else SymbayesError)(_sentence(error)) from None
    plain = (each.item() if isinstance(each, np.floating) else each for each in found)
    return dict(zip(recipe.arrays, plain, strict=True))


def _sentence(error: Exception) -> str:
    text = str(error).rstrip(".")
    is_word = text.startswith(("for ", "the ", "by ", "row ", "a Dirichlet", "counts ", "nothing ", "there "))
    return f"{text[0].upper() + text[1:] if is_word else text}."


def gathered(problem: Problem, data: Any) -> dict[str, Any]:
    """`data` under the problem's own names, over the problem's own data. New arrays bring their own sizes."""
    assert problem.plates is not None
    given, axes = dict[str, Any](), problem.plates.axes
    for key, each in items_of(data):
        typed = str(key).strip().translate(SPELT)
        name = declared_name(typed.removesuffix("^2"), problem.order)
        if name in problem.order:
            given[name] = np.sqrt(np.asarray(each, float)) if typed.endswith("^2") else each
        elif isinstance(data, Mapping):
            hint = did_you_mean(typed, problem.order) or f" Its names are {', '.join(problem.order)}."
            raise SymbayesError(f"Data are given for {typed}, which is not in the problem.{hint}")
    stale = {getattr(axes[name][0].high, "id", "") for name in given if name in axes and name in problem.data}
    return {name: _as_floats(each) for name, each in problem.data.items() if name not in stale} | given


def _as_floats(given: Any) -> Any:
    if isinstance(given, tuple):
        return list(map(_as_floats, given))
    return float(given) if isinstance(given, Fraction) else given


def _as_function(ordinary: Ordinary) -> Callable[..., tuple[Any, ...]]:
    """As the exported one, but where a condition fails it maximises again with the numbers in."""
    problem, goal, solution = ordinary
    task, samples = task_of(problem, goal, solution), problem.scope.samples
    own = {keyword: name for name, keyword in arguments_of(ordinary).items()}

    def function(**arguments: Any) -> tuple[Any, ...]:
        values = {own[keyword]: each for keyword, each in arguments.items()}
        try:
            if any(np.ndim(each) and name not in samples for name, each in values.items()):
                return tuple(run(problem, task, values).values())
            values = {
                name: np.asarray(each, float) if name in samples else _one(name, each) for name, each in values.items()
            }
            numbers = settle(problem, goal, solution, task, checked(values, problem.scope), exactly=False).numbers
        except NoEstimate as refusal:
            raise groups.GroupError(refusal.status, refusal.reason[:1].lower() + refusal.reason[1:]) from None
        except SymbayesError as error:
            words = str(error)[:1].lower() + str(error)[1:]
            raise (ConditionError if isinstance(error, NoValue | ConditionFails) else DataError)(words) from None
        return tuple(map(float, numbers.values()))

    return function


def _one(name: str, given: Any) -> float:
    try:
        return float(given)
    except (TypeError, ValueError):
        raise SymbayesError(f"{name} must be one real number, not {given!r}.") from None
