"""The results of a plate model as numbers."""

import reprlib
from collections.abc import Callable, Collection, Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from symbayes.derivation.stages import Ordinary, Recipe
from symbayes.errors import NoEstimate, SymbayesError, did_you_mean
from symbayes.model.data import checked, declared_name
from symbayes.model.problem import Problem
from symbayes.numeric.embedded import checks, groups
from symbayes.numeric.embedded.checks import ConditionError, DataError
from symbayes.numeric.evaluation import SPELT, items_of
from symbayes.numeric.numpy_code import executed
from symbayes.numeric.plate_code import PlateCode, arguments_of
from symbayes.numeric.plate_columns import Layout
from symbayes.numeric.refusals import ConditionFails, NoValue
from symbayes.numeric.running import run
from symbayes.numeric.settling import settle
from symbayes.numeric.tasks import task_of
from symbayes.syntax.matrices import SCALAR
from symbayes.syntax.walk import names


def evaluate(problem: Problem, recipe: Recipe, data: Any) -> dict[str, Any]:
    code = PlateCode(problem, recipe)
    given = gathered(problem, data, code.required)
    source = code.definition("estimate", "Values", "_tuple")
    if absent := [name for name in code.required if name not in given]:
        raise SymbayesError(f"The data have no value for {', '.join(absent)}, which the results need.")
    functions = {name: as_function(each) for name, each in code.functions.items()}
    function = executed(source, vars(checks) | vars(groups) | functions)["estimate"]
    try:
        found = function(**{code.name(name): given[name] for name in (*code.required, *code.optional) if name in given})
    except checks.GroupError as error:
        raise NoEstimate(error.status, sentence(error)) from None
    except (DataError, ConditionError) as error:
        raise (NoValue if isinstance(error, ConditionError) else SymbayesError)(sentence(error)) from None
    plain = (each.item() if isinstance(each, np.floating) else each for each in found)
    return dict(zip(recipe.arrays, plain, strict=True))


def sentence(error: Exception) -> str:
    text = str(error).rstrip(".")
    is_word = text.startswith(
        ("for ", "the ", "by ", "row ", "a Dirichlet", "counts ", "nothing ", "there ", "expected ", "rounding ")
    )
    return f"{text[0].upper() + text[1:] if is_word else text}."


def gathered(problem: Problem, data: Any, wanted: Collection[str] | None = None) -> dict[str, Any]:
    return laid_out(Layout(problem, wanted), data)


def laid_out(layout: Layout, data: Any) -> dict[str, Any]:
    """`data` under the problem's own names, over the problem's own data. New arrays bring their own sizes."""
    problem, axes = layout.problem, layout.axes
    own = layout.arrays({name: _as_floats(each) for name, each in problem.data.items()})
    columns = dict(_declared(problem, str(key), each) for key, each in items_of(data))
    given = layout.arrays(columns, own)
    used = {each for headings in layout.sources(columns, own).values() for each in headings}
    used.update(axis.index for name in layout.keys(columns) for axis in axes[name])
    # A data frame has other columns, but a misspelt key must not leave the problem's own number in force.
    for typed in (each for each in columns if each not in (*problem.order, *used)):
        if not given or (isinstance(data, Mapping) and not hasattr(columns[typed], "keys")):
            raise _foreign(problem, typed)
    stale = {name for each in given if each in axes and each in own for name in names(*axes[each])}
    return {name: each for name, each in own.items() if name not in stale} | given


def constants(problem: Problem, values: Mapping[str, Any]) -> dict[str, float]:
    """Single numbers, under the problem's own names."""
    found = dict(_declared(problem, str(key), each) for key, each in values.items())
    for name in found:
        if name not in problem.order:
            raise _foreign(problem, name)
        if problem.matrices and (
            name in problem.scope.samples or not problem.matrices.shapes.get(name, SCALAR).is_scalar
        ):
            raise SymbayesError(f"Only a single number can be fixed, and {name} is an array.")
        if name in problem.scope.axes:
            raise SymbayesError(f"Only a single number can be fixed, and {name} has an index.")
    return {name: _one(name, each) for name, each in found.items()}


def _declared(problem: Problem, key: str, given: Any) -> tuple[str, Any]:
    """The value of sigma^2 gives that of sigma."""
    typed = key.strip().translate(SPELT)
    if any(typed == plate.index for plate in problem.scope.plates):  # k, which must not be taken for K
        return typed, given
    name = declared_name(typed.removesuffix("^2"), problem.order)
    if name not in problem.order or not typed.endswith("^2"):
        return name if name in problem.order else key.strip(), given
    try:
        with np.errstate(invalid="raise"):
            return name, np.sqrt(np.asarray(given, float))
    except (TypeError, ValueError, FloatingPointError):
        raise SymbayesError(f"{typed} must be made of numbers that are at least 0.") from None


def _foreign(problem: Problem, typed: str) -> SymbayesError:
    hint = did_you_mean(typed, problem.order) or f" Its names are {', '.join(problem.order)}."
    return SymbayesError(f"Data are given for {typed}, which is not in the problem.{hint}")


def _as_floats(given: Any) -> Any:
    if isinstance(given, tuple):
        return list(map(_as_floats, given))
    return float(given) if isinstance(given, Fraction) else given


def as_function(ordinary: Ordinary) -> Callable[..., tuple[Any, ...]]:
    """As the exported one, but where a condition fails it maximises again with the numbers in."""
    problem, goal, solution = ordinary
    task, samples = task_of(problem, goal, solution), problem.scope.samples
    own = {keyword: name for name, keyword in arguments_of(ordinary).items()}

    def function(axis: int | None = None, **arguments: Any) -> tuple[Any, ...]:
        values = {own[keyword]: each for keyword, each in arguments.items()}
        try:
            if any(np.ndim(each) > (name in samples) for name, each in values.items()):
                return tuple(run(problem, task, values, True, **({} if axis is None else {"axis": axis})).values())
            values = {
                name: np.asarray(each, float) if name in samples else _one(name, each) for name, each in values.items()
            }
            numbers = settle(problem, goal, solution, task, checked(values, problem.scope)).numbers
        except NoEstimate as refusal:
            raise checks.GroupError(refusal.status, refusal.reason[:1].lower() + refusal.reason[1:]) from None
        except SymbayesError as error:
            words = str(error)[:1].lower() + str(error)[1:]
            raise (ConditionError if isinstance(error, NoValue | ConditionFails) else DataError)(words) from None
        return tuple(map(float, numbers.values()))

    return function


def _one(name: str, given: Any) -> float:
    try:
        if np.isfinite(number := float(given)):
            return number
    except (TypeError, ValueError, OverflowError):
        pass
    raise SymbayesError(f"{name} must be one real number, not {reprlib.repr(given)}.")
