"""A sheet and constants for a problem with several indices."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from symbayes.errors import SymbayesError
from symbayes.files import Source
from symbayes.model.problem import Problem
from symbayes.numeric.plate_columns import Layout
from symbayes.numeric.plates import constants, gathered
from symbayes.sheets.labelled import read_labelled
from symbayes.solving import solve
from symbayes.solving.plates.numbers import needs


def with_numbers(problem: Problem, sheet: Source | None, values: Mapping[str, Any]) -> Problem:
    """The sheet's numbers replace those in the problem's text, and `values` replace both."""
    given = constants(problem, values)
    if sheet is not None:
        wanted = needs(solve(replace(problem, data={})))
        given = _arrays(sheet, Layout(problem, wanted), given) | given
        if absent := [name for name in wanted if name not in (*given, *problem.data)]:
            name = absent[0]
            advice = f"a column {name}" if name in problem.scope.axes else f"the statement data {name} = 1"
            raise SymbayesError(f"{sheet} has no data for {', '.join(absent)}. Add {advice}.")
    return replace(problem, data={name: as_typed(each) for name, each in gathered(problem, given).items()})


def _arrays(sheet: Source, layout: Layout, supplied: Mapping[str, Any]) -> dict[str, Any]:
    model, known = layout.model, {*supplied, *layout.problem.data}
    letters = [axis.index for name in layout.wanted for axis in model.axes.get(name, ())]
    outcomes = (law.name for law in model.laws if law.written.name == "Categorical")

    def choose(headings: list[str]) -> list[str]:
        keys = layout.keys(headings)
        inner = (axis.index for name in keys for axis in model.axes[name])
        parts = (each for own in layout.sources(headings, known).values() for each in own)
        chosen = {*layout.wanted, *inner, *parts} - supplied.keys()
        return [each for each in headings if each in chosen]

    columns = read_labelled(sheet, [*layout.wanted, *letters], choose, {*model.labels, *outcomes, *letters})
    return layout.arrays(columns, known)


def as_typed(given: Any) -> Any:
    """As a `data` statement gives them."""
    if isinstance(given, Mapping):
        return {word: as_typed(each) for word, each in given.items()}
    given = given.tolist() if isinstance(given, np.ndarray | np.generic) else given
    return tuple(map(as_typed, given)) if isinstance(given, list) else given
