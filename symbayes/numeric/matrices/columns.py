"""The arrays of a problem with vectors and matrices, from the columns of a sheet or a data frame."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from symbayes.errors import SymbayesError
from symbayes.model.problem import Estimate, Problem
from symbayes.numeric.matrices.arrays import Arrays
from symbayes.numeric.plate_columns import Layout, numbered
from symbayes.syntax.walk import names


class MatrixLayout(Layout):
    """Every table has a row for each observation, and the columns x1, x2, ... or all that are left."""

    def __init__(self, problem: Problem, wanted: Collection[str]) -> None:
        arrays, goals = Arrays(problem), (goal for goal in problem.goals if isinstance(goal, Estimate))
        self._no_data = {*arrays.sizes, *names(*(each for goal in goals for each in goal.targets))}
        self.problem, self.wanted = problem, list(wanted)
        self.axes = {name: arrays.axes(name) for name in problem.order if arrays.axes(name)}

    def has_group_rows(self, name: str) -> bool:
        return False

    def keys(self, headings: Collection[str]) -> dict[str, str]:
        return {}

    def sources(self, headings: Collection[str], supplied: Collection[str] = ()) -> dict[str, list[str]]:
        """A column that is named like an unknown or a dimension may be a feature, so it is never passed over."""
        found = super().sources(headings, supplied)
        for name in (name for name, own in found.items() if not numbered(name, own)):
            for heading in (each for each in headings if each in self._no_data):
                raise SymbayesError(
                    f"The other columns make up {name}, but {heading} is also a name in the problem. "
                    f"Rename it, or name the columns of {name} {name}1, {name}2 and so on."
                )
        return found

    def arrays(self, columns: Mapping[str, Any], supplied: Collection[str] = ()) -> dict[str, Any]:
        def upright(name: str, given: Any) -> Any:
            is_column = len(self.axes.get(name, ())) == 2 and hasattr(given, "iloc") and given.ndim == 1
            return given if not is_column else given.tolist() if given.dtype == object else np.asarray(given)[:, None]

        return super().arrays({name: upright(name, each) for name, each in columns.items()}, supplied)
