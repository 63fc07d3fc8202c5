"""A sheet and constants for a problem with vectors and matrices."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from symbayes.errors import SymbayesError
from symbayes.files import Source
from symbayes.model.problem import Problem
from symbayes.numeric.matrices.arrays import Arrays
from symbayes.numeric.matrices.columns import MatrixLayout
from symbayes.numeric.matrices.evaluation import gathered
from symbayes.sheets.labelled import read_labelled
from symbayes.solving import solve
from symbayes.solving.data.plates import as_typed
from symbayes.solving.matrices.numbers import needs


def with_numbers(problem: Problem, sheet: Source | None, values: Mapping[str, Any]) -> Problem:
    """The sheet's numbers replace those in the problem's text, and `values` replace both."""
    given = gathered(replace(problem, data={}), values, ())
    if sheet is not None:
        wanted = needs(solve(replace(problem, data={})))
        layout = MatrixLayout(problem, wanted)
        given = _arrays(sheet, layout, given) | given
        if absent := [name for name in wanted if name not in (*given, *problem.data)]:
            name, axes = absent[0], len(layout.axes.get(absent[0], ()))
            ways = (f"the statement data {name} = 1", f"a column {name}", f"the columns {name}1, {name}2 and so on")
            raise SymbayesError(f"{sheet} has no data for {', '.join(absent)}. Add {ways[min(axes, 2)]}.")
    return replace(problem, data={name: as_typed(each) for name, each in gathered(problem, given, ()).items()})


def _arrays(sheet: Source, layout: MatrixLayout, supplied: Mapping[str, Any]) -> dict[str, Any]:
    known = {*supplied, *layout.problem.data}

    def choose(headings: list[str]) -> list[str]:
        parts = (each for own in layout.sources(headings, known).values() for each in own)
        chosen = {*layout.wanted, *parts} - supplied.keys()
        return [each for each in headings if each in chosen]

    columns: dict[str, Any] = read_labelled(sheet, layout.wanted, choose, Arrays(layout.problem).labels)
    lone = {name: np.c_[each] for name, each in columns.items() if len(layout.axes.get(name, ())) == 2}
    return layout.arrays(columns | lone, known)
