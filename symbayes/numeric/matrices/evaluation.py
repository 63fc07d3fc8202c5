"""Runs the function that computes a task."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from symbayes.errors import NoEstimate, SymbayesError
from symbayes.model.problem import Problem
from symbayes.numeric.embedded import arguments, arithmetic, checks, concave, factors, groups, shaped
from symbayes.numeric.matrices.columns import MatrixLayout
from symbayes.numeric.matrices.function import MatrixCode
from symbayes.numeric.matrices.tasks import Task
from symbayes.numeric.numpy_code import executed
from symbayes.numeric.plates import laid_out, sentence
from symbayes.numeric.refusals import NoValue

EMBEDDED = (arguments, arithmetic, checks, groups, shaped, factors, concave)


def gathered(problem: Problem, data: Any, wanted: Collection[str]) -> dict[str, Any]:
    """`data` under the problem's own names, over the problem's own data."""
    return {name: each for name, each in laid_out(MatrixLayout(problem, wanted), data).items() if each is not None}


def compiled(
    problem: Problem, task: Task, given: Collection[str] = ()
) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """From data by name to the task's outputs. Those `given` are checked even where no output needs them."""
    code = MatrixCode(problem, [task], given)
    namespace = {name: each for module in EMBEDDED for name, each in vars(module).items()}
    function = executed(code.definition("estimate", "_tuple"), namespace)["estimate"]

    def run(values: Mapping[str, Any]) -> dict[str, Any]:
        try:
            found = function(
                **{code.name(name): values[name] for name in (*code.required, *code.optional) if name in values}
            )
        except checks.GroupError as error:
            raise NoEstimate(error.status, sentence(error)) from None
        except (checks.DataError, checks.ConditionError) as error:
            raise (NoValue if isinstance(error, checks.ConditionError) else SymbayesError)(sentence(error)) from None
        return {name: _plain(each) for name, each in zip(task.outputs, found, strict=True)}

    return run


def _plain(value: Any) -> Any:
    """With Python's own floats, and no -0.0."""
    if isinstance(value, Mapping):
        return {word: _plain(each) for word, each in value.items()}
    return value + 0.0 if np.ndim(value) else float(value) + 0.0
