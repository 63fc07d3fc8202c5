"""Runs a plan's NumPy code: the same code that is exported."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from numpy.typing import ArrayLike

from symbayes.errors import NoEstimate, SymbayesError
from symbayes.model.problem import Problem
from symbayes.numeric.embedded import checks, climbing, search
from symbayes.numeric.numpy_code import NumpyCode, executed
from symbayes.numeric.planning import plan_of
from symbayes.numeric.refusals import ConditionFails, NoValue
from symbayes.numeric.tasks import Task
from symbayes.syntax.walk import names

_KEPT = 128
_compiled: dict[object, Callable[[Mapping[str, Any]], Any]] = {}


def run(problem: Problem, task: Task, values: Mapping[str, Any], finite: bool = True) -> dict[str, Any]:
    """The task's outputs. Of `values`, those that it does not need are still checked against its facts."""
    given = tuple(name for name in names(*task.facts) if name in values)
    given += tuple(name for name in problem.scope.samples if name in values)
    key = (problem.text, tuple(task.outputs.items()), task.conditions, task.search, task.facts, given, finite)
    if (function := _compiled.pop(key, None)) is None:
        function = _compile(problem, task, given, finite)
    _compiled[key] = function
    if len(_compiled) > _KEPT:
        del _compiled[next(iter(_compiled))]
    try:
        return dict(zip(task.outputs, function(values), strict=True))
    except checks.ConditionError as error:
        raise ConditionFails(_sentence(str(error))) from None
    except checks.DataError as error:
        raise SymbayesError(_sentence(str(error))) from None
    except climbing.SearchError as error:
        if error.status == "unsolved":
            raise NoValue(_sentence(error.reason)) from None
        raise NoEstimate(error.status, f"By a numeric search, {error.reason}.") from None


def _sentence(clause: str) -> str:
    return f"{clause.capitalize()[0] + clause[1:] if clause.startswith(('the ', 'rounding', 'expected')) else clause}."


def _compile(problem: Problem, task: Task, given: tuple[str, ...], finite: bool) -> Callable[[Mapping[str, Any]], Any]:
    plan = plan_of(problem, [task], given=given, finite=finite)
    code = NumpyCode(plan)
    function = executed(code.definition("Any", "_outputs"), dict(_namespace()))["estimate"]
    arguments = {code.name(each.name): each.name for each in plan.inputs}
    return lambda values: function(**{argument: values[name] for argument, name in arguments.items()})


@cache
def _namespace() -> dict[str, Any]:
    return vars(checks) | vars(search) | {"ArrayLike": ArrayLike, "_outputs": lambda *outputs: outputs}
