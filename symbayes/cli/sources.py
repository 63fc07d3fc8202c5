"""Turns the command line's PROBLEM, --data and --set into a solved problem."""

import os
import sys
from collections.abc import Iterable, Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

from symbayes.errors import SymbayesError, TextError
from symbayes.files import read_text
from symbayes.model import data
from symbayes.model.arrays import datum
from symbayes.model.read import read_problem
from symbayes.solving import Solved, solve
from symbayes.solving.data import with_numbers
from symbayes.solving.variants import variant
from symbayes.syntax.reading import Scope
from symbayes.syntax.reading.parser import Parser
from symbayes.syntax.reading.resolving import Resolver
from symbayes.syntax.tree import Group


def load(
    argument: str, sheet: Path | None = None, values: Mapping[str, Any] | None = None, id: str | None = None
) -> Solved:
    """`argument` is a file, the problem itself, or - for standard input. `id` is that of a variant."""
    if not os.path.exists(argument):
        if argument.lower().endswith((".sb", "/")) and not any(sign in argument for sign in "\n;~="):
            raise SymbayesError(f"There is no file or folder {argument}.")
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if argument == "-" else argument
        return variant(solve(with_numbers(read_problem(text), sheet, values or {})), id)
    path = Path(argument)
    text = read_text(path)
    try:
        return variant(solve(with_numbers(read_problem(text, path.parent), sheet, values or {})), id)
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
