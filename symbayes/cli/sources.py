"""Turns the command line's PROBLEM, --data and --set into a solved problem."""

import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from symbayes.errors import SymbayesError, TextError
from symbayes.files import read_text
from symbayes.model import data
from symbayes.model.plates.reading import datum
from symbayes.model.problem import Problem
from symbayes.model.read import read_problem
from symbayes.solving import Solved, solve
from symbayes.syntax.reading import Scope
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.reading.resolving import Resolver
from symbayes.syntax.tree import Group


def load(argument: str, sheet: Path | None = None, values: Mapping[str, Any] | None = None) -> Solved:
    """`argument` is a file, the problem itself, or - for standard input."""
    if not os.path.exists(argument):
        if argument.lower().endswith((".sb", "/")) and not any(sign in argument for sign in "\n;~="):
            raise SymbayesError(f"There is no file or folder {argument}.")
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if argument == "-" else argument
        return solve(_with_numbers(read_problem(text), sheet, values or {}))
    path = Path(argument)
    text = read_text(path)
    try:
        return solve(_with_numbers(read_problem(text, path.parent), sheet, values or {}))
    except SymbayesError as error:
        if type(error) not in (SymbayesError, TextError):
            raise
        raise SymbayesError(f"{path}: {error}") from None


def problems_in(arguments: Iterable[str]) -> list[str]:
    """Each folder replaced by the .sb files in it and below it."""
    problems = []
    for argument in arguments:
        inside = sorted(map(str, Path(argument).rglob("*.[sS][bB]"))) if os.path.isdir(argument) else [argument]
        if not inside:
            raise SymbayesError(f"The folder {argument} has no .sb file.")
        problems += inside
    return problems


def settings(options: Iterable[str] | None) -> dict[str, Fraction]:
    """`--set a=2`, read as the statement `data a = 2` is."""
    values: dict[str, Fraction] = {}
    for option in options or ():
        try:
            parser, resolve = Parser(option, Scope()), Resolver(Scope(), option)
            assignments = [(resolve(name), number) for _, (name, number) in data.read_values(parser)]
            parser.expect("end")
        except TextError:
            raise SymbayesError(f"Cannot read --set {option}. Type a name and a number, as in --set a=2.5.") from None
        tables = [pair for pair in assignments if any(isinstance(each, Group) for each in pair[1].children())]
        values |= data.numbers_of((pair for pair in assignments if pair not in tables), Scope())
        values |= {name: rows for pair in tables for name, rows in datum(*pair).items()}
    return values


def _with_numbers(problem: Problem, sheet: Path | None, values: Mapping[str, Any]) -> Problem:
    """The sheet's numbers replace those in the problem's text, and `values` replace both."""
    if sheet is None and not values:
        return problem
    if problem.plates:
        from symbayes.cli import plate_sources

        return plate_sources.with_numbers(problem, sheet, values)
    if problem.matrices:
        from symbayes.cli import matrix_sources

        return matrix_sources.with_numbers(problem, sheet, values)
    for name in (name for name, given in values.items() if isinstance(given, tuple) and tuple in map(type, given)):
        raise SymbayesError(f"{name} is given rows of numbers, but is no matrix in this problem.")
    scope = problem.scope
    sizes = {getattr(span.high, "id", "") for name, span in scope.samples.items() if name in problem.data}
    numbers = {name: given for name, given in problem.data.items() if name not in sizes}
    values = data.checked(values, scope)
    if sheet is not None:
        numbers |= _columns(sheet, problem, {*numbers, *values}, values)
    return replace(problem, data=data.checked(numbers | values, scope))


def _columns(sheet: Path, problem: Problem, supplied: set[str], values: Mapping[str, Any]) -> dict[str, Any]:
    from symbayes.sheets import read_data

    model, samples = problem.model, problem.scope.samples
    if model is None:
        raise SymbayesError("--data gives the sample of a model, and this problem has none. For constants use --set.")
    wanted = [name for name in (*model.observed, *model.knowns) if name not in values]
    required = [name for name in wanted if (name in samples or name in model.observed) and name not in supplied]
    together = [[name for name in wanted if samples.get(name) == span] for span in dict.fromkeys(samples.values())]
    columns: dict[str, Any] = dict(read_data(sheet, wanted, required, together))
    for name in columns.keys() - samples.keys():
        if len(set(columns[name])) != 1 or (len(columns[name]) > 1 and name in model.observed):
            raise SymbayesError(
                f"{name} is one number, but its column in {sheet} has several. For a sample, write {name}[i]."
            )
        columns[name] = Fraction(columns[name][0])
    return columns
