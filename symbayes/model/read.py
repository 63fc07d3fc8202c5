"""From text to a Problem."""

from pathlib import Path

from symbayes.errors import SymbayesError, TextError
from symbayes.limits import LIMITS
from symbayes.model.contents import Contents
from symbayes.model.naming import scope_of
from symbayes.model.plates import estimates_tables, has_plates, plate_problem, table_problem
from symbayes.model.problem import Problem
from symbayes.model.splitting import statements_of
from symbayes.model.statements import Reading
from symbayes.model.views import whole_problem


def read_problem(text: str, folder: Path | None = None) -> Problem:
    """`folder` is where `load` looks for files."""
    LIMITS.require("characters", len(text), "The problem's text is too long")
    reading, titles = Reading(), []
    for statement in statements_of(text):
        if isinstance(statement, str):
            titles.append(statement)
        else:
            reading.add(text, *statement)
    if len(set(titles)) > 1:
        raise TextError("a problem has one title. Keep each problem in its own file.", text, text.rfind(titles[-1]))
    if not reading.statements:
        raise SymbayesError(
            f"The problem is empty{' but for its title' * bool(titles)}. Try: x[i] ~ Normal(mu, sigma^2)"
        )
    title = titles[0] or None if titles else None
    if reading.has_matrices:
        from symbayes.model.matrices import matrix_problem

        return matrix_problem(text, title, reading.statements)
    if estimates_tables(reading.statements):
        return table_problem(text, title, reading.statements)
    if has_plates(reading.statements):
        return plate_problem(text, title, reading.statements)
    return whole_problem(Contents(text, title, scope_of(reading, text), reading.statements, folder or Path()))
