"""Gives a problem the numbers that come from outside its text: a data sheet's columns, and constants."""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

from symbayes.errors import SymbayesError
from symbayes.files import Source
from symbayes.model import data
from symbayes.model.problem import Problem, Prove


def with_numbers(problem: Problem, sheet: Source | None, values: Mapping[str, Any]) -> Problem:
    """The sheet's numbers replace those in the problem's text, and `values` replace both."""
    if sheet is None and not values:
        return problem
    if problem.plates:
        from symbayes.solving.data import plates

        return plates.with_numbers(problem, sheet, values)
    if problem.matrices:
        from symbayes.solving.data import matrices

        return matrices.with_numbers(problem, sheet, values)
    for name in (name for name, given in values.items() if isinstance(given, tuple) and tuple in map(type, given)):
        raise SymbayesError(f"{name} is given rows of numbers, but is no matrix in this problem.")
    scope = problem.scope
    sizes = {getattr(span.high, "id", "") for name, span in scope.samples.items() if name in problem.data}
    numbers = {name: given for name, given in problem.data.items() if name not in sizes}
    values = data.checked(values, scope)
    if sheet is not None:
        numbers |= _columns(sheet, problem, {*numbers, *values}, values)
    return replace(problem, data=data.checked(numbers | values, scope))


def _columns(sheet: Source, problem: Problem, supplied: set[str], values: Mapping[str, Any]) -> dict[str, Any]:
    from symbayes.sheets import read_data

    model, samples = problem.model, problem.scope.samples
    if model is None:
        raise SymbayesError(
            "A data sheet gives the sample of a model, and this problem has none. "
            "For a constant, add a statement such as data a = 2."
        )
    wanted = [name for name in (*model.observed, *model.knowns) if name not in values]
    required = [name for name in wanted if (name in samples or name in model.observed) and name not in supplied]
    together = [[name for name in wanted if samples.get(name) == span] for span in dict.fromkeys(samples.values())]
    columns: dict[str, Any] = dict(read_data(sheet, wanted, required, together))
    for name in columns.keys() - samples.keys():
        if (column := columns[name]).count(column[0]) < len(column) or (len(column) > 1 and name in model.observed):
            raise SymbayesError(
                f"{name} is one number, but its column in {sheet} has several. For a sample, write {name}[i]."
            )
        columns[name] = Fraction(columns[name][0])
    if any(isinstance(goal, Prove) for goal in problem.goals):  # a proof takes samples as they would be typed
        columns |= {name: tuple(map(Fraction, columns[name])) for name in columns.keys() & samples.keys()}
    return columns
