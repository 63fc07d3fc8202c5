"""Runs a plan's NumPy code: the same code that is exported."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from numpy.typing import ArrayLike

from symbayes.errors import NoEstimate, SymbayesError
from symbayes.model.optimisation import worded
from symbayes.model.problem import Problem
from symbayes.numeric.embedded import checks, newton, periodic, search
from symbayes.numeric.numpy_code import NumpyCode, executed
from symbayes.numeric.planning import plan_of
from symbayes.numeric.refusals import ConditionFails, Inaccurate, NoValue
from symbayes.numeric.tasks import Task
from symbayes.syntax.walk import names


@dataclass(frozen=True, slots=True)
class _Request:
    """Code to compile. A problem is not hashable, so `meaning` holds all of it that the code depends on."""

    meaning: Hashable
    given: tuple[str, ...]
    finite: bool
    problem: Problem = field(compare=False)
    task: Task = field(compare=False)


def run(problem: Problem, task: Task, values: Mapping[str, Any], finite: bool = True, **options: Any) -> dict[str, Any]:
    """The task's outputs. Of `values`, those that it does not need are still checked against its facts.

    `options` go to the generated function, as `axis` does.
    """
    given = tuple(name for name in names(*task.facts) if name in values)
    given += tuple(name for name in problem.scope.samples if name in values)
    unknowns = problem.model.unknowns if problem.model else ()  # each goal may have its own
    meaning = (
        problem.text,
        unknowns,
        tuple(task.outputs.items()),
        task.conditions,
        task.search,
        task.facts,
        task.strict,
        tuple(problem.rounded.items()),
    )
    function = _compiled(_Request(meaning, given, finite, problem, task))
    try:
        return dict(zip(task.outputs, function(values, **options), strict=True))
    except checks.ConditionError as error:
        raise ConditionFails(_sentence(str(error))) from None
    except checks.RoundingError as error:
        raise Inaccurate(_sentence(str(error))) from None
    except checks.DataError as error:
        raise SymbayesError(_sentence(str(error))) from None
    except newton.SearchError as error:
        reason = worded(error.reason, problem.sense)
        if error.status == "unsolved":
            raise NoValue(_sentence(reason)) from None
        raise NoEstimate(error.status, f"By a numeric search, {reason}.") from None


def _sentence(clause: str) -> str:
    return f"{clause.capitalize()[0] + clause[1:] if clause.startswith(('the ', 'rounding', 'expected')) else clause}."


@lru_cache(maxsize=128)
def _compiled(request: _Request) -> Callable[..., Any]:
    plan = plan_of(request.problem, [request.task], given=request.given, finite=request.finite)
    code = NumpyCode(plan)
    namespace = (
        vars(checks) | vars(search) | vars(periodic) | {"ArrayLike": ArrayLike, "_outputs": lambda *outputs: outputs}
    )
    function = executed(code.definition("Any", "_outputs"), namespace)["estimate"]
    arguments = {code.name(each.name): each.name for each in plan.inputs}
    return lambda values, **options: function(
        **options, **{argument: values[name] for argument, name in arguments.items()}
    )
