"""A formula at every point of a grid, for plots."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from symbayes.errors import SymbayesError
from symbayes.model.problem import Problem
from symbayes.numeric.domain import InputDomain
from symbayes.numeric.exact import count
from symbayes.numeric.running import run
from symbayes.numeric.summaries import Summaries
from symbayes.numeric.tasks import Task
from symbayes.syntax.tree import Logic, Node, Pow, Reduction, Rel
from symbayes.syntax.walk import names


def on_grid(
    problem: Problem, node: Node, variable: Node, points: Any, values: Mapping[str, float] | None = None
) -> Any:
    """`variable` is a name or its square. A statement gives 1 where it holds for every observation, else 0."""
    if isinstance(node, Rel | Logic) and (span := InputDomain(problem).span_of(node)):
        node = Reduction("all", node, span)
    node = Summaries(problem, problem.data).put_in(node)
    task, (name,) = Task({"value": node}), names(variable)
    given: dict[str, Any] = {**problem.data, **(values or {})}
    if absent := [each for each in task.needs(problem) if each not in (*given, name)]:
        raise SymbayesError(f"A plot needs a value for {', '.join(absent)}. Give it with data {absent[0]} = ...")
    given |= {each: np.asarray(given[each], float) for each in problem.scope.samples if each in given}
    pieces = np.array_split(
        np.sqrt(points) if isinstance(variable, Pow) else points, 1 + count(given) * len(points) // 10**6
    )
    outputs = (
        run(problem, task, given | {name: piece}, finite=False)["value"] + np.zeros(len(piece)) for piece in pieces
    )
    return np.concatenate(list(outputs))
