"""Runs a plan's NumPy code: the same code that is exported."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from symbayes.errors import NoEstimate, SymbayesError
from symbayes.model.optimisation import worded
from symbayes.model.problem import Problem
from symbayes.numeric.embedded import (
    arguments,
    arithmetic,
    batches,
    checks,
    newton,
    peak,
    periodic,
    root,
    search,
    trust_region,
)
from symbayes.numeric.numpy_code import INACCURATE, NO_PEAK, NumpyCode, executed
from symbayes.numeric.planning import plan_of
from symbayes.numeric.refusals import ConditionFails, Inaccurate, NoValue
from symbayes.numeric.rounding import NAMED
from symbayes.numeric.tasks import Task
from symbayes.syntax.walk import names

EMBEDDED: dict[str, Any] = {
    **{
        name: each
        for module in (arguments, arithmetic, batches, checks, peak, root, trust_region, search, periodic)
        for name, each in vars(module).items()
    },
    **{name: float(number.value) for name, (number, _) in NAMED.items()},
}


class _Unconfirmed(NoValue):
    """One ascent found no peak."""


@dataclass(frozen=True, slots=True)
class Recipe:
    """How to compile some code. A problem is not hashable, so `meaning` holds all of it that the code depends on."""

    meaning: Hashable
    compile: Callable[[], Any] = field(compare=False)


@lru_cache(maxsize=160)
def compiled(recipe: Recipe) -> Any:
    return recipe.compile()


def run(problem: Problem, task: Task, values: Mapping[str, Any], finite: bool = True, **options: Any) -> dict[str, Any]:
    """The task's outputs. Of `values`, those that it does not need are still checked against its facts.

    `options` go to the generated function, as `axis` does.
    """
    given = tuple(name for name in names(*task.facts) if name in values)
    given += tuple(name for name in problem.scope.samples if name in values)

    def attempt(task: Task) -> dict[str, Any]:
        meaning = (_function, meaning_of(problem, task), given, finite)
        function = compiled(Recipe(meaning, lambda: _function(problem, task, given, finite)))
        return dict(zip(task.outputs, function(values, **options), strict=True))

    return with_diagnosis(problem, task, attempt)


def meaning_of(problem: Problem, task: Task) -> Hashable:
    """All that a task's code depends on."""
    unknowns = problem.model.unknowns if problem.model else ()  # each goal may have its own
    outputs, rounded = tuple(task.outputs.items()), tuple(problem.rounded.items())
    return (
        problem.text,
        unknowns,
        outputs,
        task.conditions,
        task.search,
        task.facts,
        task.strict,
        task.thorough,
        rounded,
    )


def with_diagnosis(problem: Problem, task: Task, attempt: Callable[[Task], dict[str, Any]]) -> dict[str, Any]:
    """Where one ascent fails, or SciPy is not there, the multistart finds the maximum or why there is none."""
    with suppress(*(_Unconfirmed, ModuleNotFoundError) if task.search else ()), refusing(problem):
        return attempt(task)
    with refusing(problem):
        return attempt(replace(task, thorough=True))


@contextmanager
def refusing(problem: Problem) -> Iterator[None]:
    """Turns what generated code raises into the errors that users see."""
    try:
        yield
    except checks.ConditionError as error:
        if str(error).startswith(NO_PEAK):
            raise _Unconfirmed(_sentence(str(error))) from None
        if str(error).startswith(INACCURATE):
            raise Inaccurate(_sentence(f"{error} on these data")) from None
        raise ConditionFails(_sentence(f"{error}, which fails on these data")) from None
    except newton.SearchError as error:
        status, reason = error.status, worded(error.args[1], problem.sense)
        if status == "unsolved":
            raise NoValue(_sentence(reason)) from None
        raise NoEstimate(status, f"By a numeric search, {reason}.") from None
    except checks.DataError as error:
        raise SymbayesError(_sentence(str(error))) from None


def _sentence(clause: str) -> str:
    return f"{clause.capitalize()[0] + clause[1:] if clause.startswith(('the ', 'rounding', 'expected')) else clause}."


def _function(problem: Problem, task: Task, given: tuple[str, ...], finite: bool) -> Callable[..., Any]:
    plan = plan_of(problem, [task], given=given, finite=finite)
    code = NumpyCode(plan, checks="_SortedChecks")
    function = executed(code.definition("Floats", "tuple"), dict(EMBEDDED))["estimate"]
    keywords = {code.name(each.name): each.name for each in plan.inputs}
    return lambda values, **options: function(
        **options, **{argument: values[name] for argument, name in keywords.items()}
    )
